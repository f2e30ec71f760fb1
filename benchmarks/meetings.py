"""Call the bundled agents with the `meeting` suite, and with real meetings that never address them.

python benchmarks/meetings.py OUT [--real DATA/meetings]
"""

import argparse
import time
from pathlib import Path

import yaml

import socialcue
from socialcue.media.inspect import identify

AGENTS = ("baseline:answers-everyone", "baseline:answers-no-one", "demo:by-name")
TURN_S = 10


def real_script(folder, out):
    """Write a script that plays each recording in turns of ten seconds, none of them for the agent."""
    conversations = [
        {
            "name": path.stem,
            "turns": [
                {"play": str(path.resolve()), "start_s": end_s - TURN_S, "end_s": end_s, "expect": "silence"}
                for end_s in range(TURN_S, round(identify(path).info.duration_s) + 1, TURN_S)
            ],
        }
        for path in sorted(folder.glob("*.wav"))
    ]
    out.mkdir(parents=True, exist_ok=True)
    (out / "real.yaml").write_text(yaml.safe_dump({"conversations": conversations}))
    return out / "real.yaml"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("out", type=Path)
    parser.add_argument("--real", type=Path, help="Play this folder's recordings in place of `meeting`.")
    options = parser.parse_args()
    suite = real_script(options.real, options.out) if options.real else "meeting"
    for agent in AGENTS:
        started_s, folder = time.process_time(), options.out / agent.replace(":", "-")
        results = socialcue.run(suite, agent, folder, socialcue.Settings(axes=("when",))).results
        print(f"{agent}: {time.process_time() - started_s:.0f} s of CPU")
        for name in ("when.false_entry", "when.no_response", "when.cut_off"):
            if (found := results.metrics.get(name)) and found.value is not None:
                print(f"  {name} {found.value:.1f} ({found.low:.1f} to {found.high:.1f}, n={found.n})")


if __name__ == "__main__":
    main()
