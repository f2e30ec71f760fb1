"""Turning any reply into a failed call improves no metric, and passes no gate."""

import asyncio
import json
import random
import re
from pathlib import Path

import pytest

from socialcue.axes import METRICS
from socialcue.axes.overlap.records import OverlapItem
from socialcue.axes.when.records import WhenItem
from socialcue.axes.who.records import WhoItem
from socialcue.axes.why.records import WhyItem
from socialcue.core.calls import Sentence
from socialcue.core.questions import Reply
from socialcue.core.responses import Usage
from socialcue.core.settings import Settings
from socialcue.core.timeline import Timeline
from socialcue.nets import entailment
from socialcue.report.gate import gate
from socialcue.runs.evaluating import RunContext
from socialcue.runs.opening import open_run
from socialcue.runs.scoring import write_scores
from socialcue.runs.selection import calls_for
from socialcue.runs.upgrade import writing
from socialcue.store.manifest import Manifest
from tests.support.records import made_up_sources, record
from tests.support.runs import overlap, when, who
from tests.support.traces import TRACE, why

PROFILES = ("meeting-copilot", "voice-agent", "tutor", "customer-support")
PANEL = {"judges": ("vllm:qwen-judge", "openai:gpt"), "aspects": True, "tagger": "openai:tagger"}
PLANS = {
    "choices": (("who", "why"), ("who", "why"), PANEL | {"contradiction": True}),
    "point and sweep": (("when", "how"), ("when", "sweep", "how"), PANEL),
    "live": (("when", "how"), ("live",), {"judges": ("similarity", "openai:gpt"), "timing": "live"}),
    "live, with every turn answered": (("when",), ("live",), {"timing": "live"}),
    "overlap": (("overlap",), ("overlap",), {"timing": "live"}),
}


@pytest.fixture(autouse=True)
def _no_download(monkeypatch):
    monkeypatch.setattr(entailment, "contradiction", lambda pairs: [len(claim) % 2 for _, claim in pairs])


def items_for(axes):
    def tagged(item, number):
        tags = {"consistency": ("consistent", "inconsistent")[number % 2]}
        return item | {"tags": tags, "recording": f"r{number % 3}"}

    steps = [*TRACE, {"text": "People who are hurt withdraw.", "tags": ["external"]}]
    items = [WhoItem(**tagged(who(n, "ABCDAB"[n]), n)) for n in range(6)]
    twins = {"tags": {"factor": "camera", "consistency": "inconsistent"}}
    options = [f'{name} said "{words}"' for name in ("Ana", "Ben") for words in ("Yes.", "No.")]
    items += [WhoItem(**tagged(who(n, "AB"[n % 2], options=options), n) | twins) for n in range(6, 10)]
    items += [WhyItem(**tagged(why(n, trace=steps, transcript="Leave me alone."), n)) for n in range(4)]
    items += [WhenItem(**tagged(when(n, n < 4, reference="Of course."), n)) for n in range(7)]
    for n, kind in enumerate(["interruption"] * 7 + ["backchannel", "aside", "noise", "none"] * 2):
        items.append(
            OverlapItem(**tagged(overlap(n, kind, event=None if kind == "none" else {"end_s": 1}), n))
        )
    return [item for item in items if item.axis in axes]


def made_up_reply(dice, item, order, entries_s):
    """Right, wrong and unreadable answers, of every speed and price."""
    steps = dice.sample([*(step["text"] for step in TRACE), 'He says "go away".', "Tax is due in May."], 2)
    levels = {field: dice.choice((0, 25, 75, 100)) for field in ("score", "relevance", "social_fit")}
    letters = "ABCD?" + 4 * getattr(item, "answer", "")
    texts = {
        "who": letters,
        "when": "AABBB?",
        "how": ["Of course.", "Maybe later.", "Not now.", ""],
        "live": ["Now, of course." if getattr(item, "reply_has", ()) else "Of course.", "Not now."],
        "why": [json.dumps({"answer": letter, "steps": steps}) for letter in letters],
        "judge": [json.dumps(levels | {"tags": [["visual"], ["verbal", "vocal"]]})],
    }
    text, latency_s, usage = (
        dice.choice(texts[order.task]),
        dice.lognormvariate(0, 1),
        Usage(cost_usd=dice.random()),
    )
    if item.axis == "overlap":
        agent = dice.choice(
            [[(2, 2.5)], [(2, 9)], [(2, 3.2)], [(2, 3.5)], [(2, 3.8), (5, 9)], [(2, 4.4), (6, 9)]]
        )
        timeline = Timeline(caller=((0, 1), (3, 4)), agent=agent, duration_s=9)
        return record(timeline, (0, 1), (3, 4), usage=usage)
    if order.task == "live":
        entry_s = dice.choice(entries_s)
        timeline = Timeline(
            caller=((0, 5),), agent=[(entry_s, entry_s + 1)] if entry_s else (), duration_s=14
        )
        found = record(timeline, (0, order.clips[0].end_s), said=text, usage=usage)
        heard_out = found.steps[0].replace(end_s=14, sentences=(Sentence(entry_s or 0, text),))
        return found.replace(steps=(heard_out,)) if item.reply_has else found
    return Reply(text=text, latency_s=latency_s, usage=usage)


