"""Open a run folder of any release in today's format. No other module knows an older one.

A reader gets an upgraded copy of the three files, so that opening a run never changes it. A writer gets the
folder itself, upgraded in place.
"""

import json
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from socialcue.axes import METRICS
from socialcue.axes.when.entry import wait_s
from socialcue.axes.when.records import WhenItem
from socialcue.core.blocking import run_blocking
from socialcue.core.calls import CallRecord, PlannedCall, PlayedStep
from socialcue.core.console import log
from socialcue.core.errors import InputError, LagError
from socialcue.core.items import Item
from socialcue.core.masking import mask, masked, scrubbed, secrets_in
from socialcue.core.outcomes import JUDGES, Exchange
from socialcue.core.paths import replacing
from socialcue.core.record import fingerprint
from socialcue.core.responses import Response, Usage
from socialcue.core.results import RUN_FORMAT, WARNING
from socialcue.core.settings import SIMILARITY, Settings
from socialcue.core.timeline import Cut, Timeline
from socialcue.media.inspect import Source
from socialcue.models.base import Model
from socialcue.routes.base import Route
from socialcue.runs.evaluating import ItemRunner, RunContext
from socialcue.runs.jobs import PLAYING_RULES, CallJob, Job
from socialcue.runs.selection import calls_for
from socialcue.store.folder import ITEMS_FILE, RESULTS_FILE, locked
from socialcue.store.manifest import Manifest
from socialcue.store.sqlite import STORE_FILE, TABLES, Store

Json = dict[str, Any]

MISALIGNED = (
    "Some replies are from an earlier socialcue, whose requests made vLLM shorten the picture, so that it "
    "did not line up with the sound or with the times in a question. --fresh asks again."
)
ONE_TRACK = (
    "Some replies are from an earlier socialcue, which sent only one of their recording's sound tracks. "
    "--fresh asks again."
)
NOT_PAPER_RATE = (
    "This run was started by an earlier socialcue, whose --paper sent more frames than the authors did. "
    "--fresh asks again at their rate."
)
EARLIER_PAPER = (
    "This run keeps the --paper of an earlier socialcue, which is not the protocol of SocialOmni's "
    "leaderboard. --fresh asks again under that."
)
TIMED_ON_ARRIVAL = (
    "This live run is from an earlier socialcue, which sent both sides of a recording and took the first "
    "data for an entry, audible or not. --fresh calls again."
)
HUNG_UP_AT_ONCE = (
    "This live run is from an earlier socialcue, which hung up straight after a turn that was not for the "
    "agent, and so missed any answer to it. Run the same command again to make those calls."
)
_SAMPLE_FOR_THEMSELVES = ("analyze", "baseline", "local", "python")
_FIRST_FORMAT = "first_format"
"""The fact that says how old a store's oldest replies are."""
_NEW_TABLES = f"""
ALTER TABLE calls RENAME TO earlier_calls;
{TABLES}
INSERT INTO calls SELECT key, item, model, task,
    iif(json_valid(reply), json_remove(reply, '$.request_version'), reply), stored_at, 0 FROM earlier_calls;
DROP TABLE earlier_calls;
PRAGMA user_version = {RUN_FORMAT};
"""
_HAS_FORMAT_1_REPLY = """
SELECT 1 FROM calls WHERE task != 'judge' AND json_valid(reply)
AND json_extract(reply, '$.request_version') IS NULL AND json_extract(reply, '$.finish') IS NOT 'failed'
"""
_DIAGNOSTIC = "how.similarity"
_JUDGED = [metric.name for metric in METRICS.values() if metric.is_judged and metric.axis == "how"]
_UNMEASURED = {*_JUDGED, *(name for name in METRICS if name.startswith("why.") and name != "why.accuracy")}


def readable(folder: Path) -> Path:
    """Return a folder that holds this run's store, results and rows in today's format."""
    with Store.reading(folder) as store:
        if not 0 < store.format < RUN_FORMAT:
            return folder
    stamps = tuple((path.name, path.stat().st_mtime_ns) for path in sorted(folder.glob("*.*")))
    return Path(_upgraded_copy(folder.resolve(), stamps).name)


