"""Make a run from answers that were produced elsewhere. It needs no media, and calls nothing."""

import asyncio
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from socialcue.axes import AXES
from socialcue.core.blocking import run_blocking
from socialcue.core.console import log, progress
from socialcue.core.errors import InputError, listing
from socialcue.core.items import Item
from socialcue.core.paths import typed_path
from socialcue.core.questions import JUDGE, Reply
from socialcue.core.settings import IMPORTED, Settings
from socialcue.runs import raters
from socialcue.runs.evaluating import ItemRunner, RunContext
from socialcue.runs.jobs import Job
from socialcue.runs.opening import Run
from socialcue.runs.scoring import write_scores
from socialcue.runs.selection import axes_of, manifest_of, select
from socialcue.runs.upgrade import reading, writing
from socialcue.store.folder import check_owner, folders_inside, is_run
from socialcue.store.manifest import Manifest
from socialcue.suites import read_suite
from socialcue.suites.answers import AnswerSet, ItemAnswers, read_answers, read_rows
from socialcue.suites.socialomni import paper_protocol, records
from socialcue.suites.socialomni.results import read_released, read_results
from socialcue.suites.suite import Suite

_TOGETHER = 500
"""The traces of items that wait together are embedded in one batch."""

Files = str | Path | Sequence[str | Path]


@dataclass(frozen=True)
class _Import:
    """One model's answers, checked against the suite and ready to be written."""

    manifest: Manifest
    items: Sequence[Item]
    rows: Mapping[str, ItemAnswers]
    ratings: Mapping[str, float]


def import_answers(
    file: Files, suite: str | Path | Suite, out: str | Path, *, name: str | None = None
) -> Run:
    """Score one model's replies: a table, the rating page's file, or SocialOmni's files or their folder.

    Of files that hold several models, `name` picks one.
    """
    checked = read_suite(suite).checked()
    imports = _read(file, checked, name)
    if len(imports) > 1:
        raise InputError(
            f"These answers are of several models: {', '.join(imports)}. "
            "Pick one with name=, or call import_models."
        )
    return _write_all(imports, checked, typed_path(out))[0]


def import_models(
    files: Files, suite: str | Path | Suite, out: str | Path, *, name: str | None = None
) -> list[Run]:
    """A run for each model in the files. If there are several, each gets a folder inside `out`."""
    checked = read_suite(suite).checked()
    return _write_all(_read(files, checked, name), checked, typed_path(out))


def _read(files: Files, suite: Suite, name: str | None) -> dict[str, list[AnswerSet]]:
    paths = [typed_path(each) for each in ([files] if isinstance(files, str | Path) else files)]
    models: dict[str, list[AnswerSet]] = defaultdict(list)
    paths = list(dict.fromkeys(file for path in paths for file in records.files_in(path)))
    theirs = list(filter(records.is_theirs, paths))
    for answers in records.read_records(theirs, suite):
        models[str(answers.model)].append(answers)
    for path in (path for path in paths if path not in theirs):
        for answers in _answer_sets(path, suite, is_alone=len(paths) == 1):
            models[answers.model or name or answers.rater or path.stem].append(answers)
    if not models:
        raise InputError("Name a file to import.")
    if name and len(models) == 1:
        return {name: [replace(each, shown_as=name) for each in models.popitem()[1]]}
    if name and name not in models:
        raise InputError(f"Of several models, --name picks one. These files hold: {', '.join(models)}.")
    return {model: sets for model, sets in models.items() if name in (None, "", model)}


def _answer_sets(path: Path, suite: Suite, is_alone: bool) -> list[AnswerSet]:
    if found := raters.read_saved(path, suite) or read_results(path):
        # Alone, a result file names its run, so that it finds the folder of its earlier import.
        return [replace(found, model=None) if is_alone else found]
    rows = read_rows(path)
    return read_released(path, rows, suite) or read_answers(path, rows)


