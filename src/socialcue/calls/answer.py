"""Tell an agent's answer from its other speech: what it says unprompted, and an echo of the caller."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import inf
from typing import NamedTuple

import numpy as np

from socialcue.calls.feed import Feed
from socialcue.calls.line import Line
from socialcue.core.timeline import Span, TurnRules
from socialcue.speech.copies import Original
from socialcue.speech.spans import joined

PHRASE_S = 1.0
"""This much speech shows that it is a reply or a greeting, and this much quiet ends one."""
_JITTER_S = 0.4
"""How far a timer's speech can move from one call to the next."""
REPLAY_DELAY_S = 1.0
"""A turn that is played this much later moves its answer clear of a timer's speech."""
_PIECE_S, _SHORTEST_PIECE_S = 0.3, 0.1
_MOST_TIMES_SHOWN = 4

ECHO = "It only sent the caller's own sound back"


class Prompt(NamedTuple):
    """Something that an agent said on a silent call, other than its greeting."""

    start_s: float
    end_s: float
    quiet_s: float
    """How long the line had been quiet."""
    words: str


@dataclass
class SilentCall:
    """What an agent does on a call in which nothing is said."""

    greets: bool | None = None
    """None until it is known."""
    greeting_end_s: float = 0.0
    prompts: list[Prompt] = field(default_factory=list)
    sound: Original | None = None
    """The sound of the first few prompts, by which a repeat of one is known."""
    heard_s: float = inf
    """How long it was listened to. It is infinite where there is nothing more to learn."""

    async def listen(self, line: Line, feed: Feed, listen_s: float) -> None:
        """Stay silent for `listen_s` after any greeting, and note what the agent says."""
        rules, heard = feed.call.rules, line.heard

        def is_known() -> bool:
            return line.sent_s >= (heard.spans[0][0] + PHRASE_S if heard.spans else rules.greeting_wait_s)

        # It comes before the clip, so an agent that goes by the clip's clock has no moment to speak.
        async with line.opened(origin_s=-round(feed.call.longest_s + listen_s)):
            await line.wait(is_known)
            # An agent with one reply in it has spent that on the silence.
            self.greets = bool(line.speech()) and line.ended_s is None
            try:
                if self.greets:
                    last_s = line.sent_s + rules.longest_greeting_s + rules.after_greeting_s
                    await line.wait(
                        lambda: line.has_been_quiet(rules.after_greeting_s) or line.sent_s > last_s
                    )
                    if line.sent_s > last_s:
                        return
                await line.wait_for(listen_s - (0 if self.greets else line.sent_s))
            finally:
                self._note(line, rules)
            if line.ended_s is None:
                self.heard_s = line.sent_s - PHRASE_S / 2
                await line.connection.finish(was_answered=bool(heard.spans))

    def is_timed(self, speech: Span, greeting_end_s: float) -> bool:
        """Return whether the agent also spoke then on the silent call, and for about as long.

        A timer can run from the start of the call, or from the end of the greeting.
        """
        start_s, end_s = speech
        return any(
            abs(prompt.start_s + shift_s - start_s) <= _JITTER_S
            and end_s - start_s <= prompt.end_s - prompt.start_s + PHRASE_S
            for prompt in self.prompts
            for shift_s in (0, greeting_end_s - self.greeting_end_s)
        )

    def described(self) -> str:
        """Say why speech like these prompts was no answer."""
        times = ", ".join(f"{prompt.start_s:.1f} s" for prompt in self.prompts[:_MOST_TIMES_SHOWN])
        words = f"“{self.prompts[0].words[:80]}”" if self.prompts[0].words else "something"
        return f"It only spoke as it does unprompted: on a silent call, it said {words} at {times}"

    def _note(self, line: Line, rules: TurnRules) -> None:
        spans, playout = line.speech(), line.playout
        if self.greets and spans:
            self.greeting_end_s = joined(spans, rules.after_greeting_s)[0][1]
        quiet_from_s = self.greeting_end_s
        for start_s, end_s in joined((span for span in spans if span[0] >= quiet_from_s), PHRASE_S):
            words = "".join(text for at_s, text in playout.words if quiet_from_s < at_s <= end_s)
            self.prompts.append(Prompt(start_s, end_s, start_s - quiet_from_s, " ".join(words.split())))
            quiet_from_s = end_s
        if self.prompts:
            sounds = [
                playout.samples(prompt.start_s, prompt.end_s) for prompt in self.prompts[:_MOST_TIMES_SHOWN]
            ]
            self.sound = Original(lambda: np.concatenate(sounds), line.rate)


