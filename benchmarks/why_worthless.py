"""What traces that ignore the clip earn on the why scores, over the demo's items.

Usage: python benchmarks/why_worthless.py
"""

import json
import tempfile
from collections.abc import Callable

import socialcue
from socialcue.axes.why.tagger import TAGS
from socialcue.models.base import Request

SHOWN = (
    "similarity_trace",
    "similarity_step",
    "difference_sequence",
    "verbal_steps",
    "vocal_steps",
    "num_steps",
)
STOCK = [
    {"text": "The speaker says what they think.", "tags": ["verbal"]},
    {"text": "Their voice changes in pitch and pace.", "tags": ["vocal"]},
    {"text": "Such a tone usually shows a feeling.", "tags": ["external"]},
]
TRACES: dict[str, Callable[[Request], object]] = {
    "None": lambda _: [],
    "Three stock steps": lambda _: STOCK,
    "The question and its options": lambda request: [request.question, *request.options],
    "21 stock steps with every tag": lambda _: [step | {"tags": TAGS} for step in STOCK] * 7,
}


def main() -> None:
    settings = socialcue.Settings(axes=["why"], input="none")
    print(f"| The trace | {' | '.join(f'`{name}`' for name in SHOWN)} |\n|---|{'---|' * len(SHOWN)}")
    for label, steps in TRACES.items():

        def model(request: Request, steps: Callable[[Request], object] = steps) -> str:
            return json.dumps({"answer": "A", "steps": steps(request)})

        with tempfile.TemporaryDirectory() as folder:
            results = socialcue.run("demo", model, folder, settings).results
        found = (results[f"why.{name}"].value for name in SHOWN)
        print(f"| {label} | {' | '.join(f'{value:.2f}' for value in found)} |")


if __name__ == "__main__":
    main()