def _prepared(sets: Sequence[AnswerSet], suite: Suite, model: str, folder: Path) -> _Import:
    name = next((each.shown_as for each in sets if each.shown_as), model)
    if all(each.rater for each in sets):
        sets = [raters.merged([*raters.imported_before(folder, name, suite), *sets])]
    answers, rows = sets[0], _joined(sets, suite, model)
    answered = [axis for axis in AXES if any(axis in each.axes for each in sets)]
    if lacking := next((each for each in sets if each.needs not in (None, *answered)), None):
        raise InputError(
            f"{lacking.source} cannot be scored without {model}'s answers on {lacking.needs}. "
            "Name the table that holds those too, in the same command."
        )
    judges = [IMPORTED + judge for each in sets for judge in each.judges]
    settings = Settings(timing="point", judges=judges)
    try:
        axes = axes_of(suite, answered) if rows or not answers.rater else ()
    except InputError as error:
        raise InputError(f"{answers.source} answers nothing that the suite asks. {error}") from None
    # Whoever answered an item had its media, whether or not this machine has.
    items = [
        item.replace(unavailable=None) if item.id in rows else item for item in select(suite, axes, settings)
    ]
    if answers.rater:
        items = [item.for_people() for item in items if item.id in rows]
    sent, protocol = ("not known: the answers were imported",), None
    if all(each.is_from_leaderboard for each in sets):
        # With the texts, a judge that is added later scores these replies as it does those of a --paper run.
        sent, protocol = ("what SocialOmni's authors sent",), paper_protocol(suite)
        items = list(map(protocol.applied_to, items))
    manifest = manifest_of(
        suite,
        items,
        settings,
        axes,
        model=IMPORTED + model,
        name=name,
        imported=True,
        sent=sent,
        protocol=protocol,
    )
    if answers.rater:
        manifest = raters.as_person(manifest, answers)
    return _Import(manifest, items, rows, answers.ratings)


def _joined(sets: Sequence[AnswerSet], suite: Suite, model: str) -> dict[str, ItemAnswers]:
    rows: dict[str, ItemAnswers] = {}
    for answers in sets:
        for name, row in _by_id(answers, suite).items():
            known = rows.get(name, ItemAnswers(name, {}))
            if twice := known.replies.keys() & row.replies.keys():
                raise InputError(
                    f"{answers.source}, {row.place}: another file holds {model}'s {min(twice)} reply to "
                    f"{name} too. Leave one out, or import it by itself."
                )
            rows[name] = ItemAnswers(name, {**known.replies, **row.replies}, {**known.scores, **row.scores})
    return rows


def _write_all(imports: Mapping[str, Sequence[AnswerSet]], suite: Suite, out: Path) -> list[Run]:
    """Write each run. A model's earlier import is replaced, a person's added to, any other refused."""
    if len(imports) > 1 and (is_run(out) or out.is_file()):
        raise InputError(
            f"{out} cannot hold a run for each of {len(imports)} models. Give a new folder as --out."
        )
    folders = folders_inside(out, [(model, model) for model in imports]) if len(imports) > 1 else [out]
    placed = [
        (_prepared(sets, suite, model, folder), folder)
        for (model, sets), folder in zip(imports.items(), folders, strict=True)
    ]
    for each, folder in placed:
        with reading(folder) as store:
            check_owner(store, folder, each.manifest.model)
    runs = []
    with progress("Importing", len(placed)) as advance:
        for each, folder in placed:
            runs.append(run_blocking(_write(each, folder)))
            advance()
    return runs


def _by_id(answers: AnswerSet, suite: Suite) -> dict[str, ItemAnswers]:
    known = {item.id for item in suite.items}
    left_out = set(suite.origin.get("left_out", "").split(",")) - {""}
    places = defaultdict(list)
    for row in answers.rows:
        places[row.id].append(row.place)
    problems = []
    for name, where in places.items():
        if name not in known and name not in left_out:
            problems.append(
                f"{where[0]}: " + (f"the suite has no item {name!r}." if name else "the id is empty.")
            )
        elif len(where) > 1:
            problems.append(f"the id {name!r} is repeated ({', '.join(where[:5])}). Keep one row for it.")
    if problems:
        raise InputError(listing(f"The ids of {answers.source} do not fit the suite {suite.name}:", problems))
    if skipped := [row.id for row in answers.rows if row.id not in known]:
        log.warning("The paper leaves these items out, and --all-items takes them: %s", ", ".join(skipped))
    return {row.id: row for row in answers.rows}


async def _write(answers: _Import, out: Path) -> Run:
    manifest, items, rows = answers.manifest, answers.items, answers.rows

    async def from_rows(job: Job) -> Reply | None:
        if (row := rows.get(job.item)) is None:
            return None
        if job.task != JUDGE:
            return row.replies.get(job.task)
        score = row.scores.get(job.model.removeprefix(IMPORTED))
        return None if score is None else Reply(text=repr(score))

    with writing(out) as store:
        check_owner(store, out, manifest.model)
        # Verdicts that were paid for since the last import stay, and are found again by their text.
        with store.atomically():
            store.forget(IMPORTED)
            store.set_contents(manifest, items, {})
            store.set_fact(raters.RATINGS_FACT, answers.ratings)
            filling = RunContext(manifest, store, {}, from_rows)
            for first in range(0, len(items), _TOGETHER):
                await asyncio.gather(
                    *(ItemRunner(item, filling).outcome() for item in items[first : first + _TOGETHER])
                )
        results, _ = await write_scores(items, RunContext(manifest, store, {}), out)
    return Run(out, results)
