"""An axis is one folder and one line: this one is defined here, and the product knows nothing of it."""

import json
from functools import partial
from pathlib import Path
from typing import Literal
from unittest.mock import patch

import pytest

from socialcue import axes, open_run
from socialcue.axes.base import Axis
from socialcue.axes.failures import Failure, failures_in, wrong_choice
from socialcue.axes.parts import Asking, Presentation
from socialcue.core.audit import Finding
from socialcue.core.items import Item
from socialcue.core.outcomes import Outcome, status_of
from socialcue.core.questions import Question
from socialcue.stats.metric import rate
from tests.support.runs import socialcue, who, write_items
from tests.support.services.chat import ChatService


class CountItem(Item):
    axis: Literal["count"]
    speakers: int


class CountOutcome(Outcome):
    excess: int | None = None


def is_right(outcome):
    return outcome.excess == 0 if "count" in outcome.parts else None


def audit(item):
    if item.speakers > 9:
        yield Finding.warning("crowd", "nobody can count so many.", item.id)


async def ask(item, outcome, context):
    question = Question(task="count", prompt=f"{item.id}: how many people speak?", cut=item.cut)
    reply = await context.ask("count", question)
    excess = int(reply.text) - item.speakers if reply.text.isdigit() else None
    return outcome.with_part("count", status_of(reply, excess is not None), excess=excess)


def mistake(outcome, part):
    if outcome.excess:
        return Failure(part, "Miscounted", f"Heard {outcome.excess} too many", outcome.excess)
    return wrong_choice(outcome, part)


COUNT = Axis(
    name="count",
    title="How many people speak?",
    item_type=CountItem,
    outcome_type=CountOutcome,
    metrics=[rate("count.accuracy", "right number of speakers", is_right, in_profile=True)],
    audit=audit,
    asking=Asking(ask),
    presentation=Presentation(
        headlines=({"count.accuracy": "counting the speakers"},),
        failures=partial(failures_in, ["count"], mistake),
        caveats=lambda outcome, settings: ["It miscounted {count} times."] * bool(outcome.excess),
    ),
)


@pytest.fixture(autouse=True)
def _registered():
    with (
        patch.dict(axes.AXES),
        patch.dict(axes.METRICS),
        patch.dict(axes.ITEM_TYPES),
        patch.dict(axes.OUTCOME_TYPES),
    ):
        axes.register(COUNT)
        yield


def count(number, speakers=2):
    return {"id": f"c{number}", "axis": "count", "media": "talk.wav", "end_s": 1, "speakers": speakers}


@pytest.fixture
def suite():
    return write_items([*map(count, range(8)), who(0)])


def test_it_is_checked():
    audit = json.loads(socialcue("check", write_items([count(0, 12), count(1, "many")]), "--json").out)
    assert [(each["item"], each["level"]) for each in audit["findings"]] == [
        ("c1", "error"),
        ("c0", "warning"),
    ]


def test_it_is_priced_and_kept_to_a_budget(suite):
    with ChatService("vllm", lambda call: "2") as service:
        command = ["run", suite, "--model", service.spec(), "--out", "run", "--no-probe", "--price", "10,0"]
        [model] = json.loads(socialcue(*command, "--axes", "count", "--dry-run", "--json").out)[
            "destinations"
        ]
        assert (model["calls"], model["cost_usd"] > 0) == (8, True)
        assert (socialcue(*command, "--budget", "0.035").status, len(service.calls) < 4) == (3, True)
        printed = socialcue(*command, "--budget", "1")
    assert (printed.status, len(service.calls)) == (0, 9)
    assert open_run("run").results["count.accuracy"].value == 100
    assert "count" in printed.out


def test_it_is_imported_compared_gated_and_reported(suite):
    for name, reply in (("right", "2"), ("wrong", "5")):
        Path(f"{name}.csv").write_text("id,count\n" + "".join(f"c{number},{reply}\n" for number in range(8)))
        assert socialcue("import", f"{name}.csv", "--suite", suite, "--out", name).status == 0
    wrong = open_run("wrong")
    assert [outcome.excess for outcome in wrong.outcomes()] == [3] * 8
    assert "It miscounted 8 times." in wrong.results.notes["count"]

    [difference] = json.loads(socialcue("compare", "right", "wrong", "--json").out)["differences"]
    assert (difference["metric"], difference["value"]) == ("count.accuracy", -100)
    assert socialcue("gate", "right", "--require", "count.accuracy>=90").status == 0
    assert socialcue("gate", "wrong", "--against", "right").status == 1

    assert socialcue("report", "right", "wrong", "--out", "report.html").status == 0
    page = Path("report.html").read_text()
    assert all(text in page for text in ("Miscounted", "Heard 3 too many", "right number of speakers"))
