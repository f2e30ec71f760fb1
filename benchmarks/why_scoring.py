"""Scoring 1,486 traces, against embedding their steps alone. The target is a ratio of at most 1.3.

Usage: python benchmarks/why_scoring.py DATA [--rounds N] [--traces N]

DATA holds social-genome/qa_test.json. Each question gets a reference of 4 steps and a reply of 6, made from
the sentences of social-genome/model_traces.jsonl, and numbered so that no two are the same. The replies are
untagged lists, which cost more than JSON. Scoring is the whole of `import`: reading the table, splitting,
tagging, embedding, all the metrics with their intervals, and writing the run folder.
"""

import argparse
import json
import random
import tempfile
import time
from collections.abc import Callable
from itertools import count
from pathlib import Path
from statistics import median

from socialcue.axes.why.reading import read_trace
from socialcue.axes.why.tagger import keyword_tags
from socialcue.core.items import Step
from socialcue.core.questions import Reply
from socialcue.nets.embeddings import embed
from socialcue.runs.importing import import_answers
from socialcue.suites import load_suite
from socialcue.suites.suite import Suite


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--traces", type=int, help="only the first N")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        table = Path(scratch) / "answers.jsonl"
        suite, texts = make_traces(arguments.data / "social-genome", table, arguments.traces)
        embed(texts[:1])
        ratios = []
        for number in range(arguments.rounds):
            alone = timed(embed, texts)
            scoring = timed(import_answers, table, suite, Path(scratch) / f"run{number}")
            ratios.append([whole / part for whole, part in zip(scoring, alone, strict=True)])
            print("embedding {:.1f} s ({:.1f} CPU), scoring {:.1f} s ({:.1f} CPU)".format(*alone, *scoring))
    wall, cpu = map(median, zip(*ratios, strict=True))
    print(f"{len(suite.items):,} traces, {len(texts):,} steps: ratio {wall:.2f}, in CPU time {cpu:.2f}")


def make_traces(folder: Path, table: Path, most: int | None) -> tuple[Suite, list[str]]:
    """A suite with references, and every step's text. The replies go into `table`."""
    replies = map(json.loads, (folder / "model_traces.jsonl").read_bytes().splitlines())
    sentences = [
        step.text for each in replies for step in read_trace(Reply(text=each["solution"]), "ABCD")[1]
    ]
    suite, generator, numbers = load_suite(folder / "qa_test.json"), random.Random(0), count()
    items, rows, texts = [], [], []
    for item in suite.items[:most]:
        steps = [f"At {next(numbers)}: {sentence}" for sentence in generator.sample(sentences, 10)]
        trace = tuple(Step(text=text, tags=keyword_tags(text)) for text in steps[:4])
        items.append(item.replace(trace=trace, answer="A", transcript=" ".join(steps[::2])))
        listed = "".join(f"{number}. {text}\n" for number, text in enumerate(steps[4:], 1))
        rows.append(json.dumps({"id": item.id, "why": f"{listed}Answer: B"}))
        texts += steps
    table.write_text("\n".join(rows))
    return suite.replace(items=tuple(items)), texts


def timed(work: Callable, *arguments: object) -> tuple[float, float]:
    wall, cpu = time.perf_counter(), time.process_time()
    work(*arguments)
    return time.perf_counter() - wall, time.process_time() - cpu


if __name__ == "__main__":
    main()
