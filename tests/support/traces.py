"""Why items, and files in the form of Social Genome's."""

TRACE = [
    {"text": "She frowns in anger.", "tags": ["visual"]},
    {"text": 'She says "leave me alone".', "tags": ["verbal"]},
    {"text": "Her voice drops.", "tags": ["vocal"]},
]
OPTIONS = ["She is glad.", "She is upset.", "She is bored.", "She is lost."]


def why(number, answer="B", **fields):
    item = {"id": f"y{number}", "axis": "why", "media": "talk.wav", "end_s": 1}
    return item | {"question": f"Question {number}?", "options": OPTIONS, "answer": answer} | fields


def question(video, number=1, options=OPTIONS, **fields):
    record = {"qid": f"{video}_q{number}_0", "q": f"Question {number}?", "vid_name": video, "ts": "0.00-60.0"}
    return record | {f"a{index}": option for index, option in enumerate(options)} | fields
