"""Hear each call that the store lacks, several at once, and note what holds of them all."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from socialcue.calls.recorded import RecordedCall
from socialcue.core.console import log, progress
from socialcue.core.errors import InputError, file_error, listing
from socialcue.core.settings import Execution
from socialcue.media.cutter import cores
from socialcue.media.inspect import Source
from socialcue.recordings.files import RecordingFiles
from socialcue.recordings.joining import Align
from socialcue.recordings.recording import JOINED, UnfitError, open_recording
from socialcue.runs.observing.hearing import hear, made_from
from socialcue.runs.scheduler.engine import keep_local_ray_on_loopback
from socialcue.store.sqlite import Store
from socialcue.transcripts import NoSpeechError

_SAMPLE = 12
"""So many calls, spread over the folder, are tried first. If `--target` fits none, it is wrong."""
_NEARLY_ALL = 0.8
_WHOLE_CALL_S = 20
"""Who leads in a shorter clip says nothing of who the agent is."""
_ENOUGH_CALLS = 5
"""Fewer calls in which the other side leads may be chance, and give only a warning."""

_Pool = tuple[int, Callable[..., Future[Any]]]
"""How many tasks run at once, and the function that submits one."""


class Options(NamedTuple):
    """How every recording of a run is to be opened."""

    target: str
    align: Align | None
    out: Path


class _Heard(NamedTuple):
    source: Source
    call: RecordedCall | None
    """None where the stored one still holds."""
    passed_over: list[str]


@dataclass
class Survey:
    """What is known of the calls that have been heard so far."""

    calls: dict[str, str] = field(default_factory=dict)
    """The media file of each call, by the call's name."""
    passed_over: list[str] = field(default_factory=list)
    """The faults of the side files, such as transcripts, that calls were scored without."""
    digests: list[str] = field(default_factory=list)
    unreadable: list[str] = field(default_factory=list)
    unfit: list[str] = field(default_factory=list)
    """Those of the unreadable that `--target` does not fit."""
    unchanged: int = 0
    seconds: float = 0
    by_transcript: int = 0
    one_sided: list[str] = field(default_factory=list)
    whole: int = 0
    """The calls that are long enough to show who leads. `caller_first` and `caller_more` count among them."""
    caller_first: int = 0
    caller_more: int = 0

    def add(self, name: str, result: _Heard | InputError, store: Store) -> None:
        if isinstance(result, InputError):
            self.unreadable.append(str(result))
            self.unfit += [str(result)] * isinstance(result, UnfitError)
            return
        call = result.call or store.recorded_call(result.source.path)
        self.calls[name] = call.media
        self.digests.append(call.made_from)
        self.passed_over += result.passed_over
        self.unchanged += result.call is None
        caller, agent = call.timeline.caller, call.timeline.agent
        self.seconds += call.timeline.duration_s
        self.by_transcript += call.caller_side is None
        if not (caller and agent):
            self.one_sided.append(name)
        elif call.timeline.duration_s >= _WHOLE_CALL_S:
            self.whole += 1
            caller_s, agent_s = (sum(end_s - start_s for start_s, end_s in side) for side in (caller, agent))
            self.caller_first += caller[0] < agent[0]
            self.caller_more += caller_s > agent_s

    def notes(self) -> Iterator[str]:
        yield f"Recorded calls: {len(self.calls):,}, of {self.seconds / 60:,.1f} minutes in all."
        if self.by_transcript:
            yield (
                f"Calls with mixed voices, timed by their transcripts: {self.by_transcript:,}. "
                "Many transcripts close gaps and hide overlaps."
            )
        if self.one_sided:
            yield f"Calls in which the agent or the caller is never heard: {len(self.one_sided):,}."

    def warnings(self) -> Iterator[str]:
        if self.unreadable:
            yield f"Recordings that could not be read, and are in no score: {len(self.unreadable):,}."
        if self.doubt:
            yield self.doubt

    @property
    def doubt(self) -> str | None:
        """Say why the target seems to be the caller, if it does."""
        # An agent that greets does so every time, but a talkative caller often says more than it does.
        judged = max(self.whole, len(self.calls) / 2)
        if self.caller_first < _NEARLY_ALL * judged or self.caller_more <= judged / 2:
            return None
        return (
            f"The other party speaks first in {self.caller_first:,} of {len(self.calls):,} calls, and "
            f"more in {self.caller_more:,}, as an agent usually does. Check that --target names the agent."
        )


