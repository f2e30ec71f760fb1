"""How often `gate --against` fails an unchanged agent in conversations, and how often it finds one bad turn.

python benchmarks/conversations.py simulated   # scripted calls, through the real axes and gate
python benchmarks/conversations.py loopback    # real calls over `twilio:`, in real time
python benchmarks/conversations.py cost        # the CPU of a long conversation against a short one
"""

import os
import random
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

sys.path.insert(0, str(Path(__file__).parents[1]))

from socialcue import gate
from tests.catalogue import conversations as talks
from tests.support.calls import call
from tests.support.conversing import acting, converse, talk
from tests.support.services.voice_agent import VoiceAgent

AGENTS = {"steady": (0.1, 0.0), "erratic": (0.35, 0.1)}
"""The spread of the logarithm of each wait, and the chance of each slip."""
FAULTS = (talks.has_a_slow_tool, talks.cuts_in_on_digits, talks.interrupts_itself)
REPEATS = 20


def noisy(seed, spread, slips):
    def agent(turn):
        dice, act = random.Random(f"{seed}{turn}"), talks.sound(turn)
        gap_s = act.gap_s or (0.7 if dice.random() < slips else None)
        return replace(
            act,
            gap_s=gap_s and gap_s * dice.lognormvariate(0, spread),
            says=tuple((wait_s * dice.lognormvariate(0, spread), text) for wait_s, text in act.says),
            cuts_in=dice.random() < slips * (2 if turn.kind == "digits" else 0.5),
        )

    return agent


def simulated():
    print(
        "| Agent | Conversations | Unchanged | Slow tool | Cut-offs on digits | Self-interruption |\n"
        + "|---" * 6
        + "|"
    )
    for name, noise in AGENTS.items():
        for count in (4, 8):

            def made(seed, *fault):
                return talks.run(tempfile.mkdtemp(dir="."), noisy(seed, *noise), *fault, conversations=count)  # noqa: B023

            runs = [made(seed) for seed in range(REPEATS + 1)]
            cells = [sum(not gate(runs[seed + 1], against=runs[seed]) for seed in range(REPEATS))]
            cells += [
                sum(not gate(made(-1 - seed, fault), against=runs[seed]) for seed in range(REPEATS // 2))
                for fault in FAULTS
            ]
            totals = [REPEATS, *[REPEATS // 2] * len(FAULTS)]
            found = " | ".join(f"{failed} of {total}" for failed, total in zip(cells, totals, strict=True))
            print(f"| {name} | {count} | {found} |", flush=True)


def loopback():
    """Each run is four conversations of three turns. Their replies' words are not needed."""
    items = [item for number in range(4) for item in talk({}, {}, {}, name=f"c{number}", first=3 * number)]
    rules = {"no_response_s": 1, "next_turn_s": 0.4}
    with (
        VoiceAgent(keeps_sound=False) as agent,
        patch("socialcue.calls.dialler.heard_text", lambda _: "Yes."),
    ):
        runs = [
            call(items, agent.spec("twilio", reply=0.7), f"run{number}", rules=rules)
            for number in range(REPEATS + 1)
        ]
    failures = sum(not gate(run, against=runs[0]) for run in runs[1:])
    print(f"{failures} of {REPEATS} runs fail against the first.")


def cost():
    spent_s = {}
    for count in (2, 20, 200):
        started_s = time.process_time()
        converse(talk(*[{"reply_has": ["fine"]}] * count), acting(), f"run{count}")
        spent_s[count] = (time.process_time() - started_s) / count
    print(f"CPU for a turn: {spent_s[20] * 1000:.0f} ms of 20, and {spent_s[200] * 1000:.0f} ms of 200.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        {"simulated": simulated, "loopback": loopback, "cost": cost}[sys.argv[1]]()
