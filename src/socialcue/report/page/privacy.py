"""Runs as a private report sees them. Of what users wrote, only the names of models and judges are left.

The rest is replaced here, before any section reads it, so that a new section cannot give it away.
Items are the exception: their texts are shown only by the failures and the why section, which ask.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count, product
from string import ascii_uppercase
from typing import Any

from socialcue.axes import AXES
from socialcue.core.outcomes import Outcome
from socialcue.core.results import Results
from socialcue.core.settings import IMPORTED
from socialcue.report.page.axes import section_of
from socialcue.report.runs import NamedRun, open_runs
from socialcue.runs.opening import Run, RunRecord
from socialcue.runs.raters import is_person
from socialcue.runs.scoring.caveats import Caveats
from socialcue.stats.tallies import Tallies
from socialcue.store.manifest import Manifest

_URL = re.compile(r"@?\b[a-z]+://\S*", re.IGNORECASE)
_FOLDERS = re.compile(r"^((?:[\w-]{2,}:)?).*[/\\](?=.)")
_TYPED_FOLDERS = re.compile(
    r"(?:(?<![^\s(=:])(?:[~.]*|[A-Z]:)[/\\]\S|[^\s/\\]+[/\\]\S+?(?=[/\\])).*[/\\]", re.I
)
"""A path starts at a root, or has a word with two separators."""
_SETTING = re.compile(r"-?\d{1,4}(\.\d{1,3})?|True|False")
"""A longer number may be a phone's or an account's."""
_QUOTED = re.compile("“.*”", re.DOTALL)
_LEFT_OUT = "left out of a private report"


def plain_name(model: str) -> str:
    """Strip the URL and the folders from a model's or a judge's name."""
    return _FOLDERS.sub(r"\1", _URL.sub("", model))


def _plain_note(note: str) -> str:
    """Strip URLs and folders from one of socialcue's own notes, which can name the model."""
    return " ".join(map(plain_name, note.split()))


def _plain_given_name(name: str) -> str:
    """Strip URLs and folders from a name that a person typed, in which "w/o" or "A/B" is no path."""
    return _TYPED_FOLDERS.sub("", _URL.sub("", name))


def _letters() -> Iterator[str]:
    return ("".join(each) for size in count(1) for each in product(ascii_uppercase, repeat=size))


class Aliases:
    """Letters in place of users' words, the same in every run."""

    def __init__(self, runs: Sequence[NamedRun]) -> None:
        self._given: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
        self._own = {tag: values for axis in AXES for tag, values in section_of(axis).own_tags.items()}
        # A variant that the user calls A must not come out as "value B".
        values = [value for run in runs for values in run.results.slices.values() for value in values]
        values += [run.record.manifest.varied[1] for run in runs if run.record.manifest.varied]
        taken = {value.upper() for value in values}
        self._unused: dict[tuple[str, str], Iterator[str]] = defaultdict(
            lambda: (each for each in _letters() if each not in taken)
        )

    def of(self, kind: str, text: str, within: str = "") -> str:
        given = self._given[kind, within]
        if text not in given:
            given[text] = f"{kind} {next(self._unused[kind, within])}"
        return given[text]

    def key(self) -> Iterator[tuple[str, str]]:
        """List each alias with the words that it stands for."""
        for (_, within), given in self._given.items():
            yield from ((f"{within}: {alias}" if within else alias, text) for text, alias in given.items())

    def tag(self, name: str) -> str:
        return name if name in self._own else self.of("tag", name)

    def value(self, tag: str, text: str) -> str:
        return text if text in self._own.get(tag, ()) else self.of("value", text, self.tag(tag))

    def setting(self, name: str, value: object) -> tuple[str, Any]:
        alias = self.of("setting", name)
        return alias, value if _SETTING.fullmatch(str(value)) else self.of("value", str(value), alias)

    def settings(self, params: Mapping[str, object]) -> dict[str, Any]:
        return dict(self.setting(*each) for each in params.items())


@dataclass(frozen=True, eq=False)
class PrivateRun(NamedRun):
    manifest: Manifest
    rows: Sequence[Outcome]

    @cached_property
    def record(self) -> RunRecord:
        record = RunRecord(self)
        record.manifest = self.manifest
        return record

    def outcomes(self) -> Iterator[Outcome]:
        return iter(self.rows)


