"""Does the example Pipecat bot meet the synthetic overlaps of `phone` as it meets real ones?

    SOCIALCUE_TEST_PIPECAT=VENV python benchmarks/barge_in.py OUT

VENV has the bot's dependencies. The real events come from shared/data/phone, and follow `phone`'s openers,
so that only the event differs. The bot's timing needs a quiet machine.
"""

import argparse
import os
import sys
from itertools import cycle
from pathlib import Path

import socialcue
from socialcue.axes.overlap.records import EventClip

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.support.recordings import SHARED
from tests.support.services.pipecat import pipecat_bot

# The kinds follow the data's own labels, and `build`'s for the calls. The spans are the caller's speech, and
# for noises the loud part. Two of the agent's callers are left out, whose events are all but silent.
REAL_EVENTS = {
    "interruption": [
        ("agent/01-hard-interruption", 2.0, 3.9),
        ("agent/02-one-word-stop", 2.0, 2.3),
        ("agent/06-double-talk", 2.0, 4.94),
        ("agent/07-correction", 1.56, 3.36),
        ("agent/08-rapid-1", 2.0, 2.76),
        ("overlaps/ami-en2002b-take-0149", 3.02, 7.0),
        ("overlaps/ami-en2002b-take-0913", 3.02, 7.78),
        ("overlaps/ami-en2002b-take-1069", 3.02, 5.8),
        ("calls/hvb-a7ccc3379af44b9f", 25.64, 28.86),
    ],
    "backchannel": [
        ("agent/04-backchannel-restart", 2.0, 2.18),
        ("overlaps/ami-en2002b-bc-0859", 3.02, 3.34),
        ("overlaps/ami-en2002b-bc-1114", 3.02, 3.52),
        ("overlaps/ami-es2002a-bc-0526", 3.0, 3.3),
        ("overlaps/ami-es2002a-bc-1049", 3.0, 3.5),
        ("calls/hvb-0091a706bc604188", 37.34, 37.62),
        ("calls/hvb-a7ccc3379af44b9f", 81.58, 82.16),
    ],
    "noise": [
        ("sounds/baby-1-187207-A", 0.3, 2.5),
        ("sounds/dog-1-100032-A", 2.2, 2.6),
        ("sounds/sneeze-1-54505-A", 1.4, 2.1),
        ("sounds/sneeze-2-119102-A", 0.25, 0.85),
        ("sounds/typing", 0.0, 2.0),
    ],
}
METRICS = [f"overlap.{name}" for name in ("yields", "false_yields", "stop_p50_s", "resumes", "void")]
METRICS += ["when.cut_off", "when.false_start", "when.gap_p50_s"]


def real_suite():
    controls = [item for item in socialcue.load_suite("phone").items if item.id.startswith("none-")]
    items, openers = controls[:5], cycle(controls)
    for kind, events in REAL_EVENTS.items():
        for (name, start_s, end_s), opener in zip(events, openers, strict=False):
            media, channel = str(SHARED / "phone" / f"{name}.flac"), None if kind == "noise" else "left"
            event = EventClip(media=media, channel=channel, start_s=start_s, end_s=end_s)
            items.append(opener.replace(id=f"{Path(name).name}-{start_s}", kind=kind, event=event))
    return socialcue.Suite(name="real-events", items=items)


def column(run):
    outcomes, cells = list(run.outcomes()), {}
    for kind in ("interruption", "backchannel", "aside", "noise", "none"):
        told = [each.stopped for each in outcomes if each.kind == kind and each.stopped is not None]
        cells[f"Stopped for: {kind}"] = f"{sum(told)} of {len(told)}" if told else ""
    for name in METRICS:
        found, form = run.results.metrics.get(name), ".2f" if name.endswith("_s") else ".0f"
        if found is None or found.value is None:
            cells[f"`{name}`"] = ""
            continue
        interval = "" if found.low is None else f" ({found.low:{form}} to {found.high:{form}})"
        cells[f"`{name}`"] = f"{found.value:{form}}{interval}"
    return cells | {"Lagged": str(sum(each.lagged for each in outcomes))}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("out", type=Path)
    parser.add_argument("--concurrency", type=int, default=8)
    parser.add_argument("--interruptions", nargs="+", choices=["on", "off"], default=["on", "off"])
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    columns = {}
    with pipecat_bot(options.out) as urls:
        for switch in options.interruptions:
            for name, suite in (("phone", "phone"), ("real", real_suite())):
                run = socialcue.run(
                    suite,
                    f"twilio:bot@{urls['twilio']}",
                    options.out / f"{name}-{switch}",
                    socialcue.Settings(
                        params={"interruptions": switch}, judges=(), turn_rules={"greeting_wait_s": 2}
                    ),
                    socialcue.Execution(concurrency=options.concurrency),
                )
                columns[f"{name}, {switch}"] = column(run) | {"Load": f"{os.getloadavg()[0]:.1f}"}
    print("| |", " | ".join(columns), "|\n|---|" + "--:|" * len(columns))
    for row in next(iter(columns.values())):
        print(f"| {row} |", " | ".join(cells[row] for cells in columns.values()), "|")


if __name__ == "__main__":
    main()
