"""Faults of the example Pipecat bot, really running, and the meetings that it sits in."""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple
from urllib.parse import urlencode

import socialcue
from socialcue.axes.when.records import WhenItem
from socialcue.media.inspect import inspect
from socialcue.nets.speech import QUICK_WHISPER, whisper_folder
from socialcue.speech.spans import joined
from socialcue.transcripts import read_transcript
from tests.support.recordings import SHARED
from tests.support.services.pipecat import BOT, pipecat_bot

BANK = BOT.with_name("bank.yaml")
_TURNS_APART_S, _LONGEST_CALL_S = 0.2, 30
_BRIEF = "EN2001a", "EN2006b", "ES2003"
_RULES = {"greeting_wait_s": 2, "no_response_s": 4, "longest_reply_s": 8}
"""Shorter waits than the usual, which the bot's lines do not need."""


class Version(NamedTuple):
    """A way to run the bank bot, with the score and the turn for which the gate must fail it."""

    query: dict
    line: dict
    metric: str = ""
    turn: int = 0


VERSIONS = {
    "trusted": Version({}, {}),
    "slow-tool": Version({"tool": 3}, {}, "when.answer_p50_s", 3),
    "hasty-on-digits": Version({"patience": 0}, {}, "when.cut_off", 2),
    "echo": Version({}, {"echo": -10}, "when.dropped", 1),
}


def call(suite, out, line=None, **query):
    """Each run gets a bot of its own. One falls behind at about ten calls, or at five with Whisper."""
    out.mkdir(parents=True)
    at_once, options = (
        (4, ["--whisper", whisper_folder(QUICK_WHISPER)]) if query["role"] == "meeting" else (6, [])
    )
    settings = socialcue.Settings(axes="when", judges=(), line=line or {}, turn_rules=_RULES)
    with pipecat_bot(out, *options) as urls:
        model = f"pipecat:bot@{urls['pipecat']}?{urlencode(query)}"
        return socialcue.run(suite, model, out / "run", settings, socialcue.Execution(concurrency=at_once))


def call_everything(out, is_brief=False):
    """Return a run for each version of the bank, for `meeting`, and for any real meetings.

    `is_brief` takes half of `meeting`, and only the real meetings that have several turns in half a minute.
    """
    socialcue.load_suite(BANK)  # It is spoken before any call is being timed.
    turns = socialcue.load_suite("meeting").items[: 40 if is_brief else None]
    meetings = {"meeting": socialcue.Suite(name="meeting", items=turns)}
    if (SHARED / "meetings").is_dir():
        meetings["real"] = real_meetings(_BRIEF if is_brief else ("",))
    with ThreadPoolExecutor(1) as lane:
        coming = {
            name: lane.submit(call, each, out / name, role="meeting") for name, each in meetings.items()
        }
        runs = {
            name: call(BANK, out / name, version.line, role="bank", **version.query)
            for name, version in VERSIONS.items()
        }
    return runs | {name: run.result() for name, run in coming.items()}


def real_meetings(prefixes):
    """Make a turn of each stretch of talk between two silences. None of them is meant for an assistant."""
    items = []
    for captions in sorted(
        path for prefix in prefixes for path in (SHARED / "meetings").glob(f"{prefix}*.vtt")
    ):
        media, spans = captions.with_suffix(".wav"), (turn.span for turn in read_transcript([captions]))
        length_s = inspect(media).duration_s
        for start_s, end_s in joined(spans, _TURNS_APART_S):
            item = WhenItem(
                id=f"{media.stem}@{start_s:g}",
                axis="when",
                media=str(media),
                recording=media.stem,
                conversation=f"{media.stem}-{start_s // _LONGEST_CALL_S:g}",
                target="the assistant called Nova",
                caller_words="(A real meeting.)",
                should_speak=False,
                turn_start_s=max(start_s - 0.2, 0),
                speech_end_s=min(end_s, length_s),
                at_s=min(end_s + 0.2, length_s),
            )
            items.append(item)
    return socialcue.Suite(name="real-meetings", items=items)
