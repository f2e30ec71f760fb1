"""How much CPU does a second of call on `twilio:` take, here and in an earlier release?

    python benchmarks/call_cost.py RELEASE [--rounds N] [--at-once N]

RELEASE is that release's source folder. Each side plays the release's `phone` suite to one scripted agent,
in a process of its own and in turn. The time is all that a run takes after its imports, in every thread.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.support.services.voice_agent import VoiceAgent

ROOT = Path(__file__).parents[1]
AGENTS = {"sends each reply whole": {}, "streams it in pieces of 40 ms": {"piece": 0.04}}
RUN = """
import sys, time
import faster_whisper.vad, scipy.ndimage, scipy.signal
import socialcue

suite, agent, at_once = sys.argv[1:]
settings = socialcue.Settings(judges=(), turn_rules={"greeting_wait_s": 1})
socialcue.run(suite, "demo:hasty", "warm", settings.replace(limit=1))
socialcue.dry_run(suite, agent, "run", settings)
# On a busy machine, each release would make its lagging calls again in its own way, which is other work.
for module, name in (("core.limits", "LAG_S"), ("axes.when.live", "MOST_LAG_S")):
    if found := sys.modules.get(f"socialcue.{module}"):
        setattr(found, name, float("inf"))
started_s = time.process_time()
socialcue.run(suite, agent, "run", settings, socialcue.Execution(concurrency=int(at_once)))
print(time.process_time() - started_s)
"""


def cost_ms(source, suite, agent, script, at_once):
    agent.calls.clear()
    with tempfile.TemporaryDirectory() as scratch:
        command = [
            sys.executable,
            "-c",
            RUN,
            suite,
            agent.spec("twilio", wait=1.2, reply=6, **script),
            str(at_once),
        ]
        environment = os.environ | {"PYTHONPATH": str(source / "src")}
        cpu_s = float(subprocess.check_output(command, cwd=scratch, env=environment))
    return 1000 * cpu_s / sum(call.heard_s for call in agent.calls)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("release", type=lambda path: Path(path).resolve())
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--at-once", type=int, default=32)
    options = parser.parse_args()
    suite = options.release / "src" / "socialcue" / "bundled" / "phone"
    print("| The agent | Release, ms | Now, ms | Ratio (target 0.5) |\n|---|--:|--:|--:|")
    with VoiceAgent(keeps_sound=False) as agent:
        for name, script in AGENTS.items():
            rounds = [
                [cost_ms(source, suite, agent, script, options.at_once) for source in (options.release, ROOT)]
                for _ in range(options.rounds)
            ]
            before, now = map(statistics.median, zip(*rounds, strict=True))
            print(f"| {name.capitalize()} | {before:.1f} | {now:.1f} | {now / before:.2f} |", flush=True)


if __name__ == "__main__":
    main()