def reading(folder: Path) -> AbstractContextManager[Store]:
    """Open a run's store without changing anything in its folder."""
    return Store.reading(readable(folder))


@contextmanager
def writing(folder: Path) -> Iterator[Store]:
    """Lock a run folder, upgrade it if it is older, and open its store."""
    with locked(folder):
        if (copy := readable(folder)) != folder:
            for path in copy.glob("*.json*"):
                with replacing(folder / path.name) as scratch:
                    shutil.copyfile(path, scratch)
            # The store goes last, since its format says whether the upgrade is done.
            with Store.reading(copy) as upgraded, Store.writing(folder) as store:
                upgraded.db.backup(store.db)
        with Store.writing(folder) as store:
            yield store


async def refile(
    store: Store,
    manifest: Manifest,
    items: Sequence[Item],
    sources: Mapping[str, Source],
    routes: Iterable[Route],
) -> None:
    """Give today's keys to the older responses that a resumed run needs.

    The upgrade moved only those that the folder's last command had asked for.
    """
    if (first_format := store.fact(_FIRST_FORMAT)) is None or manifest.generation:
        return
    if first_format == 1 and not manifest.flaws and _has_several_tracks(manifest, sources):
        raise InputError(
            f"This run cannot be continued. {ONE_TRACK} To keep the old run too, give another --out."
        )
    await _refile(store, manifest, items, sources, [route.spec.unmasked for route in routes])


def earlier_paper_settings(resumed: Manifest, model: Model[Any], settings: Settings) -> Settings | None:
    """Complete `--paper` as it was when this run began, if that was before the leaderboard's protocol.

    It then meant whole who clips, only a temperature, socialcue's prompts, and frames for every route.
    """
    if resumed.settings.preset != "paper" or resumed.protocol:
        return None
    log.warning(EARLIER_PAPER)
    paper = model.paper_input() if settings.sends_source_frames and not resumed.flaws else None
    return paper.as_frames(settings) if paper else settings


@cache
def _upgraded_copy(folder: Path, _stamps: object) -> TemporaryDirectory[str]:
    """Upgrade a run into a folder that lasts as long as this process."""
    copy = TemporaryDirectory(prefix="socialcue-")
    with Store.reading(folder) as old, Store.writing(Path(copy.name)) as store:
        old.db.backup(store.db)
        try:
            manifest = _upgrade_store(store)
        except (ValueError, LookupError, TypeError) as error:
            raise InputError(
                f"{folder / STORE_FILE} is damaged, and cannot be upgraded: {error!s:.100}"
            ) from None
    for name, upgraded in ((RESULTS_FILE, _results), (ITEMS_FILE, _rows)):
        # A derived file that is missing or damaged is left out, and `score` writes it again.
        with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
            text = upgraded((folder / name).read_text(encoding="utf-8"), manifest)
            Path(copy.name, name).write_text(text, encoding="utf-8")
    return copy


# The store


def _upgrade_store(store: Store) -> Manifest | None:
    has_first_format = bool(store.db.execute(_HAS_FORMAT_1_REPLY).fetchone())
    store.db.executescript(_NEW_TABLES)
    if (stored := store.fact("manifest")) is None:
        return None
    trials, items = stored.pop("trials", None), list(store.items())
    stored.setdefault("left_out", stored.pop("left_out_why", ()))
    old = Manifest.model_validate(stored)
    sources = {} if old.imported or old.observed else store.sources()
    names = [name for name in (old.model, *old.settings.judges, old.settings.tagger) if name]
    secrets = secrets_in([names, old.settings.params, old.settings.judge_params])
    calls = () if old.observed else _calls(old, items, trials)
    flaws = tuple(_flaws(old, sources, has_first_format, bool(calls) and trials is None))
    has_hung_up = trials is not None and any(_follows_its_turn(call, items) for call in calls)
    manifest = old.replace(
        model=masked(old.model),
        settings=old.settings.replace(judges=masked(old.settings.judges), tagger=masked(old.settings.tagger)),
        varied=old.varied
        and (old.varied[0], mask(old.varied[1]) if old.varied[1] in secrets else old.varied[1]),
        revision=old.revision and f"source:{old.revision}",
        calls=calls,
        flaws=flaws,
        warnings=(*(each for each in old.warnings if each not in flaws), *[HUNG_UP_AT_ONCE] * has_hung_up),
    )
    if calls or secrets:
        run_blocking(_refile(store, manifest, items, sources, names))
    if secrets:
        store.db.create_function("scrubbed", 1, lambda text: scrubbed(text, secrets))
        store.db.executemany(
            "UPDATE calls SET model = ? WHERE model = ?", [(masked(name), name) for name in names]
        )
        # A reply's own text stays, since verdicts are found by it.
        store.db.execute(
            "UPDATE calls SET reply = json_set(reply, '$.error', scrubbed(json_extract(reply, '$.error'))) "
            "WHERE json_valid(reply) AND json_extract(reply, '$.error') IS NOT NULL"
        )
    store.set_fact(_FIRST_FORMAT, 1 if has_first_format else 2)
    store.set_manifest(manifest)
    if secrets:
        store.db.execute("VACUUM")  # The file's free pages still hold the old rows.
    return manifest


