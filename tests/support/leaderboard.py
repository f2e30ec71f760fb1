"""Files in the shapes of SocialOmni's leaderboard, with model-written text, and a stand-in for their site."""

import hashlib
import json
from pathlib import Path

from socialcue.suites.socialomni import files
from socialcue.suites.socialomni.protocol import text_files
from tests.support.services.server import Response, StandIn, require

PROMPTS = {"who": 'Pick {{ one }} "letter".', "when": "Is {target} due? A or B.", "how": "Give a line."}
RUBRIC = "Mark it {% out %} of 100.\nDigits, s'il vous plaît."
SCRIPTS = {
    "evaluate.py": r'text = HOW + "\nSpeaker: " + name',
    "judge_eval.py": "".join(rf'+ "\n\n[{word}]\n" + part ' for word in ("Before", "Task", "Real", "Given")),
}
SCORES = {"gemini-3.8-flash": 50, "qwen3.8-omni": 75, "gpt-5.6-sol": 100}
SAID = "Sleep tight."


def _records(who, when, style):
    """A model that is always right. `style` words its answers to the items of odd number."""
    golds = [("who", each["id"], each["correct_answer"], each["correct_answer"]) for each in who]
    for each in when:
        letter = each["question_1"]["correct_answer"]
        golds += [("when", each["video_id"], letter, "YES" if letter == "A" else "NO")]
        golds += [("how", each["video_id"], None, "YES")] * (letter == "A")
    for task, name, letter, gold in golds:
        is_bare = style == "{}" or int(str(name)[-1]) % 2 == 0
        text = SAID if task == "how" else letter if is_bare else style.format(letter)
        prediction = text if task == "how" else gold if is_bare else None
        yield {"task": task, "sample_id": str(name), "gold": gold, "prediction": prediction, "text": text}


def hosted(model, who, when, style="{}"):
    records = [
        each | {"finish_reason": "stop", "request_success": True} for each in _records(who, when, style)
    ]
    return {"configuration": {"model": model, "prompts": PROMPTS}, "records": records}


def local(model, who, when, style="{}"):
    records = [
        each
        | {
            "model": model,
            "prompt": "?",
            "raw_text": f"Hmm. {each['text']}",
            "generation": {"finish_reason": "eos"},
        }
        for each in _records(who, when, style)
    ]
    return {"schema_version": 1, "configuration": {"model": model}, "records": records}


def all_in_one(model, who, when):
    records = hosted(model, who, when)["records"]
    records = [each | {"judge_scores": SCORES} if each["task"] == "how" else each for each in records]
    return {"model": model, "provenance": {}, "records": records}


def judged(model, when, has_scores=True):
    """Give results.json, or without the scores input.json."""
    records, own = list(_records([], when, "{}")), {"model": model}
    facts = {
        "model": model,
        "context": "As the authors cut it.",
        "reference": "Their reference.",
        "candidate": SAID,
    }
    if has_scores:
        facts["scores"] = {judge: {"score": score} for judge, score in SCORES.items()}
    else:
        own["when"] = [each | {"item_id": each["sample_id"]} for each in records if each["task"] == "when"]
    replies = [facts | {"item_id": each["sample_id"]} for each in records if each["task"] == "how"]
    return {"provenance": {"rubric": RUBRIC}, "models": [own], "records": replies}


def write(path, data):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(json.dumps(data, indent=2))
    return Path(path)


class GitHub(StandIn):
    """Serves four models, one in each shape, at their real addresses. `served` can spoil a file."""

    def __init__(self):
        super().__init__()
        self.files, self.served, self.downloads = {}, {}, []
        self._rows = files.bundled_rows("files.csv")

    def publish(self, who, when):
        held = {
            "gemini25pro/candidates.json": hosted("gemini-2.5-pro", who, when, "It is **{}**."),
            "gemini25pro/results.json": judged("gemini-2.5-pro", when),
            "qwen3_omni/candidates.json": local("qwen3_omni", who, when),
            "qwen3_omni/results.json": judged("qwen3_omni", when),
            "ming_flash_omni_2_0/results.json": all_in_one("ming", who, when),
            "minicpmo_o_4_5/input.json": judged("minicpmo", when, has_scores=False),
            "minicpmo_o_4_5/results.json": judged("minicpmo", when),
        }
        self.files = {name: json.dumps(data).encode() for name, data in held.items()}

    def pin(self, monkeypatch):
        """Put the hashes of these files in place of the authors'."""

        def rows(_):
            named = ((row, self.files.get(row["path"].partition("/")[2])) for row in self._rows)
            return [row | {"sha256": hashlib.sha256(held).hexdigest()} for row, held in named if held]

        monkeypatch.setattr(files, "bundled_rows", rows)

    def handle(self, method, path, headers, data):
        pinned = {f"/{file.address}" for file in (*files.result_files().values(), *text_files().values())}
        require(path in pinned, "Not Found", 404)
        name = "/".join(path.split("/")[-2:])
        self.downloads.append(name)
        return self.served.get(name) or Response(body=self.files.get(name) or SCRIPTS[Path(name).name])
