"""How right are the items that `socialcue build` makes of one mixed track with no transcript?

    python benchmarks/mixed_tracks.py DATA [tuned|unseen]

The real calls and meetings are mixed down to one channel. Each label is then held against the transcript that
people made. Fails if the unseen recordings miss a target.
"""

import argparse
import re
import sys
import tempfile
from collections import Counter
from contextlib import suppress
from pathlib import Path

from rapidfuzz.fuzz import token_set_ratio

from socialcue.core.errors import InputError
from socialcue.core.items import LETTERS
from socialcue.media.inspect import inspect
from socialcue.media.sound import SPEECH_RATE, read_pcm, wav_bytes
from socialcue.recordings.words import is_substantive, plain
from socialcue.speech.spans import covered_s, joined, length_s, shared_s
from socialcue.suites.building import build
from socialcue.transcripts import read_transcript

TUNED = ("bank-call", "hvb-0091", "hvb-010e", "hvb-01f7", "EN2001a", "EN2001e", "EN2002a", "ES2003a")
"""The recordings on which the thresholds were chosen."""
TARGETS = {"who": 0.95, "when, two people": 0.90, "speech kept": 0.35}
SLACK_S = 0.3


def speaker_of(truth, span):
    """The one who speaks for longest in a span, unless others speak for over half as long."""
    heard = Counter()
    for turn in truth:
        heard[turn.speaker] += shared_s(turn.span, span)
    (speaker, own_s), *_ = heard.most_common()
    return speaker if own_s > 2 * (heard.total() - own_s) else None


def named(truth, item, name):
    times = [item.start_s + float(at_s) for at_s in re.findall(r"([\d.]+) s\b", name)]
    return speaker_of(truth, times) if times else None


def who_is_right(truth, item):
    right = item.option_parts[LETTERS.index(item.answer)]
    (wrong,) = (part for part in item.option_parts if not {*part} & {*right})
    speaker = speaker_of(truth, item.span_s)
    said = " ".join(turn.text for turn in truth if shared_s(turn.span, item.span_s) > SLACK_S)
    fits = [token_set_ratio(plain(words), plain(said)) for _, words in (right, wrong)]
    is_bound = speaker == named(truth, item, right[0]) != named(truth, item, wrong[0])
    return bool(speaker) and is_bound and fits[0] > fits[1]


def when_is_right(truth, item):
    """Yes is right if the target says the next thing of substance, and no if the speaker goes on."""
    target = named(truth, item, item.target)
    turns = [turn for turn in truth if is_substantive(turn.text)]
    # A yes item is cut at a change of turn, whose time the transcript gives only roughly.
    slack_s = SLACK_S * item.should_speak
    before = max((t for t in turns if t.start_s < item.at_s - slack_s), key=lambda t: t.end_s, default=None)
    after = next((turn for turn in turns if turn.end_s > item.at_s + slack_s), None)
    if not (target and before and after) or before.speaker == target:
        return False
    return after.speaker == (target if item.should_speak else before.speaker)


def measure(recording, scratch):
    """Count what is right and what there is, for each measure."""
    truth = read_transcript([recording.with_suffix(".vtt")])
    mix, out = scratch / f"{recording.stem}.wav", scratch / recording.stem
    mix.write_bytes(wav_bytes(read_pcm(recording, 0, inspect(recording).duration_s), SPEECH_RATE))
    items, right, total = (), Counter(), Counter()
    with suppress(InputError):
        items = build(mix, out).suite.items
    for item in items:
        if item.axis == "who":
            kind, is_right = "who", who_is_right(truth, item)
        elif not item.live_only:
            kind = "when, two people" if "meetings" not in recording.parts else "when, meetings"
            is_right = when_is_right(truth, item)
        else:
            continue
        right[kind] += is_right
        total[kind] += 1
        if not is_right:
            print("  wrong:", item.id, item.label)
    saved = [
        turn for path in out.glob("transcripts/*.vtt") for turn in read_transcript([path]) if turn.speaker
    ]
    speech, kept = joined(turn.span for turn in truth), joined(turn.span for turn in saved)
    right["speech kept"] = sum(covered_s(kept, *span) for span in speech)
    total["speech kept"] = sum(map(length_s, speech))
    for voice in {turn.speaker for turn in saved}:
        speakers = [speaker_of(truth, turn.span) for turn in saved if turn.speaker == voice]
        right["cues of the right voice"] += max(Counter(filter(None, speakers)).values(), default=0)
        total["cues of the right voice"] += len(speakers)
    return right, total


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("part", nargs="?", choices=("tuned", "unseen"), default="unseen")
    data, part = vars(parser.parse_args()).values()
    found = [*data.glob("call/*.wav"), *data.glob("phone/calls/*.flac"), *data.glob("meetings/*.wav")]
    right, total = Counter(), Counter()
    with tempfile.TemporaryDirectory() as scratch:
        for recording in sorted(path for path in found if path.name.startswith(TUNED) == (part == "tuned")):
            own, of = measure(recording, Path(scratch))
            print(recording.stem, *(f"| {name} {own[name]:.0f}/{of[name]:.0f}" for name in sorted(of)))
            right.update(own)
            total.update(of)
    for name in sorted(total):
        print(f"{name}: {right[name]:.0f} of {total[name]:.0f}, {right[name] / total[name]:.0%}")
    sys.exit(any(right[name] < share * (total[name] or 1) for name, share in TARGETS.items()))


if __name__ == "__main__":
    main()
