"""The same turns, written as each tool would write them."""

import json
from html import escape

from socialcue.transcripts import read_transcript


def read_files(folder, recording=None, **texts):
    """Save each text under its name, with no suffix to go by, and read them together."""
    for name, text in texts.items():
        (folder / name).write_text(text if isinstance(text, str) else json.dumps(text), encoding="utf-8")
    return read_transcript([folder / name for name in texts], recording)


def brief(turns):
    return [(turn.speaker, turn.start_s, turn.end_s, turn.text) for turn in turns]


def clock(time_s, mark="."):
    seconds, milliseconds = divmod(round(time_s * 1000), 1000)
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}{mark}{milliseconds:03}"


def vtt(rows):
    return "WEBVTT\n\n" + "".join(f"{clock(a)} --> {clock(b)}\n<v {who}>{t}\n\n" for who, a, b, t in rows)


def srt(rows):
    return "".join(
        f"{number}\n{clock(a, ',')} --> {clock(b, ',')}\n{f'{who}: ' if who else ''}{text}\n\n"
        for number, (who, a, b, text) in enumerate(rows, 1)
    )


def sbv(rows):
    return "".join(f"{clock(a)},{clock(b)}\n{who}: {text}\n\n" for who, a, b, text in rows)


def stm(rows):
    return ";; a comment\n" + "".join(f"call 1 {who} {a} {b} <o,f0,male> {t}\n" for who, a, b, t in rows)


def rttm(rows):
    return "".join(f"SPEAKER call 1 {a} {b - a:.3f} <NA> <NA> {who} <NA> <NA>\n" for who, a, b, _ in rows)


def seglst(rows):
    keys = ("session_id", "speaker", "start_time", "end_time", "words")
    return json.dumps([dict(zip(keys, ("call", *row), strict=True)) for row in rows], indent=1)


def whisperx(rows):
    segments = [{"start": a, "end": b, "text": f" {text}", "speaker": who} for who, a, b, text in rows]
    return json.dumps({"segments": segments})


def json_lines(rows):
    return "\n".join(json.dumps(segment) for segment in json.loads(whisperx(rows))["segments"])


def csv(rows):
    return "speaker,start,end,text\n" + "".join(f'{who},{a},{b},"{text}"\n' for who, a, b, text in rows)


def european_csv(rows):
    lines = (f"{text};{clock(b, ',')};{str(a).replace('.', ',')};{who}\n;;;\n" for who, a, b, text in rows)
    return "Call of 3 May;;;\n\nUtterance;End time;Start (s);NAME\n" + "".join(lines)


def milliseconds_tsv(rows):
    lines = (f"{who}\t{round(a * 1000)}\t{round(b * 1000)}\t{text}\n" for who, a, b, text in rows)
    return "speaker\tstart\tend\ttext\n" + "".join(lines)


def _by_tier(rows):
    return {name: [row[1:] for row in rows if row[0] == name] for name, *_ in rows}


def textgrid(rows):
    lines = [
        'File type = "ooTextFile"',
        'Object class = "TextGrid"',
        "",
        0,
        999,
        "<exists>",
        len(_by_tier(rows)),
    ]
    for name, intervals in _by_tier(rows).items():
        lines += ['"IntervalTier"', f'"{name}"', 0, 999, len(intervals)]
        lines += (field for a, b, text in intervals for field in (a, b, f'"{text}"'))
    return "\n".join(map(str, lines))


def eaf(rows, more_tiers=""):
    times = sorted({round(time_s * 1000) for row in rows for time_s in row[1:3]})
    slots = "".join(f'<TIME_SLOT TIME_SLOT_ID="t{time}" TIME_VALUE="{time}"/>\n' for time in times)
    tiers = ""
    for name, intervals in _by_tier(rows).items():
        notes = "".join(
            f'<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="{name}{number}" '
            f'TIME_SLOT_REF1="t{round(a * 1000)}" TIME_SLOT_REF2="t{round(b * 1000)}">'
            f"<ANNOTATION_VALUE>{escape(text)}</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION>\n"
            for number, (a, b, text) in enumerate(intervals)
        )
        tiers += f'<TIER TIER_ID="{name}">{notes}</TIER>\n'
    return f"<ANNOTATION_DOCUMENT>\n<TIME_ORDER>{slots}</TIME_ORDER>{tiers}{more_tiers}</ANNOTATION_DOCUMENT>"


WRITERS = [
    vtt,
    srt,
    sbv,
    stm,
    seglst,
    whisperx,
    json_lines,
    csv,
    european_csv,
    milliseconds_tsv,
    textgrid,
    eaf,
]