def private_runs(runs: Sequence[NamedRun]) -> tuple[list[NamedRun], list[dict[str, object]]]:
    """Hide users' words in some runs. Return them, with the rows of a key to the aliases for their owner."""
    aliases = Aliases(runs)
    manifests = [_manifest(run, aliases) for run in runs]
    rows = [[_outcome(each, aliases) for each in run.outcomes()] for run in runs]
    bare = [
        Run(run.folder, _results(run.results, manifest, outcomes, aliases))
        for run, manifest, outcomes in zip(runs, manifests, rows, strict=True)
    ]
    private: list[NamedRun] = []
    for number, (run, named, manifest, outcomes) in enumerate(
        zip(runs, open_runs(bare), manifests, rows, strict=True), 1
    ):
        # Runs that nothing else tells apart are named after their folders.
        name = named.name.replace(f"[{run.folder.name}]", f"#{number}")
        results = named.results.replace(name=name) if name != named.name else named.results
        private.append(PrivateRun(run.folder, results, name, run.is_baseline, manifest, outcomes))
    key = [("", *each) for each in aliases.key()]
    for run, hidden in zip(runs, private, strict=True):
        key.append((hidden.name, hidden.name, str(run.folder)))
        items = {} if run.is_observed else run.positions
        key += [(hidden.name, f"item {position}", name) for name, position in items.items()]
    return private, [dict(zip(("model", "alias", "original"), row, strict=True)) for row in key]


def _manifest(run: NamedRun, aliases: Aliases) -> Manifest:
    manifest, settings = run.record.manifest, run.record.manifest.settings
    model, name = plain_name(manifest.model), plain_name(manifest.name)
    if manifest.name not in manifest.model or (manifest.imported and " " in manifest.name):
        name = _plain_given_name(manifest.name)
        model = f"{IMPORTED}{name}" if manifest.imported else model
    if is_person(run):
        name = aliases.of("person", manifest.name)
        model = ":".join([*manifest.model.split(":")[:2], name])
    elif run.is_observed:
        name = aliases.of("run", str(run.folder))
    varied = manifest.varied and aliases.setting(*manifest.varied)
    return manifest.replace(
        model=model,
        name=name,
        varied=varied,
        suite=aliases.of("suite", manifest.suite),
        suite_notes={
            subject: f"The suite's note is {_LEFT_OUT}."
            for subject in manifest.suite_notes
            if subject in ("all", *AXES)
        },
        notes=tuple(map(_plain_note, manifest.notes)),
        warnings=tuple(map(_plain_note, manifest.warnings)),
        unreadable=tuple(aliases.of("file", each) for each in manifest.unreadable),
        settings=settings.replace(
            params=aliases.settings(settings.params),
            judge_params=aliases.settings(settings.judge_params),
            judges=tuple(map(plain_name, settings.judges)),
            tagger=settings.tagger and plain_name(settings.tagger),
        ),
    )


def _outcome(outcome: Outcome, aliases: Aliases) -> Outcome:
    """Hide an outcome's names and tags, and its errors and judges' reasons, which can quote dialogue."""
    played = outcome.played
    replies = (
        reply.replace(error=reply.error and _LEFT_OUT, served_by=reply.served_by and "another model")
        for reply in outcome.replies
    )
    return outcome.replace(
        recording=aliases.of("call", outcome.recording),
        tags={aliases.tag(tag): aliases.value(tag, value) for tag, value in outcome.tags.items()},
        replies=tuple(replies),
        played=played
        and played.replace(no_answer=played.no_answer and _QUOTED.sub("something", played.no_answer)),
        verdicts=tuple(each.replace(judge=plain_name(each.judge), reason="") for each in outcome.verdicts),
    )


def _results(results: Results, manifest: Manifest, outcomes: Sequence[Outcome], aliases: Aliases) -> Results:
    caveats, panel = Caveats(manifest), results.panel
    for outcome in outcomes:
        if outcome.status != "unavailable":
            caveats.add(outcome)
    notes = caveats.written(results.counts, Tallies(()))
    return results.replace(
        **manifest.shown_fields(),
        notes=notes,
        panel=panel.replace(
            means={plain_name(judge): found for judge, found in panel.means.items()},
            agreement=tuple(
                each.replace(judges=tuple(map(plain_name, each.judges))) for each in panel.agreement
            ),
        ),
        slices={
            aliases.tag(tag): {aliases.value(tag, value): scores for value, scores in values.items()}
            for tag, values in results.slices.items()
        },
    )
