"""Test whether a route hears, sees, and lines sound up with picture, on clips that differ in one thing."""

import asyncio
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from socialcue.core.console import log
from socialcue.core.errors import InputError, ProbeError, StoppedError
from socialcue.core.masking import masked
from socialcue.core.outcomes import Outcome
from socialcue.core.record import fingerprint
from socialcue.core.settings import Execution, Settings
from socialcue.models.base import Model
from socialcue.routes.base import Needs, Route
from socialcue.runs.evaluating import ItemRunner, RunContext
from socialcue.runs.scheduler.engine import Clients, open_clients
from socialcue.runs.selection import axes_of, manifest_of
from socialcue.store.manifest import Manifest
from socialcue.store.sqlite import Store
from socialcue.suites import BUNDLED, load_suite
from socialcue.suites.media import survey
from socialcue.suites.suite import Suite

QUESTIONS_IN_A_CHECK = 4
_LONG_CLIP_S = 45.0
_USUAL_CUT_S = 30.0
"""Where audio encoders built on Whisper stop listening, unless told otherwise."""

_PASSED_FACT = "probed"
_MISSED_FACT = "probe_warnings"


def _checks_for(needs: Sequence[Needs], settings: Settings, model: Model[Any]) -> dict[str, Needs]:
    """Pick the checks that these clips rely on, each with the fullest kind of clip that has its stream."""
    heard, seen = ([kind for kind in needs if getattr(kind, stream)] for stream in ("sound", "picture"))
    checks = {"hears": heard[0]} if heard else {}
    checks |= {"sees": seen[0]} if seen and settings.input != "masked" else {}
    checks |= {"syncs": seen[0]} if "sees" in checks and seen[0].sound else {}
    if any(kind.longest_s > _USUAL_CUT_S for kind in heard):
        # A route that states a shorter limit refuses what is over it.
        with suppress(InputError):
            model.check(replace(heard[0], longest_s=_LONG_CLIP_S))
            checks["hears_end"] = heard[0]
    return checks


def untested(model: Model[Any], needs: Sequence[Needs], settings: Settings, store: Store) -> dict[str, Needs]:
    """Pick the checks that these clips rely on and that the model has not yet passed in this folder."""
    passed = store.fact(_PASSED_FACT) or []
    checks = _checks_for(needs, settings, model)
    return {name: kind for name, kind in checks.items() if _mark_of(model, name, kind) not in passed}


def probe_warnings(model: Model[Any], needs: Sequence[Needs], settings: Settings, store: Store) -> list[str]:
    """List the warnings from this run's probe: the checks that the model missed, but that stop no run."""
    missed = store.fact(_MISSED_FACT) or {}
    marks = (_mark_of(model, name, kind) for name, kind in _checks_for(needs, settings, model).items())
    return [missed[mark] for mark in marks if mark in missed] if missed else []


def _mark_of(model: Model[Any], name: str, kind: Needs) -> str:
    """Name a check in the store. Parameters can switch a stream off, so they are part of the name."""
    return fingerprint([str(model.spec), name, kind.sound, kind.picture, masked(dict(kind.params))])


_ABILITIES = {
    "hears": "hear{}",
    "sees": "see{}",
    "hears_end": f"hear{{}} the end of a {_LONG_CLIP_S:.0f} s clip",
    "syncs": "line{} sound and picture up",
}


@dataclass(frozen=True)
class Check:
    """One sense, tested by four four-way questions. Guessing gets all of them right once in 256 times."""

    name: str
    right: int
    asked: int
    replies: tuple[str, ...]

    @property
    def passed(self) -> bool:
        return self.right == self.asked > 0

    @property
    def is_required(self) -> bool:
        """Whether a miss stops a run. The check of sync only warns, as no real model has calibrated it."""
        return self.name != "syncs"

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
    """What a probe found of one model."""

    model: str
    checks: tuple[Check, ...]
    usual_fix: str | None

    @property
    def passed(self) -> bool:
        return all(check.passed for check in self.checks if check.is_required)

    def require(self) -> None:
        if failed := [check for check in self.checks if check.is_required and not check.passed]:
            findings = " ".join(f"It {check.finding}" for check in failed)
            fix = f" {self.usual_fix}" if self.usual_fix else ""
            raise ProbeError(
                f"{self.model} failed the probe, so the run stops. {findings}{fix} --no-probe runs it anyway."
            )


