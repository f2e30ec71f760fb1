"""A run's SQLite file: its frozen items and settings, and every reply, committed as it returns.

Asking afresh replaces no reply: it starts a new generation beside the old one.
"""

import json
import re
import shlex
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self, TypeVar

from socialcue.axes import item_from
from socialcue.calls.recorded import RecordedCall
from socialcue.core.errors import InputError, StoppedError, check_format
from socialcue.core.items import Item
from socialcue.core.questions import JUDGE, Reply
from socialcue.core.responses import Response
from socialcue.core.results import RUN_FORMAT
from socialcue.media.inspect import Source
from socialcue.store.manifest import Manifest

STORE_FILE = "calls.sqlite"
_CALL = "recorded call:"

TABLES = """
CREATE TABLE IF NOT EXISTS facts (name TEXT PRIMARY KEY, json TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS items (position INTEGER PRIMARY KEY, id TEXT UNIQUE NOT NULL, json TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS sources (path TEXT PRIMARY KEY, json TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS computed (key TEXT PRIMARY KEY, json TEXT NOT NULL);
CREATE TABLE calls (
    key TEXT NOT NULL, item TEXT NOT NULL, model TEXT NOT NULL, task TEXT NOT NULL,
    reply TEXT NOT NULL, stored_at TEXT DEFAULT CURRENT_TIMESTAMP, generation INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (key, item, generation)
);
"""
_ARRIVED = "iif(json_valid(reply), json_extract(reply, '$.finish') IS NOT 'failed', true)"
# SQLite raises these as it does a full disk.
_DAMAGE = re.compile(
    "no such (?:table|column)|malformed|could not decode|unsupported file format", re.IGNORECASE
)

Value = TypeVar("Value")
Stored = TypeVar("Stored", bound=Response)


