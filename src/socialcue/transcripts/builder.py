"""Collect what any format's reader finds, so that times and text are checked in one place."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import median

from socialcue.core.errors import InputError, listing
from socialcue.files.values import folded, parse_seconds
from socialcue.transcripts.text import CROSSTALK, spoken_text, tokens
from socialcue.transcripts.turns import Turn, Word

_SLOWEST_WORD_S = 30


@dataclass
class TranscriptBuilder:
    """The cues and problems that have been found so far in one transcript file."""

    path: Path
    text: str
    sessions: dict[str, list[Turn]] = field(default_factory=dict)
    """The turns of each recording, by its name, which is empty where the file gives none."""
    problems: list[str] = field(default_factory=list)
    has_text: bool = False
    """Whether any cue has text, even if that is only markup."""
    crosstalk: set[Turn] = field(default_factory=set)
    """The turns that have no words, and are speech all the same."""

    def add(
        self,
        place: str,
        speaker: str | None,
        start: object,
        end: object,
        text: str = "",
        *,
        session: str = "",
        words: Sequence[Word] = (),
    ) -> None:
        """Take one cue, with its times and text as the file has them."""
        if span := self.span(place, start, end):
            self.has_text |= bool(text.strip())
            name = " ".join((speaker or "").split()) or None
            said = tuple(replace(word, text=spoken) for word in words if (spoken := spoken_text(word.text)))
            turn = Turn(name, *span, spoken_text(text), said)
            self.sessions.setdefault(session, []).append(turn)
            if name and not turn.text and CROSSTALK in text.lower():
                self.crosstalk.add(turn)

    def span(self, place: str, start: object, end: object) -> tuple[float, float] | None:
        start_s, end_s = self.seconds(place, "start", start), self.seconds(place, "end", end)
        if start_s is None or end_s is None:
            return None
        if end_s < start_s:
            self.reject(place, f"it ends ({end_s:g} s) before it starts ({start_s:g} s). Correct its times.")
            return None
        return start_s, end_s

    def seconds(self, place: str, name: str, time: object) -> float | None:
        if time is None or time == "":
            self.reject(place, f"the {name} time is missing. Add it, or delete the entry.")
            return None
        try:
            # Microseconds are finer than any label, and hide the noise of adding a duration to a start.
            return round(parse_seconds(str(time)), 6)
        except ValueError as error:
            self.reject(place, f"the {name} time {error}")
            return None

    def lasting(self, place: str, start: object, duration: object) -> tuple[float, float] | None:
        """Return the span of a cue that is given by its start and duration, or reject the cue."""
        start_s, length_s = self.seconds(place, "start", start), self.seconds(place, "duration", duration)
        return None if start_s is None or length_s is None else (start_s, round(start_s + length_s, 6))

    def reject(self, place: str, problem: str) -> None:
        self.problems.append(f"{place}: {problem}")

    def turns(self, recording: str | None) -> list[Turn]:
        """Return the speech of one recording, or raise all of the file's problems at once."""
        if len(self.problems) == 1:
            raise InputError(f"{self.path}, {self.problems[0]}")
        if self.problems:
            raise InputError(listing(f"{self.path} has {len(self.problems)} problems:", self.problems))
        turns = [t for t in self._session(recording) if t.text or not self.has_text or t in self.crosstalk]
        if turns and _counts_milliseconds(turns):
            return [turn.retimed(lambda time: time / 1000) for turn in turns]
        return turns

    def _session(self, recording: str | None) -> list[Turn]:
        if len(self.sessions) <= 1:
            return next(iter(self.sessions.values()), [])
        for name, turns in self.sessions.items():
            if recording and folded(recording) in (folded(name), folded(Path(name).stem)):
                return turns
        missing = f", and none is {recording!r}" if recording else ""
        names = ", ".join(map(repr, self.sessions))
        raise InputError(
            f"{self.path} describes several recordings ({names:.200}){missing}. "
            "Name the media file after one of them."
        )


def _counts_milliseconds(turns: Sequence[Turn]) -> bool:
    """Tell whether the times are milliseconds, which Whisper's TSV and others write without saying so."""
    whole = all(turn.text and turn.start_s % 1 == turn.end_s % 1 == 0 for turn in turns)
    paces_s = ((turn.end_s - turn.start_s) / max(len(tokens(turn.text)), 1) for turn in turns)
    return whole and median(paces_s) > _SLOWEST_WORD_S
