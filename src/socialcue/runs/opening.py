"""Open a run folder that has been scored, to read its results, its outcomes and its clips."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from socialcue.axes import OUTCOME_TYPES
from socialcue.core.errors import InputError, check_format
from socialcue.core.items import Item
from socialcue.core.outcomes import Outcome
from socialcue.core.paths import typed_path
from socialcue.core.results import RUN_FORMAT, Results
from socialcue.core.timeline import Cut
from socialcue.media.clip import ClipRef, Rendering
from socialcue.media.inspect import Source, identify
from socialcue.runs.upgrade import readable, reading
from socialcue.store import recordings
from socialcue.store.folder import ITEMS_FILE, RESULTS_FILE, not_a_run, required_manifest
from socialcue.store.sqlite import STORE_FILE


@dataclass(frozen=True)
class Run:
    """A run folder, opened for reading. It needs neither the suite nor the media."""

    folder: Path
    results: Results = field(repr=False)

    def outcomes(self) -> Iterator[Outcome]:
        """What happened to each item, in the suite's order."""
        try:
            with (readable(self.folder) / ITEMS_FILE).open(encoding="utf-8") as rows:
                for row in map(json.loads, filter(str.strip, rows)):
                    yield OUTCOME_TYPES[row["axis"]].model_validate(row)
        except (FileNotFoundError, ValueError, KeyError, TypeError, RecursionError):
            raise _needs_scoring(self.folder / ITEMS_FILE) from None

    def items(self) -> list[Item]:
        """The items as they were when the run was made."""
        with reading(self.folder) as store:
            return list(store.items())


class RunRecord:
    """A run's manifest and media, which reports need and the public `Run` does not show."""

    def __init__(self, run: Run) -> None:
        with reading(run.folder) as store:
            self.manifest = required_manifest(store, run.folder)
            self._sources = store.sources()
        self._folder = run.folder
        self._present: dict[str, Source | None] = {}

    def clip_ref(self, item: Item, cut: Cut) -> ClipRef | None:
        """Refer to a clip as it was sent. Return None if none was, or if its file is lost or changed."""
        if item.media not in self._present:
            self._present[item.media] = self._unchanged(item.media)
        source, settings = self._present[item.media], self.manifest.settings
        if source is None or settings.input == "none":
            return None
        return ClipRef(source=source, cut=cut, rendering=Rendering.of(source.info, settings))

    def sound_of_call(self, item: Item, outcome: Outcome) -> tuple[Path, float] | None:
        """Find the recording of an item's call, and the time in it at which the outcome's timeline starts."""
        if self.manifest.observed:
            ref = self.clip_ref(item, item.cut)
            return (Path(ref.source.path), item.start_s) if ref else None
        path = recordings.find(self._folder, outcome.call)
        return (path, 0) if path else None

    def _unchanged(self, path: str) -> Source | None:
        """Find a recording with its content unchanged: where it was, or where it has moved with the run."""
        if known := self._sources.get(path):
            parts = Path(path).parts
            folders = self._folder.resolve().parents
            moved = (folder.joinpath(*parts[start:]) for folder in folders for start in range(1, len(parts)))
            for place in chain([Path(path)], moved):
                with suppress(InputError, OSError):
                    if (found := identify(place, known)).digest == known.digest:
                        return found
        return None


def open_run(run: str | Path | Run) -> Run:
    """Open a run folder that `run` or `import_answers` wrote."""
    if isinstance(run, Run):
        return run
    path = typed_path(run)
    folder = path.parent if path.name == RESULTS_FILE else path
    if not (folder / RESULTS_FILE).is_file():
        raise _needs_scoring(folder / RESULTS_FILE) if (folder / STORE_FILE).is_file() else not_a_run(folder)
    path = readable(folder) / RESULTS_FILE
    try:
        data = json.loads(path.read_bytes())
        check_format(data["format"], RUN_FORMAT, folder / RESULTS_FILE)
        return Run(folder, Results.model_validate(data))
    except (ValueError, KeyError, TypeError, RecursionError):
        raise _needs_scoring(folder / RESULTS_FILE) from None


def _needs_scoring(path: Path) -> InputError:
    return InputError(f"{path} is missing or damaged. Write it again with: socialcue score {path.parent}")
