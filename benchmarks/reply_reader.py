"""CPU time of the reply reader: on a bare letter, and on long replies that repeat one awkward piece.

    python benchmarks/reply_reader.py

Fails if a reply 8 times as long takes over 16 times as long to read.
"""

import sys
import time

from socialcue.axes.reader import json_objects, read_choice, read_yes_no
from socialcue.core.questions import Reply

OPTIONS = ("The man says hello.", "The woman says hello.", "The man says bye.", "The woman says bye.")
PIECES = (
    "A ",
    "A. x\nB. y\n",
    "A or ",
    "the answer is ",
    "<think>",
    "\\boxed{",
    '{"a": [',
    '"',
    "\n",
    "yes, ",
)
SHORT, GROWTH, MOST_RATIO = 10_000, 8, 16


def seconds(work, times=1):
    start_s = time.process_time()
    for _ in range(times):
        work()
    return (time.process_time() - start_s) / times


def reading_s(piece, length):
    reply = Reply(text=f"So {piece * (length // len(piece))}.")
    return seconds(lambda: (read_choice(reply, OPTIONS), read_yes_no(reply), json_objects(reply.text)))


def main():
    for text in ("B", "At 0:05 she greets him. The answer is **B**, as he is silent."):
        reply = Reply(text=text)
        print(f"{seconds(lambda reply=reply: read_choice(reply, OPTIONS), 1000) * 1e6:7.1f} us  {text!r}")
    ratios = {piece: reading_s(piece, GROWTH * SHORT) / reading_s(piece, SHORT) for piece in PIECES}
    for piece, ratio in ratios.items():
        print(f"{ratio:7.1f} x   {piece!r}, {GROWTH} times as long")
    return max(ratios.values()) > MOST_RATIO


if __name__ == "__main__":
    sys.exit(main())
