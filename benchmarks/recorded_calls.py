"""How well the analysis of recorded calls agrees with people's transcripts and notes.

    python benchmarks/recorded_calls.py DATA

DATA holds `call` and `phone/calls` (ordinary calls), `phone/overlaps` (headsets that leak) and `phone/agent`
(a hosted agent). The reference for a gap is the same rules applied to the transcript's times. A turn that is
missed counts as a wrong gap.
"""

import argparse
import csv
import re
from pathlib import Path

from socialcue.calls.moments import moments
from socialcue.core.timeline import Timeline, TurnRules
from socialcue.media.inspect import identify
from socialcue.recordings.files import RecordingFiles
from socialcue.recordings.recording import Recording
from socialcue.runs.observing.hearing import hear
from socialcue.speech.spans import joined

RULES = TurnRules()
TOLERANCE_S = 0.25
SAME_TURN_S = 1.0


def heard(path):
    return hear(Recording(RecordingFiles(path.stem, path), identify(path), side="right"), "right").timeline


def transcribed(path, duration_s):
    """Read here, since the product's reader drops speech that the transcribers could not make out."""
    sides = {"caller": [], "agent": []}
    for start, end, side, text in re.findall(r"(\S+) --> (\S+)\n<v (\w+)>(.*)", path.read_text("utf-8")):
        if re.sub(r"\[(?!unintelligible).*?\]", "", text).strip():
            sides[side].append((seconds(start), seconds(end)))
    return Timeline(**{side: joined(spans, 0.01) for side, spans in sides.items()}, duration_s=duration_s)


def seconds(stamp):
    return sum(float(part) * 60**power for power, part in enumerate(reversed(stamp.split(":"))))


def ordinary_calls(data):
    """Each gap as (call, time, the transcript's, ours), and each turn or alarm that only we find."""
    gaps, extra_turns, alarms = [], [], []
    for path in [*sorted((data / "phone" / "calls").glob("*.flac")), data / "call" / "bank-call.wav"]:
        timeline = heard(path)
        ours = moments(timeline, RULES)
        theirs = moments(transcribed(path.with_suffix(".vtt"), timeline.duration_s), RULES)
        for moment in theirs.turns:
            if moment.turn.gap_s is not None:
                match = nearest(ours.turns, moment.at_s)
                gaps.append((path.stem, moment.at_s, moment.turn.gap_s, match and match.turn.gap_s))
        for moment in ours.turns:
            match = nearest(theirs.turns, moment.at_s)
            if not match:
                extra_turns.append((path.stem, moment.at_s))
            if moment.turn.cut_off and not (match and match.turn.cut_off):
                alarms.append((path.stem, moment.at_s, "cut-off"))
            if moment.no_response and not (match and match.no_response):
                alarms.append((path.stem, moment.at_s, "no response"))
        for moment in ours.overlaps:
            failed = moment.overlap.stopped is (moment.kind != "interruption")
            if failed and not nearest(theirs.overlaps, moment.at_s):
                alarms.append((path.stem, moment.at_s, moment.kind))
    return gaps, extra_turns, alarms


def nearest(found, at_s, within_s=SAME_TURN_S):
    best = min(found, key=lambda moment: abs(moment.at_s - at_s), default=None)
    return best if best and abs(best.at_s - at_s) <= within_s else None


def is_close(gap):
    return gap[3] is not None and abs(gap[3] - gap[2]) <= TOLERANCE_S


def meeting_overlaps(data):
    """For each clip, whether the floor was taken, and the overlap found at 3.0 s."""
    return {
        path.stem: ("-take-" in path.stem, nearest(moments(heard(path), RULES).overlaps, 3.0, TOLERANCE_S))
        for path in sorted((data / "phone" / "overlaps").glob("*.flac"))
    }


def hosted_agent(data):
    """For each clip, its labels and the overlap that holds the event."""
    folder = data / "phone" / "agent"
    found = {}
    for row in csv.DictReader((folder / "labels.csv").read_text("utf-8").splitlines()):
        overlaps = moments(heard(folder / f"{row['clip']}.flac"), RULES).overlaps
        at_s = float(row["onset_s"])
        holding = (moment for moment in overlaps if moment.at_s - TOLERANCE_S <= at_s <= moment.event[1])
        found[row["clip"]] = row, next(holding, None)
    return found


def verdict(moment):
    if not moment:
        return "no overlap"
    overlap = moment.overlap
    outcome = overlap.void or (f"stopped after {overlap.stop_s:.2f} s" if overlap.stopped else "went on")
    return f"{moment.kind} at {moment.at_s:.2f} s, {outcome}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    gaps, extra_turns, alarms = ordinary_calls(data)
    print(f"Gaps within {TOLERANCE_S} s of the transcripts': {sum(map(is_close, gaps))} of {len(gaps)}")
    for gap in gaps:
        if not is_close(gap):
            print("  {} at {:.2f} s: transcript {}, ours {}".format(*gap))
    print(f"Turns that the transcripts lack: {len(extra_turns)}", *extra_turns, sep="\n  ")
    print(f"Alarms that the transcripts lack: {len(alarms)}", *alarms, sep="\n  ")
    print("Meetings")
    for name, (_, moment) in meeting_overlaps(data).items():
        print(f"  {name}: {verdict(moment)}")
    print("Hosted agent")
    for name, (row, moment) in hosted_agent(data).items():
        print(f"  {name}: {verdict(moment)} (another tool's stop: {row['peer_stop_s'] or 'none'})")


if __name__ == "__main__":
    main()