def _flaws(
    old: Manifest, sources: Mapping[str, Source], has_first_format: bool, is_untimed: bool
) -> Iterator[str]:
    settings, route, sees = old.settings, old.model.partition(":")[0], "picture" in "".join(old.streams)
    if is_untimed:
        yield TIMED_ON_ARRIVAL
    if has_first_format and route == "vllm" and sees:
        yield MISALIGNED
    if has_first_format and _has_several_tracks(old, sources):
        yield ONE_TRACK
    lacks_rate = (settings.preset, settings.quality, settings.source_fps) == ("paper", "source", None)
    if has_first_format and lacks_rate and sees and route not in _SAMPLE_FOR_THEMSELVES:
        yield NOT_PAPER_RATE


def _has_several_tracks(manifest: Manifest, sources: Mapping[str, Source]) -> bool:
    return "sound" in "".join(manifest.streams) and any(
        (each.info.sound_tracks or 1) > 1 for each in sources.values()
    )


def _follows_its_turn(call: PlannedCall, items: Sequence[Item]) -> bool:
    """Tell whether a call was not for the agent, and one of its items asks what happened after the turn."""
    [step] = call.script.steps
    own = (item for item in items if item.id in call.items)
    return not step.wait_s and any((step.speech_end_s or 0) <= (item.moment_s or 0) + 0.2 for item in own)


def _calls(
    old: Manifest, items: Sequence[Item], trials: Mapping[str, Json] | None
) -> tuple[PlannedCall, ...]:
    """Write down the scripts that a live run played. In format 1, every item had a call of its own."""
    if trials is None:
        return tuple(
            call for item in items for call in calls_for([item], [item], old.axes, old.settings, True)
        )
    players = [WhenItem.model_validate(plan["player"]) for plan in trials.values() if plan.get("player")]
    among = list({item.id: item for item in (*players, *items)}.values())
    calls = []
    for call in calls_for(items, among, old.axes, old.settings, True):
        [step], has_context = call.script.steps, trials.get(call.holder, {}).get("is_judged", True)
        step = step.replace(
            wait_s=step.wait_s * step.is_for_agent,
            has_context=has_context,
            hears_reply=step.hears_reply and has_context,
        )
        calls.append(call.replace(script=call.script.replace(steps=(step,))))
    return tuple(calls)


async def _refile(
    store: Store,
    manifest: Manifest,
    items: Sequence[Item],
    sources: Mapping[str, Source],
    names: Iterable[str],
) -> None:
    """Replay a run, and move each response that it lacks from its older key to today's.

    An older key may be a hash of unmasked secrets, so `names` gives the model and the judges in full.
    """
    unmasked, by_id = {masked(name): name for name in names}, {item.id: item for item in items}

    async def move(job: Job) -> Response | None:
        for model, params in (
            (unmasked.get(job.model, job.model), job.params),
            (job.model, masked(job.params)),
        ):
            if isinstance(job, CallJob):
                _move_call(store, job, [model, params], by_id.get(job.item), manifest.settings)
            else:
                older_key = fingerprint(job.identity(model, params))
                store.db.execute("UPDATE OR IGNORE calls SET key = ? WHERE key = ?", (job.key(), older_key))
        return store.response(job.response_type, job.key(), job.item, range(1))

    run = RunContext(manifest, store, sources, move, is_dry=True)
    with store.atomically():
        for item in items:
            await ItemRunner(item, run).outcome()


