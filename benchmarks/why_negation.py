"""What the why metrics make of a trace that says the opposite, and of one that only rewords it.

Usage: python benchmarks/why_negation.py DATA

DATA holds social-genome/model_traces.jsonl (a line for each reply, with `solution` and `options`).
why_opposites.csv, beside this script, names some of those replies' steps by a hash of their text. For each
it has a model-written edit that reverses it, and a rewording with {the faithful words|the opposite ones}.
"""

import argparse
import json
import re
import tempfile
import time
from pathlib import Path

import socialcue
from socialcue.axes.why.reading import read_trace
from socialcue.axes.why.tagger import keyword_tags
from socialcue.core.questions import Reply
from socialcue.core.record import fingerprint
from socialcue.files.tables import read_table, write_table

EDITS = {
    row.cells["step"]: row.cells
    for row in read_table(Path(__file__).with_name("why_opposites.csv"), ["step"])
}
METRICS = ("similarity_trace", "similarity_step", "similarity_num_steps", "difference_sequence", "emotion")


def edit_of(step: str) -> dict | None:
    return EDITS.get(fingerprint(step)[:12])


def opposite(step: str) -> str:
    words, edit = step.split(), edit_of(step)
    first = int(edit["first_word"])
    words[first : first + int(edit["words"])] = edit["opposite"].split()
    return " ".join(words)


def reworded(step: str, choice: int) -> str:
    return re.sub(r"\{(.*)\|(.*)\}", lambda found: found[choice], edit_of(step)["reworded"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    lines = (parser.parse_args().data / "social-genome" / "model_traces.jsonl").read_bytes().splitlines()
    traces = [
        [step.text for step in read_trace(Reply(text=reply["solution"]), reply["options"])[1]]
        for reply in map(json.loads, lines)
    ]
    references = [list(filter(edit_of, trace)) for trace in traces]
    versions = {
        "the same": references,
        "the opposite": [list(map(opposite, steps)) for steps in references],
        "reworded": [[reworded(step, 1) for step in steps] for steps in references],
        "reworded, opposite": [[reworded(step, 2) for step in steps] for steps in references],
        "its other steps": [[step for step in trace if not edit_of(step)] for trace in traces],
        "another clip's": references[1:] + references[:1],
    }
    print(f"{len(references)} traces, {sum(map(len, references))} reference steps")
    print("version", *METRICS, "contradiction", "flagged/checked/steps", "held out", "CPU s", sep=" | ")
    for name, given in versions.items():
        with tempfile.TemporaryDirectory() as scratch:
            run = imported(references, given, Path(scratch))
            started = time.process_time()
            run = socialcue.score(run, contradiction=True)
            seconds = time.process_time() - started
            values = (run.results[f"why.{metric}"].value for metric in (*METRICS, "contradiction"))
            outcomes = list(run.outcomes())
        shown = ("none" if value is None else f"{value:.2f}" for value in values)
        # The limit on the cosine was chosen on the other half.
        print(name, *shown, counted(outcomes), counted(outcomes[1::2]), f"{seconds:.1f}", sep=" | ")


def imported(references: list, given: list, folder: Path) -> socialcue.Run:
    item = {"axis": "why", "question": "Why?", "options": ["One", "Other"]}
    items = [
        item
        | {"id": f"y{number}", "media": f"{number}.mp4"}
        | {"trace": [{"text": step, "tags": keyword_tags(step)} for step in steps]}
        for number, steps in enumerate(references)
    ]
    (folder / "suite.json").write_text(json.dumps({"items": items}))
    rows = [
        {"id": f"y{number}", "why": {"answer": "A", "steps": steps}} for number, steps in enumerate(given)
    ]
    write_table(folder / "answers.csv", rows)
    return socialcue.import_answers(folder / "answers.csv", folder / "suite.json", folder / "run")


def counted(outcomes: list) -> str:
    verdicts = [match.contradicts for outcome in outcomes for match in outcome.alignment]
    return f"{verdicts.count(True)}/{len(verdicts) - verdicts.count(None)}/{len(verdicts)}"


if __name__ == "__main__":
    main()
