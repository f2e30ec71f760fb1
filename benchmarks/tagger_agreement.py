"""How well the key-free tagger agrees with a person's tags, and with a model's.

Usage: python benchmarks/tagger_agreement.py DATA

DATA holds social-genome/human_trace.json (`steps` and `modalities`) and social-genome/model_traces.jsonl (a
line for each reply, with `solution` and `options`). tagger_labels.csv, beside this script, gives
model-labelled tags for a sample of those replies' steps, each named by a hash of its text.
"""

import argparse
import json
from pathlib import Path

from sklearn.metrics import cohen_kappa_score, precision_recall_fscore_support

from socialcue.axes.why.reading import read_trace
from socialcue.axes.why.tagger import TAGS, keyword_tags, read_tags
from socialcue.core.questions import Reply
from socialcue.core.record import fingerprint
from socialcue.files.tables import read_table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    folder = parser.parse_args().data / "social-genome"
    human = json.loads((folder / "human_trace.json").read_bytes())
    show("A person's trace", dict(zip(human["steps"], map(read_tags, human["modalities"]), strict=True)))

    rows = read_table(Path(__file__).with_name("tagger_labels.csv"), ["step", "tags"])
    labels = {row.cells["step"]: row.cells["tags"].split() for row in rows}
    replies = map(json.loads, (folder / "model_traces.jsonl").read_bytes().splitlines())
    traces = [read_trace(Reply(text=each["solution"]), each["options"])[1] for each in replies]
    print(f"{len(traces)} replies, of {min(map(len, traces))} to {max(map(len, traces))} steps")
    texts = {fingerprint(step.text)[:12]: step.text for trace in traces for step in trace}
    show("Model-labelled steps", {texts[name]: tags for name, tags in labels.items() if name in texts})


def show(title: str, labelled: dict) -> None:
    pairs = [(set(tags), set(keyword_tags(text))) for text, tags in labelled.items()]
    print(f"{title}: the very same tags on {sum(wanted == given for wanted, given in pairs)} of {len(pairs)}")
    print(f"  {'tag':10}{'steps':>6}{'precision':>11}{'recall':>8}{'kappa':>7}")
    for tag in TAGS:
        wanted, given = ([tag in pair[side] for pair in pairs] for side in (0, 1))
        precision, recall, *_ = precision_recall_fscore_support(wanted, given, average="binary")
        print(
            f"  {tag:10}{sum(wanted):6}{precision:11.2f}{recall:8.2f}{cohen_kappa_score(wanted, given):7.2f}"
        )


if __name__ == "__main__":
    main()