def _move_call(
    store: Store, job: CallJob, named: Sequence[object], item: Item | None, settings: Settings
) -> None:
    """Turn a live reply into the record of a call. Each try of one that lagged had a key of its own."""
    tries, (model, params) = defaultdict(list), named
    for question, clips in _older_questions(job, item, settings):
        for attempt in ({}, {"attempt": 1}, {"attempt": 2}):
            key = fingerprint([model, question | attempt, clips, job.system, params, [None, None]])
            for place, name, text in store.db.execute(
                "SELECT rowid, item, reply FROM calls WHERE key = ?", (key,)
            ):
                tries[name].append((place, _record(json.loads(text), job, item)))
    for found in tries.values():
        places, records = zip(*found, strict=True)
        record = next((each for each in records if each.arrived and not each.lagged), records[0])
        if record.lagged:
            record = CallRecord(finish="failed", error=str(LagError()), lag_s=record.lag_s)
        record = record.replace(usage=sum((each.usage for each in records), Usage()))
        store.db.executemany("DELETE FROM calls WHERE rowid = ?", [(place,) for place in places[1:]])
        change = (job.key(), record.model_dump_json(exclude_defaults=True), places[0])
        store.db.execute("UPDATE OR IGNORE calls SET key = ?, reply = ? WHERE rowid = ?", change)


def _older_questions(
    job: CallJob, item: Item | None, settings: Settings
) -> Iterator[tuple[Json, list[object]]]:
    """Describe a call of one step as formats 2 and 1 did in its key."""
    if len(job.script.steps) > 1:
        return
    [step], [clip], [event] = job.script.steps, job.clips, job.events
    asked = {"task": "live", "prompt": job.prompt} | (
        {"target": job.script.target} if job.script.target else {}
    )
    start_s = round(step.turn_start_s - step.cut.start_s, 6)
    trial: Json = job.rules.model_dump(include=PLAYING_RULES) | {
        "start_s": start_s,
        "no_response_s": float(step.wait_s),
    }
    if step.speech_end_s is not None:
        trial["speech_end_s"] = round(step.speech_end_s - step.cut.start_s, 6)
    if step.event:
        trial["event"] = step.event.replace(media=None).to_data() | {
            "cut": step.event.cut and step.event.cut.to_data()
        }
    yield (
        asked | {"cut": step.cut.to_data(), "trial": trial},
        [clip.identity(), None, *([event.identity()] if event else [])],
    )
    if isinstance(item, WhenItem):
        if item.should_speak:
            cut = sent = item.cut_at(item.at_s + wait_s(settings))
        else:
            end_s = max(item.turn_end_s or item.end_s or item.at_s + settings.windows_s[1], item.at_s)
            cut = Cut(start_s=item.start_s, end_s=end_s)
            sent = cut.replace(end_s=min(end_s, clip.source.info.duration_s))
        question = asked | {"cut": cut.to_data(), "listen_from_s": start_s}
        yield question, [clip.replace(cut=sent).identity(), None]


def _record(reply: Json, job: CallJob, item: Item | None) -> CallRecord:
    """Read a stored live reply. Format 1 kept only an entry's moment, which becomes an empty span."""
    record = CallRecord.model_validate(_only(reply, [*Response.model_fields, "timeline", "lag_s"]))
    if record.arrived and record.timeline is None and isinstance(item, WhenItem):
        entry_s, [step] = reply.get("entry_s"), job.script.steps
        reply["turn"] = step.turn_start_s - item.start_s, item.at_s - item.start_s
        agent = () if entry_s is None else ((entry_s, entry_s),)
        record = record.replace(
            timeline=Timeline(caller=(), agent=agent, duration_s=reply["turn"][1] + step.wait_s)
        )
    return record.replace(steps=(_played(reply),), file=reply.get("call")) if record.arrived else record


