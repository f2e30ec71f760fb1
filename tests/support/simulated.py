"""Run folders written straight from made-up outcomes: any size in seconds, with no media and no model."""

import random
from pathlib import Path

from socialcue.axes import OUTCOME_TYPES
from socialcue.axes.when.entry import classify
from socialcue.axes.when.records import WhenItem
from socialcue.axes.who.records import WhoItem
from socialcue.axes.why.records import WhyItem
from socialcue.core.items import Step
from socialcue.core.outcomes import Exchange, Look, Match, Verdict
from socialcue.core.responses import Usage
from socialcue.core.settings import Settings
from socialcue.core.timeline import Cut
from socialcue.runs.opening import open_run
from socialcue.runs.scoring import Summary
from socialcue.runs.upgrade import writing
from socialcue.store.folder import ITEMS_FILE, RESULTS_FILE
from socialcue.store.manifest import Manifest

JUDGES = ("openai:judge-a", "gemini:judge-b")
_SENTENCE = "we could meet later about the budget she said it was fine and then nobody spoke for a while"
_DOMAINS = ("daily life", "entertainment", "professional", "narrative")
_TAGS = ("visual", "vocal", "verbal", "external")


def write_run(folder, items, outcomes, model="vllm:model", origin=None, **settings):
    parts = tuple(dict.fromkeys(part for outcome in outcomes for part in outcome.parts))
    asked = {item.axis for item in items} | set(parts)
    manifest = Manifest(
        model=model,
        name=model.removeprefix("vllm:"),
        suite="simulated",
        suite_digest="0",
        suite_origin=origin or {},
        suite_size=len(items),
        item_count=len(items),
        settings=Settings(**{"judges": JUDGES} | settings),
        axes=tuple(axis for axis in ("who", "when", "how", "why") if axis in asked),
        parts=parts,
        sent=("sound and picture",),
    )
    folder, summary = Path(folder), Summary(manifest)
    with writing(folder) as store:
        store.set_contents(manifest, items, {})
    for outcome in outcomes:
        summary.add(outcome, ())
    (folder / ITEMS_FILE).write_text("".join(f"{each.to_row()}\n" for each in outcomes), encoding="utf-8")
    (folder / RESULTS_FILE).write_text(summary.results().model_dump_json(), encoding="utf-8")
    return open_run(folder)


def outcome_of(item, **fields):
    shared = item.model_dump(include={"id", "axis", "tags", "twin"})
    return OUTCOME_TYPES[item.axis](recording=item.recording or item.id, **shared | fields)


def made_up_items(who=40, when=40, why=10):
    """Texts are as long as SocialOmni's, and no two items share one."""
    dice, items = random.Random(0), []
    for number, axis in enumerate(["who"] * who + ["when"] * when + ["why"] * why):
        shared = {"id": f"{axis}-{number}", "axis": axis, "media": f"/calls/talk{number}.mp4"}
        tags, question = {"domain": dice.choice(_DOMAINS)}, _text(dice, 14)
        choices = {"question": question, "options": [_text(dice, 18) for _ in "ABCD"]}
        choices["answer"] = dice.choice("ABCD")
        if axis == "who":
            tags["consistency"] = "inconsistent" if number % 4 == 0 else "consistent"
            items.append(WhoItem(**shared, **choices, tags=tags))
        elif axis == "why":
            items.append(WhyItem(**shared, **choices, tags=tags, trace=_steps(dice, 4)))
        else:
            said = {"target": _text(dice, 5), "reference": _text(dice, 15), "context": _text(dice, 80)}
            items.append(WhenItem(**shared, **said, tags=tags, at_s=12, should_speak=number % 3 > 0))
    return items


def made_up_run(folder, items, model="vllm:model", reply_words=12, **details):
    """A model whose skill on each axis is drawn from its name and settings."""
    dice = random.Random(f"{model}{details}")
    skill = {name: dice.uniform(0.25, 0.85) for name in ("who", "when", "how", "fit", "why")}
    lateness_s, latency_s = dice.uniform(-2, 3), dice.uniform(0.5, 4)
    judges = Settings(judges=details.get("judges", JUDGES)).panel

    def reply(part):
        return Exchange(
            part=part,
            text=_text(dice, reply_words),
            cut=Cut(end_s=12),
            latency_s=latency_s * dice.lognormvariate(0, 0.4),
            usage=Usage(cost_usd=latency_s / 1000),
        )

    def outcome(item):
        if item.axis == "when":
            fields = _timed(item, dice, skill["when"], lateness_s)
            fields |= _judged(dice, skill["how"], skill["fit"], judges) if item.should_speak else {}
            parts = ("sweep", "when", "how") if item.should_speak else ("when",)
        else:
            fields, parts = _chosen(item, dice, skill[item.axis]), (item.axis,)
        asked = "\n".join([item.question, *item.options]) if item.axis != "when" else item.target
        return outcome_of(
            item,
            **fields,
            parts=dict.fromkeys((*parts, *["judges"] * ("how" in parts)), "answered"),
            prompts={part: f"Watch the clip, and answer the {part} question.\n{asked}" for part in parts},
            replies=[reply(part) for part in parts],
        )

    return write_run(folder, items, [outcome(item) for item in items], model, **details)


def _text(dice, words):
    return " ".join(dice.choices(_SENTENCE.split(), k=words)).capitalize() + "."


def _steps(dice, count):
    return [Step(text=_text(dice, 12), tags=[dice.choice(_TAGS)]) for _ in range(count)]


def _chosen(item, dice, skill):
    is_right = dice.random() < skill * (0.6 if item.tags.get("consistency") == "inconsistent" else 1)
    wrong = [letter for letter in "ABCD" if letter != item.answer]
    choice = item.answer if is_right else dice.choices(wrong, (1, 4, 1))[0]
    fields = {"gold": item.answer, "choice": choice, "option_count": 4}
    if item.axis == "who":
        return fields | {"right_speaker": (item.answer, wrong[0]), "right_words": (item.answer, wrong[1])}
    matches = [Match(step=dice.randrange(4), cosine=dice.random()) for _ in range(3)]
    return fields | {"steps": _steps(dice, 3), "alignment": matches}


def _timed(item, dice, skill, lateness_s):
    gold, other = ("yes", "no") if item.should_speak else ("no", "yes")
    fields = {"gold": gold, "choice": gold if dice.random() < 0.3 + 0.7 * skill else other}
    if not item.should_speak:
        return fields
    last = min(max(round(dice.gauss(lateness_s, 3)), -10), 9)
    offset_s = last if last < 9 else None
    looks = [Look(offset_s=at, choice="yes" if at == last else "no") for at in range(-10, min(last, 8) + 1)]
    fields["early_looks"] = sum(look.offset_s < -1 for look in looks)
    entry = classify(offset_s, Settings(), -1)
    return fields | {"offset_s": offset_s, "entry": entry, "hit": offset_s == 0, "looks": looks}


def _judged(dice, skill, fit, judges):
    def rated(middle):
        return 25 * min(max(round(dice.gauss(4 * middle, 0.8)), 0), 4)

    quality = dice.gauss(skill, 0.2)
    verdicts = [Verdict(judge=judge, score=rated(quality), reason=_text(dice, 30)) for judge in judges]
    score = sum(verdict.score for verdict in verdicts) / len(verdicts)
    scores = {"score": score, "relevance": rated(skill), "social_fit": rated(fit)}
    return {"has_reference": True, "replied": True, "verdicts": verdicts, **scores}