class Store:
    """A run's SQLite file. The table `calls` holds every response, to a request as well as to a call."""

    def __init__(self, connection: sqlite3.Connection, path: Path) -> None:
        self.db = connection
        self._path = path
        self.with_first_answer: Callable[[], None] | None = None
        """A function to run once, in the transaction that stores the next reply of the model under test."""
        self._last_call: RecordedCall | None = None

    @classmethod
    @contextmanager
    def reading(cls, folder: Path) -> Iterator[Self]:
        """Open a folder's store without changing anything on disk. A folder with none reads as empty."""
        path = folder / STORE_FILE
        if path.is_file():
            with cls._connected(f"{path.resolve().as_uri()}?mode=ro", path) as store:
                if store.format:
                    yield store
                    return
        with cls.scratch() as store:
            yield store

    @classmethod
    @contextmanager
    def scratch(cls) -> Iterator[Self]:
        """Open an empty store in memory."""
        with cls._connected(":memory:", Path(STORE_FILE)) as store:
            store.db.executescript(TABLES)
            yield store

    @classmethod
    @contextmanager
    def writing(cls, folder: Path) -> Iterator[Self]:
        """Open a folder's store for writing. The caller holds the folder's lock."""
        path = folder / STORE_FILE
        with cls._connected(path.resolve().as_uri(), path) as store:
            is_empty = not store.format
            # With a write-ahead log, a commit survives a kill and costs no wait for the disk.
            store.db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;")
            if is_empty:
                store.db.executescript(f"BEGIN; {TABLES} PRAGMA user_version = {RUN_FORMAT}; COMMIT;")
            try:
                yield store
            finally:
                # A run at rest is one file, which can be copied, or read where nothing can be written.
                with suppress(sqlite3.OperationalError):
                    store.db.executescript("PRAGMA busy_timeout = 0; PRAGMA journal_mode = DELETE;")

    @classmethod
    @contextmanager
    def _connected(cls, uri: str, path: Path) -> Iterator[Self]:
        try:
            # With no isolation level, a statement outside `atomically` commits by itself.
            with closing(sqlite3.connect(uri, uri=True, check_same_thread=False, isolation_level=None)) as db:
                yield cls(db, path)
        except sqlite3.DatabaseError as error:
            if not isinstance(error, sqlite3.OperationalError) or _DAMAGE.search(str(error)):
                raise _damaged(path, f"{error!s:.100}") from None
            raise StoppedError(
                f"{path} cannot be used: {error}. What it already holds is safe. "
                "Free some disk space, or mend the folder's permissions, and run the same command again."
            ) from None

    @contextmanager
    def atomically(self) -> Iterator[None]:
        """Open a transaction. A nested one joins the outer one."""
        if self.db.in_transaction:
            yield
            return
        with self.db:
            self.db.execute("BEGIN")
            yield

    def _parsed(self, parse: Callable[[str], Value], text: str, table: str) -> Value:
        try:
            return parse(text)
        except (ValueError, LookupError, TypeError, RecursionError):
            raise _damaged(self._path, f"a row of {table} cannot be read") from None

    @property
    def format(self) -> int:
        """The version of its tables, or 0 if it has none. A newer one is refused."""
        version: int = self.db.execute("PRAGMA user_version").fetchone()[0]
        if version:
            check_format(version, RUN_FORMAT, self._path)
        return version

    def fact(self, name: str, parse: Callable[[str], Any] = json.loads) -> Any:
        """Read a named value, such as the manifest. Return None if there is none."""
        row = self.db.execute("SELECT json FROM facts WHERE name = ?", (name,)).fetchone()
        return self._parsed(parse, row[0], "facts") if row else None

    def set_fact(self, name: str, value: object) -> None:
        self.db.execute("REPLACE INTO facts VALUES (?, ?)", (name, json.dumps(value)))

    def manifest(self) -> Manifest | None:
        manifest: Manifest | None = self.fact("manifest", Manifest.model_validate_json)
        return manifest

    def set_manifest(self, manifest: Manifest) -> None:
        self.set_fact("manifest", manifest.model_dump(mode="json"))

    def set_contents(self, manifest: Manifest, items: Iterable[Item], sources: Mapping[str, Source]) -> None:
        """Replace what the run is about, all at once. Its responses stay."""
        with self.atomically():
            self.db.execute("DELETE FROM items")
            self.db.executemany(
                "INSERT INTO items (id, json) VALUES (?, ?)",
                ((item.id, item.model_dump_json(exclude_defaults=True)) for item in items),
            )
            self.add_sources(sources)
            self.set_manifest(manifest)

    def add_sources(self, sources: Mapping[str, Source]) -> None:
        with self.atomically():
            self.db.executemany(
                "REPLACE INTO sources VALUES (?, ?)",
                ((path, source.model_dump_json()) for path, source in sources.items()),
            )

    def items(self) -> Iterator[Item]:
        rows = self.db.execute("SELECT json FROM items ORDER BY position")
        return (self._parsed(lambda text: item_from(json.loads(text)), row, "items") for (row,) in rows)

    def item_count(self) -> int:
        return int(self.db.execute("SELECT count(*) FROM items").fetchone()[0])

    def recorded_call(self, media: str) -> RecordedCall:
        """Read a recorded call. The last one is kept at hand, since its items ask for it in turn."""
        if self._last_call is None or self._last_call.media != media:
            row = self.db.execute("SELECT json FROM facts WHERE name = ?", (_CALL + media,)).fetchone()
            self._last_call = self._parsed(RecordedCall.model_validate_json, row[0] if row else "", "facts")
        return self._last_call

    def add_recorded_call(self, source: Source, call: RecordedCall | None) -> None:
        """Store a recording's source, and the call heard in it. With no call, the stored one still holds."""
        with self.atomically():
            self.add_sources({source.path: source})
            if call:
                self.set_fact(_CALL + call.media, call.to_data())
                self._last_call = call

    def sources(self) -> dict[str, Source]:
        rows = self.db.execute("SELECT path, json FROM sources")
        return {path: self._parsed(Source.model_validate_json, row, "sources") for path, row in rows}

    def response(self, kind: type[Stored], key: str, item: str, generations: range) -> Stored | None:
        """Find an item's newest response in these generations, or else its newest failure.

        An item that was only renamed finds the reply that is stored under its old id.
        """
        query = (
            "SELECT rowid, reply FROM calls WHERE key = :key AND generation >= :start AND generation < :stop "
            f"AND {{}} ORDER BY {_ARRIVED} DESC, generation DESC"
        )
        values = {"key": key, "item": item, "start": generations.start, "stop": generations.stop}
        row = (
            self.db.execute(query.format("item = :item"), values).fetchone()
            or self.db.execute(query.format("item NOT IN (SELECT id FROM items)"), values).fetchone()
        )
        try:
            return kind.model_validate_json(row[1]) if row else None
        except ValueError:
            removal = f"DELETE FROM calls WHERE rowid = {row[0]} OR NOT json_valid(reply)"
            raise InputError(
                f"{self._path} is damaged: a reply to item {item} cannot be read. All the others are kept. "
                "Remove it, and a resumed run asks only for what is missing:\n"
                f"  {shlex.join(['sqlite3', str(self._path), removal])}"
            ) from None

    def add_response(
        self, key: str, item: str, model: str, task: str, response: Response, generation: int
    ) -> None:
        change = self.with_first_answer if task != JUDGE and response.arrived else None
        with self.atomically():
            if change:
                change()
            self.db.execute(
                "REPLACE INTO calls (key, item, model, task, reply, generation) VALUES (?, ?, ?, ?, ?, ?)",
                (key, item, model, task, response.model_dump_json(exclude_defaults=True), generation),
            )
        if change:
            self.with_first_answer = None

    def answers(self) -> Iterator[tuple[str, str, Reply]]:
        """Yield each stored reply of the model under test, after its item's id and its task."""
        for item, task, text in self.db.execute("SELECT item, task, reply FROM calls WHERE task != 'judge'"):
            yield item, task, self._parsed(Reply.model_validate_json, text, "calls")

    def has_replies(self) -> bool:
        return self.db.execute(f"SELECT 1 FROM calls WHERE {_ARRIVED}").fetchone() is not None

    def last_answer_at(self) -> datetime | None:
        """Give the time at which the model under test last replied."""
        query = f"SELECT max(stored_at) FROM calls WHERE task != 'judge' AND {_ARRIVED}"
        (stored_at,) = self.db.execute(query).fetchone()
        return datetime.fromisoformat(stored_at).replace(tzinfo=UTC) if stored_at else None

    def reprice(self, model: str, rates: tuple[float, float]) -> None:
        """Price a model's stored tokens at these dollars for a million in and out."""
        query = """
            UPDATE calls SET reply = json_set(reply, '$.usage.cost_usd', cost) FROM (
                SELECT rowid AS place, (
                    ? * json_extract(reply, '$.usage.input_tokens')
                    + ? * json_extract(reply, '$.usage.output_tokens')
                ) / 1e6 AS cost FROM calls WHERE model = ? AND json_valid(reply)
            ) WHERE calls.rowid = place AND cost IS NOT NULL
        """
        self.db.execute(query, (*rates, model))

    def forget(self, model_prefix: str) -> None:
        """Delete the replies of the models whose names start so. It is for imports, which cost nothing."""
        self.db.execute("DELETE FROM calls WHERE substr(model, 1, length(?1)) = ?1", (model_prefix,))

    def spent_usd(self) -> float:
        """Add up what all the stored replies are known to have cost."""
        query = "SELECT TOTAL(json_extract(reply, '$.usage.cost_usd')) FROM calls WHERE json_valid(reply)"
        return float(self.db.execute(query).fetchone()[0])

    def computed(self, key: str) -> Any:
        """Read a computed value. A damaged one reads as missing, since it is free to work out again."""
        row = self.db.execute("SELECT json FROM computed WHERE key = ?", (key,)).fetchone()
        with suppress(ValueError, RecursionError):
            return json.loads(row[0]) if row else None
        return None

    def add_computed(self, key: str, value: object) -> None:
        self.db.execute("REPLACE INTO computed VALUES (?, ?)", (key, json.dumps(value)))


def _damaged(path: Path, cause: str) -> InputError:
    return InputError(
        f"{path} is damaged, or is not a run's store: {cause}. Nothing was deleted, and any results.json and "
        "items.jsonl beside it keep the scores and replies as last written. Restore the file from a copy, "
        "salvage it with sqlite3's .recover, or start again with another --out."
    )
