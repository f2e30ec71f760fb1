"""The caller of every agent: what it says and when, when it hangs up, and what it reports."""

from collections.abc import Sequence
from math import inf
from typing import NamedTuple

from socialcue.calls.answer import ECHO, PHRASE_S, Sieve, SilentCall
from socialcue.calls.feed import Feed
from socialcue.calls.line import Line
from socialcue.core.calls import CallRecord, Event, PlayedStep
from socialcue.core.errors import CallError
from socialcue.core.timeline import Span, Timeline
from socialcue.media.sound import Samples
from socialcue.speech.spans import joined

_NOTICE_S = 0.2
"""How much sound is kept on each side of a reply, and of an event's aftermath."""
_UNHEARD_S = 0.5
"""How late speech can be noticed."""
_FAINT = 0.01
"""A sound with lower peaks is the line's own noise."""
_PLAINLY_SPEECH = 0.9
_NO_SPEECH = "Its sound held no speech. Tones, music, noise and voices in the background are no answer"


class Report(NamedTuple):
    """What came of playing a script once."""

    record: CallRecord
    unwritten: dict[int, Samples]
    """The sound of each reply whose words are wanted and did not come with it, by its step."""
    may_be_chance: bool
    """Whether speech was taken for unprompted that may have been an answer."""


class Caller:
    """Plays one script over one line."""

    def __init__(self, line: Line, feed: Feed, silent: SilentCall) -> None:
        self._line, self._feed, self._silent, self._rules = line, feed, silent, feed.call.rules
        self._played: list[_StepPlayer] = []
        self._error: str | None = None

    async def play(self, delay_s: float) -> None:
        """Play each step in turn. The first starts `delay_s` after the greeting or else the lead-in."""
        line, steps = self._line, self._feed.steps
        async with line.opened(
            origin_s=round(steps[0].planned.turn_start_s - steps[0].planned.cut.start_s, 6)
        ):
            if self._silent.greets:
                await self._wait_out_greeting()
                line.playout.forget_received()
            await line.wait_for(delay_s + (0 if self._silent.greets else self._feed.abilities.lead_in_s))
            for index in range(len(steps)):
                player = _StepPlayer(line, self._feed, self._silent, index)
                await player.play()
                if hang_up := player.hang_up():
                    if not self._played:
                        raise CallError(hang_up)
                    self._error = hang_up
                    return
                self._played.append(player)
            if line.ended_s is None:
                await line.connection.finish(player.was_answered)

    def report(self) -> Report:
        """Work out who spoke when. This takes a while, so call it in a thread."""
        line, heard = self._line, self._line.speech()
        agent = [span for span in heard if span[0] < self._played[0].turn[0]]
        steps, unwritten, lags_s = [], {}, []
        for index, player in enumerate(self._played):
            until_s = self._played[index + 1].turn[0] if index + 1 < len(self._played) else inf
            agent, no_answer = player.sift(
                [*agent, *(span for span in heard if player.turn[0] <= span[0] < until_s)]
            )
            spoken = [span for span in agent if span[1] >= player.turn[0]]
            steps.append(step := player.as_played(spoken, no_answer, until_s))
            lags_s.append(player.lag_s(spoken))
            if spoken and not (step.said or step.is_cut_short):
                first_s = max(spoken[0][0] - _NOTICE_S, player.turn[0])
                unwritten[index] = line.playout.samples(first_s, spoken[-1][1] + _NOTICE_S)
        has_answer = not all(step.no_answer for step in steps)
        timeline = Timeline(
            caller=tuple(joined((span for player in self._played for span in player.spans), 0)),
            agent=tuple(agent),
            duration_s=max([line.sent_s, *(start_s for start_s, _ in agent)]),
            cleared_s=tuple(at_s for at_s in line.playout.cleared_s if at_s <= line.sent_s and has_answer),
            hung_up_s=round(line.ended_s, 3) if line.connection.hang_up and line.ended_s else None,
        )
        record = CallRecord(
            **dict(line.connection.response, error=self._error),
            timeline=timeline,
            steps=tuple(steps),
            lag_s=round(max(lags_s), 4),
            wav=line.wav(),
        )
        return Report(record, unwritten, any(player.may_be_chance for player in self._played))

    async def _wait_out_greeting(self) -> None:
        line, rules = self._line, self._rules

        def is_over() -> bool:
            if not line.heard.spans:
                return line.sent_s >= rules.greeting_wait_s + _UNHEARD_S * line.has_sounded(_UNHEARD_S)
            if line.has_been_quiet(rules.after_greeting_s):
                return True
            if line.sent_s - line.heard.spans[0][0] > rules.longest_greeting_s + rules.after_greeting_s:
                raise CallError(
                    f"The agent's greeting lasted over {rules.longest_greeting_s:g} s, so the turn was never "
                    "played. If it is meant to, raise --turn-rule longest_greeting_s."
                )
            return False

        await line.wait(is_over)


