"""Find out whether a route really hears and sees, with clips that differ in one spoken word or one colour."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from socialcue.core.errors import InputError, ProbeError, StoppedError
from socialcue.core.outcomes import Outcome
from socialcue.core.settings import Execution, Settings
from socialcue.models.base import Model, Needs
from socialcue.runs.exam import Exam, Session
from socialcue.runs.lines import Lines, open_lines
from socialcue.runs.manifest import Manifest
from socialcue.store import Store
from socialcue.suites import BUNDLED, load_suite
from socialcue.suites.media import survey

LONG_CLIP_S = 45.0
_USUAL_CUT_S = 30.0
"""Where audio encoders built on Whisper stop listening, unless told otherwise."""

_ABILITIES = {
    "hears": "hear{}",
    "sees": "see{}",
    "hears_end": f"hear{{}} the end of a {LONG_CLIP_S:.0f} s clip",
}


@dataclass(frozen=True)
class Check:
    """Four four-way questions. All must be right, which guessing manages once in 256 times."""

    name: str
    right: int
    asked: int
    replies: tuple[str, ...]

    @property
    def passed(self) -> bool:
        return self.right == self.asked > 0

    @property
    def finding(self) -> str:
        ability, score = _ABILITIES[self.name], f"{self.right} of {self.asked} right"
        if self.passed:
            return f"{ability.format('s')}: {score}."
        if not self.asked:
            return f"does not {ability.format('')}: {self.replies[0]}"
        return f"does not {ability.format('')}: {score}. One wrong reply was {self.replies[0][:80]!r}."


@dataclass(frozen=True)
class Probe:
    model: str
    checks: tuple[Check, ...]
    usual_fix: str | None

    @property
    def passed(self) -> bool:
        return all(check.passed for check in self.checks)

    def require(self) -> None:
        if failed := [check for check in self.checks if not check.passed]:
            findings = " ".join(f"It {check.finding}" for check in failed)
            fix = f" {self.usual_fix}" if self.usual_fix else ""
            raise ProbeError(
                f"{self.model} failed the probe, so no item was sent. {findings}{fix} "
                "--no-probe runs it anyway."
            )


def checks_for(needs: Sequence[Needs], settings: Settings, model: Model[Any]) -> list[str]:
    """Only what these clips rely on is tested."""
    heard_s = max((kind.longest_s for kind in needs if kind.sound), default=0)
    sees = any(kind.picture for kind in needs) and settings.input != "masked"
    names = ["hears"] * (heard_s > 0) + ["sees"] * sees
    if heard_s > _USUAL_CUT_S:
        try:
            model.check(replace(needs[0], longest_s=LONG_CLIP_S))
            names.append("hears_end")
        except InputError:
            pass  # The route states a shorter limit, and refuses what is over it.
    return names


async def probe_on(
    lines: Lines, model: Model[Any], names: Sequence[str], needs: Needs, settings: Settings
) -> Probe:
    """The clips go in the run's own form and quality, but with no transcript or prompt of the user's."""
    streams = (
        settings.input
        if settings.input != "av" or needs.sound == needs.picture
        else "audio"
        if needs.sound
        else "video"
    )
    plain = Settings(
        input=streams,
        quality=settings.quality,
        fps=settings.fps,
        max_side=settings.max_side,
        params=settings.params,
    )
    suite = load_suite(BUNDLED / "probe")
    items = [item for item in suite.items if item.tags["probe"] in names]
    manifest = Manifest(
        model=str(model.spec),
        name=model.spec.label,
        suite=suite.name,
        suite_digest=suite.digest(),
        suite_size=len(items),
        item_count=len(items),
        settings=plain,
        axes=("who",),
        parts=("who",),
    )
    # A failed probe must be asked again once the server is mended, so its replies are not kept.
    with Store.scratch() as store:
        session = Session(manifest, store, survey(suite, items)[0], lines.fetch)
        outcomes = await asyncio.gather(*(Exam(item, session).outcome() for item in items))
    if lines.brake.cause:
        raise lines.brake.cause
    if errors := [reply.error for outcome in outcomes for reply in outcome.replies if not reply.arrived]:
        raise StoppedError(f"The probe of {model.spec} could not be completed: {errors[0]}")
    checks = (
        _check(name, [outcome for outcome in outcomes if outcome.tags["probe"] == name]) for name in names
    )
    return Probe(str(model.spec), tuple(checks), model.usual_fix)


async def probe_model(model: Model[Any], settings: Settings, execution: Execution) -> Probe:
    if settings.input == "none":
        raise InputError("With --input none there is nothing to hear or see. Use av, audio, video or masked.")
    if not model.answers:
        raise InputError(
            f"{model.spec.label} only takes live streams, and cannot be asked the probe's questions."
        )
    sound, picture = settings.input != "video", settings.input != "audio"
    needs = Needs(sound, picture, 3.0, settings.fps if picture else None, settings.params)
    needs, refusals = _what_it_takes(model, needs)
    names = checks_for([replace(needs, longest_s=LONG_CLIP_S)], settings, model)
    async with open_lines(model, {}, execution) as lines:
        found = await probe_on(lines, model, names, needs, settings)
    return replace(found, checks=(*refusals, *found.checks))


def _what_it_takes(model: Model[Any], needs: Needs) -> tuple[Needs, list[Check]]:
    """A route that takes only one of two streams is asked about that one, and fails on the other."""
    try:
        model.check(needs)
    except InputError as refusal:
        for lost, kept in (("hears", replace(needs, sound=False)), ("sees", replace(needs, picture=False))):
            with suppress(InputError):
                if needs.sound and needs.picture:
                    model.check(kept)
                    return kept, [Check(lost, 0, 0, (str(refusal),))]
        raise
    return needs, []


def _check(name: str, outcomes: Sequence[Outcome]) -> Check:
    wrong = [outcome for outcome in outcomes if outcome.choice != outcome.gold]
    replies = tuple(
        reply.text or f"({reply.finish}, with no text)" for outcome in wrong for reply in outcome.replies
    )
    return Check(name, len(outcomes) - len(wrong), len(outcomes), replies)
