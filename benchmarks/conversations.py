"""How often `gate --against` fails an unchanged agent in conversations, and how often it finds one bad turn.

python benchmarks/conversations.py simulated   # scripted calls, through the real axes and gate
python benchmarks/conversations.py loopback    # real calls over `twilio:`, in real time
python benchmarks/conversations.py phrases     # phrases in synthetic speech, heard by Whisper
python benchmarks/conversations.py cost        # the CPU of a long conversation against a short one
"""

import os
import random
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
from scipy.signal import resample_poly

sys.path.insert(0, str(Path(__file__).parents[1]))

from socialcue import gate
from socialcue.agents.wires.samples import from_mulaw, to_mulaw
from socialcue.media.sound import pcm_bytes, to_samples
from tests.catalogue import conversations as talks
from tests.support.calls import call, write_call
from tests.support.conversing import acting, converse, talk
from tests.support.runs import write_items
from tests.support.services.voice_agent import VoiceAgent

AGENTS = {"steady": (0.1, 0.0), "uneven": (0.2, 0.03), "erratic": (0.35, 0.1)}
"""The spread of each wait's logarithm, and the chance of a cut-off, a false entry or a wrong word."""
FAULTS = (talks.has_a_slow_tool, talks.cuts_in_on_digits, talks.interrupts_itself)
REPEATS = 20


def noisy(seed, spread, slips):
    def agent(turn):
        dice, act = random.Random(f"{seed}{turn}"), talks.sound(turn)
        gap_s = act.gap_s or (0.7 if dice.random() < slips else None)
        if dice.random() < slips:
            act = replace(act, says=tuple((wait_s, text.replace("$40", "$14")) for wait_s, text in act.says))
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
        write_call()
        write_items(items)
        made = partial(call, None, agent.spec("twilio", reply=0.7), rules=rules)
        with ThreadPoolExecutor(3) as pool:
            runs = list(pool.map(made, (f"run{number}" for number in range(REPEATS + 1))))
    failures = sum(not gate(run, against=runs[0]) for run in runs[1:])
    print(f"{failures} of {REPEATS} runs fail against the first.")


REPLIES = """
Your balance is forty two dollars and fifty cents.    | $42.50                | $42.15
That comes to one thousand two hundred dollars.       | 1,200 dollars         | 200 dollars
Your card ends in four seven one two.                 | 4712                  | 4713
I have booked you in for Tuesday at three thirty.     | Tuesday at 3:30       | Thursday
Thanks for waiting. The refund was approved.          | refund was approved   | refund was refused
I am sorry, the payment was unsuccessful.             | unsuccessful          | payment was successful
Thank you, John Carter, I have found your account.    | John Carter           | Jane Carter
Your parcel arrives on the third of March.            | 3rd of March          | 30th of March
There is a fee of two point five percent.             | 2.5%                  | 25%
I can't cancel that order.                            | cannot cancel         | I can cancel
We are open from nine to five on weekdays.            | 9 to 5                | weekends
Your room number is four oh five.                     | 405                   | 450
I will transfer you to the billing department.        | billing               | building
Your prescription is ready at the pharmacy.           | prescription is ready | subscription
The flight to Lisbon leaves from gate fifteen.        | gate 15               | gate 50
Your password has been reset.                         | password              | passport
"""
"""Model-written: a reply, a phrase that it holds, and a near one that it does not."""


def phrases():
    """The agent gives no text. At a phone's quality, it says a holding line, waits 3 s, and answers."""
    from socialcue.suites.stage.voice import speak

    def said(voice, text):
        pcm = from_mulaw(to_mulaw(pcm_bytes(resample_poly(speak(voice, text), 1, 2))))
        return resample_poly(to_samples(np.frombuffer(pcm, "<i2")), 2, 1).astype(np.float32)

    cases = [[cell.strip() for cell in line.split("|")] for line in REPLIES.strip().splitlines()]
    items = talk(*({"reply_has": [right], "reply_lacks": [wrong]} for _, right, wrong in cases))
    for voice in ("kristin", "john"):
        holding = said(voice, "One moment please.")
        wait_s = len(holding) / 16_000 + 3
        run = converse(
            items, acting(*((0.5, holding, wait_s, said(voice, text)) for text, *_ in cases)), voice
        )
        rows = list(run.outcomes())
        errors_s = [abs(each.answer_s - 0.5 - wait_s) for each in rows if each.answer_s]
        print(
            f"{voice}: {len(errors_s)} of {len(rows)} found, {sum(bool(each.wrongly_said) for each in rows)} "
            f"found wrongly. The answer's time is within {max(errors_s):.2f} s."
        )
        print(
            *(f"  {each.unsaid + each.wrongly_said}: {each.played.said}" for each in rows if each.unmet),
            sep="\n",
        )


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
        {"simulated": simulated, "loopback": loopback, "phrases": phrases, "cost": cost}[sys.argv[1]]()