class _StepPlayer:
    """Plays one step of a script, from the present moment of a line, and listens for the reply."""

    def __init__(self, line: Line, feed: Feed, silent: SilentCall, index: int) -> None:
        self._line, self._step, self._rules, self._silent = line, feed.steps[index], feed.call.rules, silent
        step = self._step
        self._hears_reply = step.planned.hears_reply or index + 1 < len(feed.steps)
        self.turn: Span = line.sent_s, round(line.sent_s + step.speech_end_s, 3)
        self._sieve = Sieve(line, step.original, silent, self.turn)
        self._event: Span | None = None
        self._written: list[float] = []
        self._earlier_words = len(line.playout.words) if index else 0
        self._known: tuple[list[Span], float | None] = [], None
        """The listener's spans when the reply's start was last worked out, and that start."""
        self._is_heard_out = self.was_answered = self.may_be_chance = False

    async def play(self) -> None:
        line, event = self._line, self._step.planned.event
        line.room_tone = self._step.room_tone
        await line.say(self._step.turn, self._step.frames)
        await self._await_reply()
        if event and self._reply_start_s() is not None:
            await self._play_event(event)
        self._written = self._writing_times_s()[:1]
        self._is_heard_out = (self._hears_reply and not event) or bool(self._written)
        self._is_heard_out |= line.ended_s is not None or line.connection.is_replying is False
        self.was_answered = bool(self._written) or any(end_s > self.turn[1] for _, end_s in line.heard.spans)

    def hang_up(self) -> str | None:
        """Say how the agent hung up, if it did so before it had answered this turn."""
        how, at_s = self._line.connection.hang_up, self._line.ended_s
        if how is None or at_s is None or (at_s >= self.turn[1] and self.was_answered):
            return None
        when = "before" if at_s <= self.turn[0] else "in" if at_s < self.turn[1] else "with no reply to"
        return f"The agent hung up {when} the caller's turn. {how}"

    @property
    def spans(self) -> list[Span]:
        """When the caller made a sound in this step."""
        start_s = self.turn[0]
        spans = [(round(start_s + first, 3), round(start_s + last, 3)) for first, last in self._step.speech]
        return spans + ([self._event] if self._event and len(self._step.event) else [])

    def sift(self, heard: Sequence[Span]) -> tuple[list[Span], str | None]:
        """Keep the agent's real speech up to this step's end. If none of it is an answer, give the reason."""
        line, (start_s, end_s) = self._line, self.turn
        if self._written:
            return [
                *(span for span in heard if span[0] < start_s),
                (self._written[0], self._written[0]),
            ], None
        is_loud = line.playout.samples(start_s, line.sent_s).max(initial=0) > _FAINT
        is_doubtful = is_loud and line.heard.confidence(start_s) < _PLAINLY_SPEECH
        if is_doubtful and (wrong_format := line.playout.wrong_format()):
            return [span for span in heard if span[1] <= start_s], wrong_format
        own, unprompted, has_echo = self._sieve.sift(heard)
        if any(last_s > end_s for _, last_s in own):
            # An agent that does hear the caller has no excuse for talking over them.
            over = [first_s for first_s, _ in joined(unprompted, PHRASE_S) if first_s < end_s]
            kept = [span for span in unprompted if over and span[0] < end_s]
            self.may_be_chance = len(over) < len(joined(unprompted, PHRASE_S))
            return sorted(own + kept), None
        self.may_be_chance = bool(unprompted)
        if unprompted or has_echo:
            return own, self._silent.described() if unprompted else ECHO
        is_noise = line.playout.samples(end_s, line.sent_s).max(initial=0) > _FAINT
        return own, _NO_SPEECH if is_noise and not any(span[1] > start_s for span in own) else None

    def as_played(self, spoken: Sequence[Span], no_answer: str | None, until_s: float) -> PlayedStep:
        """Describe the step, given the agent's speech in it and the time at which the next step began."""
        words = (text for at_s, text in self._line.playout.words if self.turn[0] <= at_s < until_s)
        said = "".join(words).strip() if spoken and self._is_heard_out else ""
        is_known = self._is_heard_out and bool(said or self._step.planned.hears_reply)
        return PlayedStep(
            turn=self.turn,
            event=self._event,
            said=said,
            is_cut_short=bool(spoken) and not is_known,
            no_answer=no_answer,
        )

    def lag_s(self, spoken: Sequence[Span]) -> float:
        """Return how far our sending fell behind. Once the reply has begun, a late chunk cannot move it."""
        starts_s = (first_s for first_s, last_s in spoken if last_s >= self.turn[1] or first_s == last_s)
        end_s = self._line.sent_s
        return self._line.lag_s(self.turn[0], end_s if self._event else next(starts_s, end_s))

    async def _await_reply(self) -> None:
        line, rules, planned = self._line, self._rules, self._step.planned
        given_up_s = line.sent_s + planned.wait_s

        def is_over() -> bool:
            is_replying = line.connection.is_replying and line.ended_s is None
            if (start_s := self._reply_start_s()) is not None:
                heard_s = line.sent_s - max(start_s, self.turn[1])
                if planned.event:
                    return line.sent_s >= start_s + planned.event.delay_s
                if heard_s >= rules.longest_reply_s:
                    return True
                is_heard = line.has_been_quiet(rules.reply_quiet_s) if self._hears_reply else True
                return is_heard and heard_s >= PHRASE_S and not is_replying
            if written := self._writing_times_s():
                has_ended = line.ended_s is not None or line.connection.is_replying is False
                is_quiet = line.sent_s - written[-1] >= rules.reply_quiet_s and not is_replying
                return has_ended or is_quiet or line.sent_s - written[0] >= rules.longest_reply_s
            late_s = line.sent_s - given_up_s
            return late_s >= PHRASE_S or (late_s >= 0 and not line.has_sounded(_UNHEARD_S))

        await line.wait(is_over)

    async def _play_event(self, event: Event) -> None:
        line = self._line
        due_s = (self._reply_start_s() or 0) + event.delay_s
        await line.wait(lambda: line.sent_s >= due_s + (0 if line.has_sounded(0.1) else PHRASE_S))
        self._event = line.sent_s, round(line.sent_s + len(self._step.event) / line.rate, 3)
        await line.say(self._step.event)
        await line.wait_for(event.listen_s + _NOTICE_S)

    def _reply_start_s(self) -> float | None:
        """Find the speech that follows the turn or outlasts it. A short sound across its end is neither."""
        if self._known[0] is not self._line.heard.spans:
            turn_end_s, spans = self.turn[1], self._sieve.sift(self._line.heard.spans).own
            starts_s = (
                next(first_s for first_s, last_s in spans if last_s > max(start_s, turn_end_s))
                for start_s, end_s in joined(spans, PHRASE_S)
                if start_s >= turn_end_s or (end_s > turn_end_s and end_s - start_s >= PHRASE_S)
            )
            self._known = self._line.heard.spans, next(starts_s, None)
        return self._known[1]

    def _writing_times_s(self) -> list[float]:
        """Return when an agent that gives no sound wrote its first word in this step, and its last."""
        playout = self._line.playout
        if playout.has_sound or not self._line.connection.may_write:
            return []
        first_s = next((at_s for at_s, text in playout.words[self._earlier_words :] if text.strip()), None)
        return [] if first_s is None else [round(first_s, 3), playout.words[-1][0]]
