"""Regenerate the bundled `meeting` suite from its script, src/socialcue/bundled/meeting.yaml.

    python benchmarks/make_meeting.py src/socialcue/bundled/meeting

It is what `socialcue stage meeting` makes, compressed. Whisper then hears each turn through a phone's band,
and the turns that it gets wrong are printed.
"""

import argparse
from pathlib import Path
from types import SimpleNamespace

from make_example_speech import write_opus
from make_phone import print_misheard

from socialcue import load_suite
from socialcue.media.inspect import identify
from socialcue.media.sound import read_samples
from socialcue.suites.stage import MEETING_SCRIPT
from socialcue.suites.suite import write_suite


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("out", type=Path)
    parser.add_argument("--quick", action="store_true", help="Leave out Whisper's check.")
    options = parser.parse_args()
    out = options.out.resolve()
    (out / "clips").mkdir(parents=True, exist_ok=True)
    suite = load_suite(MEETING_SCRIPT)
    packed = {item.media: str(out / "clips" / f"{Path(item.media).stem}.ogg") for item in suite.items}
    for source, path in packed.items():
        write_opus(path, read_samples(Path(source), 0, identify(Path(source)).info.duration_s), 16_000)
    items = [item.with_paths(packed.get) for item in suite.items]
    write_suite(suite.replace(items=items), out)
    if options.quick:
        return
    print_misheard(
        SimpleNamespace(
            path=item.id,
            words=item.caller_words,
            samples=read_samples(Path(item.media), item.turn_start_s - 0.2, item.at_s),
        )
        for item in items
    )


if __name__ == "__main__":
    main()