class Replay:
    """A run of made-up replies, scored by the real axes, in which chosen calls can be made to fail."""

    def __init__(self, plan, seed):
        axes, parts, settings = PLANS[plan]
        self.items, self.seed, self.calls = items_for(axes), seed, {}
        if "answered" in plan:
            self.items = [item.replace(reply_has=("now",) * item.should_speak) for item in self.items]
        self.entries_s = (5.2, 6, 8) if "answered" in plan else (None, 1, 4.8, 5, 5.2, 8, 12)
        sizes = {"suite_size": len(self.items), "item_count": len(self.items)}
        self.manifest = Manifest(
            **{"model": "vllm:qwen", "name": "qwen", "suite": "made-up", "suite_digest": "0"} | sizes,
            settings=Settings(stride_s=3, **settings),
            axes=axes,
            parts=parts,
            calls=calls_for(self.items, self.items, axes, Settings(**settings), True),
        )

    def run(self, folder, failing=(), finish="failed"):
        async def fetch(order):
            item = next(each for each in self.items if each.id == order.item)
            about = order.prompt if order.task == "judge" else order.needs().longest_s
            call = (item.id, order.model, order.task, about)
            self.calls[call] = None
            if call in failing:
                return order.response_type(finish="failed", error="Down.") if finish == "failed" else None
            return made_up_reply(random.Random(f"{self.seed}{call}"), item, order, self.entries_s)

        with writing(Path(folder)) as store:
            store.set_contents(self.manifest, self.items, {})
            store.forget("")
            asyncio.run(
                write_scores(
                    self.items,
                    RunContext(self.manifest, store, made_up_sources(self.items), fetch),
                    Path(folder),
                )
            )
        return open_run(folder)


def scores_of(results):
    """By metric and place. A judge's own mean is held to the rule of the score that it feeds."""
    scores = {(name, "whole"): found.value for name, found in results.metrics.items()}
    scores |= {("how.q_gold", judge): found.value for judge, found in results.panel.means.items()}
    for values in results.slices.values():
        scores |= {
            (name, value): each.value for value, found in values.items() for name, each in found.items()
        }
    return scores


def assert_no_better(before, after):
    known = scores_of(before)
    for (name, place), value in scores_of(after).items():
        metric, was = METRICS[name], known.get((name, place))
        if value is not None and was is None:
            assert (metric.better, value) == ("higher", metric.bounds[0]), (name, place)
        elif value is not None:
            gain = {"higher": value - was, "lower": was - value, None: abs(value - was)}[metric.better]
            assert gain < 1e-9, (name, place, was, value)


def assert_ranges_hold(before, after):
    for name, reason in after.unknown.items():
        if found := re.search(r"(?:between|at least) (\S+)(?: and (\S+))?", reason):
            value = round(before[name].value, METRICS[name].decimals)
            assert float(found[1]) <= value <= float(found[2] or "inf"), (name, reason)


def rules_just_missed(results):
    known = (
        (METRICS[name], found.value) for name, found in results.metrics.items() if found.value is not None
    )
    return [
        f"{metric.name} > {value + 1e-6:f}"
        if metric.better == "higher"
        else f"{metric.name} < {value - 1e-6:f}"
        for metric, value in known
    ]


def assert_passes_nothing_new(before, after):
    failed = {each.name for each in before.conditions if not each.passed}
    assert failed
    assert not after.passed
    assert not failed & {each.name for each in after.conditions if each.passed}


@pytest.mark.parametrize("seed", [0])
@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.slow
def test_a_failure_never_improves_a_metric_or_passes_a_gate(seed):
    dice, moved = random.Random(seed), set()
    for plan in PLANS:
        replay = Replay(plan, seed)
        whole, rival = replay.run(f"{plan}/whole"), Replay(plan, seed + 1).run(f"{plan}/rival")
        assert whole.results.complete
        calls, rules = list(replay.calls), rules_just_missed(whole.results)
        for call in calls:
            broken = replay.run(f"{plan}/broken", [call]).results
            assert_no_better(whole.results, broken)
            assert_ranges_hold(whole.results, broken)
            assert all(
                best == broken.baselines.get(name, best) for name, best in whole.results.baselines.items()
            )
            moved |= {
                name for name, found in whole.results.metrics.items() if found.value != broken[name].value
            }
        for profile, finish in zip(PROFILES, ("failed", "pending") * 2, strict=True):
            broken = replay.run(f"{plan}/broken", dice.sample(calls, dice.randint(1, len(calls))), finish)
            assert_no_better(whole.results, broken.results)
            assert_passes_nothing_new(
                *(gate(run, rules, profile=profile, against=rival) for run in (whole, broken))
            )
            strict = rules_just_missed(rival.results)
            assert_passes_nothing_new(*(gate(rival, strict, against=run) for run in (whole, broken)))
            assert not gate(rival, against=broken)
            assert not gate(broken, against=rival)
    # An emotion score needs several items at once, and tests/axes/emotion holds it to the same rule.
    expected = {name for name in METRICS if not name.startswith("emotion.")}
    assert moved == expected, "Add to the items or the replies until a failure bears on every metric."