async def probe_once(
    model: Model[Any], needs: Sequence[Needs], settings: Settings, store: Store, clients: Clients
) -> None:
    """Put the checks that the model has yet to pass, and store the result. Raise if it fails one."""
    if checks := untested(model, needs, settings, store):
        found = await _probe(clients, model, checks, settings)
        found.require()
        missed = {
            _mark_of(model, check.name, checks[check.name]): (
                f"In the probe, the model did not line sound and picture up ({check.right} of {check.asked} "
                "right). If the fault is the route's, its scores are too low."
            )
            for check in found.checks
            if not check.passed
        }
        for warning in missed.values():
            log.warning(warning)
        store.set_fact(_MISSED_FACT, (store.fact(_MISSED_FACT) or {}) | missed)
        marks = [_mark_of(model, name, kind) for name, kind in checks.items()]
        store.set_fact(_PASSED_FACT, [*(store.fact(_PASSED_FACT) or []), *marks])


async def _probe(
    clients: Clients, model: Model[Any], checks: Mapping[str, Needs], settings: Settings
) -> Probe:
    suite = load_suite(BUNDLED / "probe")
    sources = survey(suite, suite.items)[0]
    asked = [(item, checks[item.tags["probe"]]) for item in suite.items if item.tags["probe"] in checks]
    # A failed probe must be asked again once the server is mended, so its replies are not kept.
    with Store.scratch() as store:
        runners = (
            ItemRunner(
                item, RunContext(_manifest(suite, model, kind, settings), store, sources, clients.fetch)
            )
            for item, kind in asked
        )
        outcomes = await asyncio.gather(*(runner.outcome() for runner in runners))
    if clients.stop_signal.cause:
        raise clients.stop_signal.cause
    required = (outcome for outcome in outcomes if outcome.tags["probe"] != "syncs")
    if errors := [reply.error for outcome in required for reply in outcome.replies if not reply.arrived]:
        raise StoppedError(f"The probe of {model.spec} could not be completed: {errors[0]}")
    found = (_check(name, [each for each in outcomes if each.tags["probe"] == name]) for name in checks)
    return Probe(str(model.spec), tuple(found), model.usual_fix)


def _manifest(suite: Suite, model: Model[Any], kind: Needs, settings: Settings) -> Manifest:
    """Describe a run of the probe's clips, at the user's quality but without their transcripts or prompts."""
    streams = settings.input if kind.sound and kind.picture else "audio" if kind.sound else "video"
    plain = Settings(
        **settings.model_dump(include={"quality", "fps", "max_side", "source_fps", "params"}), input=streams
    )
    return manifest_of(
        suite, suite.items, plain, axes_of(suite, None), model=str(model.spec), name=model.spec.label
    )


async def probe_model(model: Route, settings: Settings, execution: Execution) -> Probe:
    if settings.input == "none":
        raise InputError("With --input none there is nothing to hear or see. Use av, audio, video or masked.")
    if not isinstance(model, Model):
        raise InputError(
            f"{model.spec.label} only takes live streams, and cannot be asked the probe's questions."
        )
    sound, picture = settings.input != "video", settings.input != "audio"
    needs = Needs(sound, picture, 3.0, settings.fps if picture else None, settings.params)
    needs, refusals = _what_it_takes(model, needs)
    checks = _checks_for([replace(needs, longest_s=_LONG_CLIP_S)], settings, model)
    await model.check_server(needs)
    async with open_clients(model, {}, execution) as clients:
        found = await _probe(clients, model, checks, settings)
    return replace(found, checks=(*refusals, *found.checks))


def _what_it_takes(model: Model[Any], needs: Needs) -> tuple[Needs, list[Check]]:
    """Drop a stream that the route refuses, and count that as a failed check."""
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