def _played(reply: Json) -> PlayedStep:
    return PlayedStep.model_validate(
        _only(reply, ["turn", "event", "is_cut_short"]) | {"said": reply.get("text", "")}
    )


def _only(fields: Json, names: Iterable[str]) -> Json:
    return {name: fields[name] for name in names if name in fields}


# The results and the rows


def _results(text: str, manifest: Manifest | None) -> str:
    results = json.loads(text)
    if results["format"] >= RUN_FORMAT or manifest is None:
        return text
    results = _without_proxy(results) | manifest.shown_fields() | {"format": RUN_FORMAT}
    known = [note for note in results["notes"].get(WARNING, ()) if "earlier socialcue" not in note]
    if warnings := list(dict.fromkeys([*manifest.flaws, *known, *manifest.warnings])):
        # The warnings come first among the notes.
        results["notes"] = {WARNING: warnings} | results["notes"] | {WARNING: warnings}
    return json.dumps(results, indent=1) + "\n"


def _without_proxy(results: Json) -> Json:
    """Move the figures of the judge `similarity` to `how.similarity`, and drop assumed baselines."""
    panel = results["panel"]
    was_proxy, own_mean = panel.pop("is_proxy"), panel["means"].pop(SIMILARITY, None)
    panel["agreement"] = [pair for pair in panel["agreement"] if SIMILARITY not in pair["judges"]]
    results["baselines"] = {
        name: each for name, each in results["baselines"].items() if name not in _UNMEASURED
    }
    if "how.q_gold" not in results["metrics"]:
        return results
    results["metrics"][_DIAGNOSTIC] = own_mean or {"value": None, "n": 0}
    if results["metrics"][_DIAGNOSTIC]["value"] is None:
        results["unknown"][_DIAGNOSTIC] = METRICS[_DIAGNOSTIC].unknown
    if was_proxy:
        notes = results["notes"].get("how", ())
        results["notes"]["how"] = [note for note in notes if not note.startswith("Reply scores are a proxy")]
    slices = [scores for values in results["slices"].values() for scores in values.values()]
    source = "how.q_gold" if "how" in results["questions"] else "how.q_entry"
    for scores in slices:
        if was_proxy and source in scores:
            scores[_DIAGNOSTIC] = scores[source]
    for name in () if panel["means"] else _JUDGED:
        results["metrics"][name], results["unknown"][name] = {"value": None, "n": 0}, METRICS[name].unknown
        for scores in slices:
            scores.pop(name, None)
    return results


def _rows(text: str, manifest: Manifest | None) -> str:
    rows = (_with_call(_without_proxy_verdict(json.loads(line))) for line in text.split("\n") if line.strip())
    return "".join(f"{json.dumps(row)}\n" for row in rows)


def _without_proxy_verdict(row: Json) -> Json:
    """Move the verdict of the judge `similarity` to the field of that name, and out of the judged scores."""
    row.pop("stock_score", None)
    verdicts = row.get("verdicts", [])
    if own := {each.get("part", "how"): each["score"] for each in verdicts if each["judge"] == SIMILARITY}:
        row["similarity"] = own.get("how" if "how" in row["parts"] else "how_entry")
        row["verdicts"] = [each for each in verdicts if each["judge"] != SIMILARITY]
        if not row["verdicts"]:
            del row["verdicts"], row["parts"][JUDGES]
            row.pop("entry_score", None)
            row |= {"score": None, "no_judge": True}
    return row


def _with_call(row: Json) -> Json:
    """Move what a row's replies said of a call into the row's own fields."""
    if "trial_of" in row:
        row["call_of"] = row.pop("trial_of")
    for reply in row.get("replies", ()):
        if reply["part"] in ("live", "overlap"):
            reply.pop("cut", None)
        if "timeline" in reply:
            row |= {"timeline": reply["timeline"], "played": _played(reply).to_data()}
    replies = [_only(each, Exchange.model_fields) for each in row.pop("replies", ())]
    # A recorded call had a reply only to hold its timeline.
    return row | ({"replies": replies} if replies and "at_s" not in row else {})