def hear_all(
    calls: Sequence[RecordingFiles], options: Options, store: Store, execution: Execution, trust_target: bool
) -> Survey:
    """Hear and store the calls. A wrong target is found on a sample, before anything is stored."""
    survey, known = Survey(), _known_sources(store, options.out)
    step = -(-len(calls) // _SAMPLE)
    sample, rest = calls[::step], [files for index, files in enumerate(calls) if index % step]
    with _open_pool(execution) as pool, progress("Hearing the calls", len(calls)) as advance:

        def surveyed(batch: Sequence[RecordingFiles]) -> Iterator[_Heard]:
            for files, result in _results(batch, options, known, store, pool):
                survey.add(files.file_name, result, store)
                advance()
                if isinstance(result, _Heard):
                    yield result
            if not survey.calls and survey.unfit:
                raise InputError(min(survey.unfit))

        first = list(surveyed(sample))
        if survey.doubt and survey.whole >= _ENOUGH_CALLS and not trust_target:
            raise InputError(f"{survey.doubt} If it does, add --trust-target.")
        for heard in chain(first, surveyed(rest)):
            store.add_recorded_call(heard.source, heard.call)
    if not survey.calls:
        raise InputError(listing("No recording could be read:", sorted(survey.unreadable)))
    if survey.unchanged:
        log.info("%s of %s calls are unchanged, and were not heard again.", survey.unchanged, len(calls))
    if survey.passed_over:
        log.warning(listing("These calls were scored without a side file:", sorted(survey.passed_over), 5))
    if survey.one_sided:
        log.warning(listing("Only one party, or none, is heard in these calls:", sorted(survey.one_sided), 5))
    return survey


def _known_sources(store: Store, out: Path) -> dict[str, list[Source]]:
    """Index the stored sources by their path, or for a joined file by the name of its call."""
    known, joined = defaultdict(list), out.absolute() / JOINED
    for path, source in store.sources().items():
        is_joined = Path(path).is_relative_to(joined)
        name = Path(path).relative_to(joined).as_posix().rsplit(".", 2)[0] if is_joined else path
        known[name].append(source)
    return known


@contextmanager
def _open_pool(execution: Execution) -> Iterator[_Pool]:
    if execution.ray:
        keep_local_ray_on_loopback(execution)
        from socialcue.runs.scheduler.ray import cluster

        with cluster(execution) as pool:
            yield pool
        return
    threads = ThreadPoolExecutor(size := min(execution.concurrency, cores()))
    try:
        yield size, threads.submit
    finally:
        threads.shutdown(wait=False, cancel_futures=True)


def _results(
    calls: Sequence[RecordingFiles],
    options: Options,
    known: dict[str, list[Source]],
    store: Store,
    pool: _Pool,
) -> Iterator[tuple[RecordingFiles, _Heard | InputError]]:
    """Yield each result as it comes. Few are under way, so memory stays flat and an interrupt is quick."""
    waiting, (size, submit) = iter(calls), pool
    running: dict[Future[_Heard | InputError], RecordingFiles] = {}
    while True:
        for files in islice(waiting, 2 * size - len(running)):
            sources = known.pop(str(files.recording), []) + known.pop(files.name, [])
            stored = {source.path: store.recorded_call(source.path).made_from for source in sources}
            running[submit(_hear_if_changed, files, options, sources, stored)] = files
        if not running:
            return
        for done in wait(running, return_when=FIRST_COMPLETED).done:
            yield running.pop(done), done.result()


def _hear_if_changed(
    files: RecordingFiles, options: Options, known: Sequence[Source], stored: Mapping[str, str]
) -> _Heard | InputError:
    """Return an error as a value, because Ray would wrap a raised one in a type of its own."""
    try:
        recording = open_recording(files, *options, known)
        is_stored = made_from(recording, options.target) == stored.get(recording.source.path)
        faults = [str(fault) for fault in recording.faults.values() if not isinstance(fault, NoSpeechError)]
        return _Heard(recording.source, None if is_stored else hear(recording, options.target), faults)
    except OSError as error:
        return InputError(str(file_error(error, files.recording)))
    except InputError as error:
        return error
