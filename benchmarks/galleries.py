"""Does `socialcue build` bind each voice to the right face, in galleries composed of GRID's six people?

    python benchmarks/galleries.py DATA

No transcript is given. Fails if a binding or a label is wrong, or if under 80% of the people are bound.
"""

import argparse
import sys
import tempfile
from collections import Counter
from contextlib import suppress
from pathlib import Path
from random import Random

from socialcue.core.errors import InputError
from socialcue.core.items import LETTERS
from socialcue.faces.places import person_at
from socialcue.media.inspect import identify
from socialcue.recordings.conversation import Conversation
from socialcue.recordings.lines import as_written
from socialcue.recordings.seating import seat, watch_recording
from socialcue.speech.spans import shared_s
from socialcue.suites.building import build
from socialcue.transcripts import read_transcript

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.support.galleries import grid_people, places, write_gallery


def cases(people):
    """Yield a name, the seats, the speakers and the options of each gallery, and whether all can be bound."""
    random = Random(0)

    def talk(some, rounds):
        return [person for _ in range(rounds) for person in random.sample(some, len(some))]

    for count in range(2, 7):
        some = random.sample(people, count)
        yield f"{count} people", some, talk(some, 2), {"sway": 5}, True
    some = random.sample(people, 6)
    yield "6 small faces, one turn each", some, talk(some, 1), {"size": (640, 360)}, True
    yield "the two most alike", people[3::2], talk(people[3::2], 3), {"sway": 5}, True
    some = random.sample(people, 3)
    yield "a voice with no face", some[:2], talk(some, 2), {}, False
    yield "a listener who mouths", some, talk(some[:2], 3), {"mouthing": [some[2].name]}, False
    yield "both at once", some[:2], talk(some[1:], 3), {"mouthing": [some[0].name]}, False
    yield "tiles that swap", lambda turn: some[:2][:: 1 if turn < 4 else -1], talk(some[:2], 4), {}, False


def measure(path, seats, speakers, options):
    truth, out = write_gallery(path, seats, speakers, **options), path.with_suffix("")
    items, counts = (), Counter()
    with suppress(InputError):
        items = build(path, out, twins=0).suite.items

    def place_of(span):
        number = max(range(len(truth)), key=lambda number: shared_s(truth[number].span, span))
        return places(seats(number) if callable(seats) else seats).get(truth[number].speaker)

    for item in (item for item in items if "face" in item.tags):
        speaker = item.option_parts[LETTERS.index(item.answer)][0]
        counts["right labels" if speaker == person_at(place_of(item.span_s) or "") else "wrong labels"] += 1
    turns = [turn for saved in out.glob("transcripts/*.vtt") for turn in read_transcript([saved])]
    talk = Conversation(path.stem, path, truth[-1].end_s, list(map(as_written, turns)))
    seating, _ = seat(watch_recording(identify(path), out / "faces"), talk.anchors, talk.speakers, {})
    for view, faces in seating.bound.items():
        for speaker, face in faces.items():
            own = {place_of(turn.span) for turn in turns if turn.speaker == speaker and view.holds(turn.span)}
            counts["right bindings" if own == {face.place} else "wrong bindings"] += 1
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    total, bound, people = Counter(), 0, 0
    with tempfile.TemporaryDirectory() as scratch:
        for number, (name, seats, *rest, is_plain) in enumerate(cases(grid_people(parser.parse_args().data))):
            counts = measure(Path(scratch, f"{number}.mp4"), seats, *rest)
            print(f"{name}: {dict(counts)}", flush=True)
            total += counts
            bound, people = (
                (bound + counts["right bindings"], people + len(seats)) if is_plain else (bound, people)
            )
    print(f"In all: {dict(total)}. Of the people in plain galleries, {bound} of {people} were bound.")
    sys.exit(bool(total["wrong bindings"] or total["wrong labels"] or bound < 0.8 * people))


if __name__ == "__main__":
    main()