class Sifted(NamedTuple):
    own: list[Span]
    """All that the agent said before the turn, and what the caller then brought about."""
    unprompted: list[Span]
    has_echo: bool


class Sieve:
    """Sorts the agent's speech in one step of a call. `played` is the caller's sound in that step.

    `minds_timers` is False where an earlier try has shown that the agent answers this step.
    """

    def __init__(
        self, line: Line, played: Original, silent: SilentCall, turn: Span, minds_timers: bool
    ) -> None:
        self._minds_timers = minds_timers
        self._line, self._played, self._silent, self._turn = line, played, silent, turn
        self._matches: dict[tuple[bool, Span], bool] = {}

    def sift(self, spans: Sequence[Span]) -> Sifted:
        greeting = [span for span in spans if span[0] < self._turn[0]]
        later = list(spans[len(greeting) :])
        # An echo opens a stretch of speech, so most calls need only one look for it.
        openings = {start_s for start_s, _ in joined(later, PHRASE_S)}
        has_echo = any(self._opens_with_echo(span) for span in later if span[0] in openings)
        if has_echo:
            later = [rest for span in later if (rest := self._after_echo(span))]
        greeting_end_s, quiet_from_s = greeting[-1][1] if greeting else 0.0, self._turn[1]
        unprompted: list[Span] = []
        for start_s, end_s in joined(later, PHRASE_S):
            is_timed = self._minds_timers and self._silent.is_timed((start_s, end_s), greeting_end_s)
            if is_timed or self._is_idle_prompt(start_s, start_s - quiet_from_s):
                unprompted += [span for span in later if start_s <= span[0] < end_s]
            elif end_s > self._turn[1]:
                break
            quiet_from_s = max(quiet_from_s, end_s)
        return Sifted(greeting + [span for span in later if span not in unprompted], unprompted, has_echo)

    def _is_idle_prompt(self, start_s: float, quiet_s: float) -> bool:
        """Return whether it is the sound of a prompt, after as long a quiet as brings one."""
        has_waited = any(quiet_s >= prompt.quiet_s - _JITTER_S for prompt in self._silent.prompts)
        return has_waited and self._is_copy((start_s, start_s + _PIECE_S), self._silent.sound)

    def _opens_with_echo(self, span: Span) -> bool:
        return self._is_copy((span[0], span[0] + _PIECE_S), self._played)

    def _after_echo(self, span: Span) -> Span | None:
        """Return what is left of the span after its last piece of echo."""
        start_s, end_s = span
        for first_s in np.arange(start_s, end_s, _SHORTEST_PIECE_S)[::-1].tolist():
            last_s = min(first_s + _PIECE_S, end_s)
            if (first_s == start_s or last_s - first_s >= _SHORTEST_PIECE_S) and self._is_copy(
                (first_s, last_s), self._played
            ):
                return (round(last_s, 3), end_s) if end_s - last_s >= _PIECE_S else None
        return span

    def _is_copy(self, piece: Span, original: Original | None) -> bool:
        key = original is self._silent.sound, (piece[0], min(piece[1], self._line.sent_s))
        if key not in self._matches:
            self._matches[key] = original is not None and original.holds(self._line.playout.samples(*key[1]))
        return self._matches[key]
