"""The caller of every agent: what it says and when, when it hangs up, and what it reports."""

import asyncio
from bisect import bisect_left
from collections.abc import Callable, Collection, Sequence
from math import inf
from typing import NamedTuple

from socialcue.calls.answer import ECHO, PHRASE_S, REPLAY_DELAY_S, Sieve, SilentCall
from socialcue.calls.feed import Feed
from socialcue.calls.line import Line
from socialcue.calls.phrases import holds
from socialcue.calls.transcribing import Transcriber, sentences_of, text_of
from socialcue.core.calls import CallRecord, Event, PlayedStep, Sentence
from socialcue.core.errors import CallError, TransientError
from socialcue.core.timeline import Span, Timeline
from socialcue.media.sound import Samples
from socialcue.speech.spans import END, START, joined

_NOTICE_S = 0.2
"""How much sound is kept on each side of a reply, and of an event's aftermath."""
_UNHEARD_S = 0.5
"""How late speech can be noticed."""
_FAINT = 0.01
"""A sound with lower peaks is the line's own noise."""
_PLAINLY_SPEECH = 0.9
"""Where the voice detector is less sure than this, the sound may be in the wrong format."""
_MOST_PIECES, _MOST_CHARACTERS = 2000, 5000
"""Nobody says more in one reply, and searching a flood of text would hold up the other calls."""
_NO_SPEECH = "Its sound held no speech. Tones, music, noise and voices in the background are no answer"


class Report(NamedTuple):
    """What came of playing a script once."""

    record: CallRecord
    unwritten: dict[int, list[Span]]
    """The agent's speech whose words are wanted and not yet known, by its step."""
    sound: Callable[[float, float], Samples]
    """Gives the agent's sound between two times."""
    doubted: set[int]
    """The steps in which speech was taken for unprompted that may have been an answer."""


class Caller:
    """Plays one script over one line."""

    def __init__(self, line: Line, feed: Feed, silent: SilentCall, transcriber: Transcriber) -> None:
        self._line, self._feed, self._silent, self._rules = line, feed, silent, feed.call.rules
        self._transcriber = transcriber
        self._played: list[_StepPlayer] = []
        self._broken: _StepPlayer | None = None
        """The step in which the call broke off."""
        self._error: str | None = None

    async def play(self, doubted: Collection[int]) -> None:
        """Play each step in turn. Those that an earlier try left in doubt come a little later.

        A call that the agent breaks off keeps the steps that were played before that.
        """
        line, first = self._line, self._feed.steps[0].planned
        try:
            async with line.opened(origin_s=round(first.turn_start_s - first.cut.start_s, 6)):
                if self._silent.greets:
                    await self._wait_out_greeting()
                    line.playout.forget_received()
                else:
                    await line.wait_for(self._feed.abilities.lead_in_s)
                for index in range(len(self._feed.steps)):
                    await self._play_step(index, doubted)
                if line.ended_s is None:
                    last = self._played[-1]
                    await line.connection.finish(
                        last.was_answered if last.is_owed else any(each.was_answered for each in self._played)
                    )
        except CallError as error:
            if isinstance(error, TransientError) or not 0 < len(self._played) < len(self._feed.steps):
                raise
            self._error = f"Turn {len(self._played) + 1}: {error}"[:2000].encode(errors="replace").decode()

    def report(self) -> Report:
        """Work out who spoke when. This takes a while, so call it in a thread."""
        line, heard = self._line, self._line.speech()
        players = [*self._played, *filter(None, [self._broken])]
        starts = [bisect_left(heard, player.turn[0], key=START) for player in players] + [len(heard)]
        agent = list(heard[: starts[0]])
        steps, unwritten, lags_s = [], {}, []
        for index, player in enumerate(self._played):
            until_s = players[index + 1].turn[0] if index + 1 < len(players) else inf
            own, no_answer = player.sift([*agent[-1:], *heard[starts[index] : starts[index + 1]]], until_s)
            agent[-1:] = own
            spoken = [span for span in own if span[1] >= player.turn[0]]
            steps.append(step := player.as_played(spoken, no_answer, until_s))
            lags_s.append(player.lag_s(spoken))
            if not step.is_cut_short and (rest := player.unwritten(spoken, until_s)):
                unwritten[index] = rest
        has_answer = not all(step.no_answer for step in steps)
        agent += heard[starts[len(steps)] :]
        timeline = Timeline(
            caller=tuple(joined((span for player in players for span in player.spans), 0)),
            agent=tuple(agent),
            duration_s=max([line.sent_s, *(start_s for start_s, _ in agent[-1:])]),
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
        doubted = {index for index, player in enumerate(self._played) if player.may_be_chance}
        return Report(record, unwritten, line.playout.samples, doubted)

    async def _play_step(self, index: int, doubted: Collection[int]) -> None:
        line, earlier = self._line, self._played[-2:]
        if len(earlier) == 2 and earlier[0].ran_on and earlier[1].never_paused:
            raise CallError(
                "The agent talked on without a pause, through the caller's last turn too, so the caller hung "
                "up. If its replies are meant to be so long, raise --turn-rule longest_reply_s."
            )
        if index in doubted:
            await line.wait_for(REPLAY_DELAY_S)
        # On a second try, a later step that is in no doubt is known to be answered.
        minds_timers = not (index and doubted) or index in doubted
        player = self._broken = _StepPlayer(line, self._feed, self._silent, index, minds_timers)
        if not index or line.ended_s is None:
            await player.play(self._transcriber)
        if hang_up := player.hang_up():
            raise CallError(hang_up)
        self._played.append(player)
        self._broken = None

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

    def __init__(self, line: Line, feed: Feed, silent: SilentCall, index: int, minds_timers: bool) -> None:
        self._line, self._step, self._rules, self._silent = line, feed.steps[index], feed.call.rules, silent
        self._index, self._is_simulated = index, feed.abilities.is_simulated
        planned = self._step.planned
        self._hears_reply = planned.hears_reply or index + 1 < len(feed.steps)
        self.is_owed = planned.is_for_agent or planned.ends_after_s is None
        """False where any speech is a fault, even what the agent says unprompted."""
        self.turn: Span = line.sent_s, round(line.sent_s + self._step.speech_end_s, 3)
        self._sieve = Sieve(
            line, self._step.original, silent if self.is_owed else SilentCall(), self.turn, minds_timers
        )
        self._event: Span | None = None
        self._written: list[float] = []
        self._bursts: list[Span] = []
        self._words_seen = len(line.playout.words) if index else 0
        self._known: tuple[list[Span] | None, list[Span], float | None] = None, [], None
        """The listener's spans when they were last sifted, the agent's own of them, and the reply's start."""
        self._transcript: list[Sentence] = []
        self._transcribed_s = self.turn[0]
        self._end_s: float | None = None
        self._is_heard_out = self.was_answered = self.ran_on = False
        self.may_be_chance = False
        """Whether speech that was taken for unprompted may be an answer that came at the same time."""
        self.never_paused = False
        """Whether the speech that ran on had been going on since the caller began this turn."""

    async def play(self, transcriber: Transcriber) -> None:
        line, planned = self._line, self._step.planned
        line.set_room_tone(self._step.room_tone)
        await line.say(self._step.turn, self._step.frames)
        if planned.ends_after_s is None:
            await self._await_reply()
        else:
            await self._hear_out(planned.ends_after_s, transcriber)
        if planned.event and self._reply_start_s() is not None:
            await self._play_event(planned.event)
        written = self._writings()
        self._written = [start_s for start_s, _ in (written if self._end_s else written[:1])]
        self._is_heard_out = (self._hears_reply and not planned.event) or bool(self._written)
        self._is_heard_out |= line.ended_s is not None or line.connection.is_replying is False
        self.was_answered = bool(written) or any(end_s > self.turn[1] for _, end_s in line.heard.spans[-1:])

    def hang_up(self) -> str | None:
        """Say how the agent hung up, if it did so before it had answered this turn."""
        # A function that returns has only finished, unless the conversation was to go on.
        how = self._line.connection.hang_up or ("Its function returned." if self._index else None)
        at_s = self._line.ended_s
        if how is None or at_s is None or (at_s >= self.turn[1] and self.was_answered):
            return None
        when = "before" if at_s <= self.turn[0] else "in" if at_s < self.turn[1] else "with no reply to"
        return f"The agent hung up {when} the caller's turn. {how}"

    @property
    def spans(self) -> list[Span]:
        """When the caller made a sound in this step."""
        start_s = self.turn[0]
        spans = [(round(start_s + first, 3), round(start_s + last, 3)) for first, last in self._step.speech]
        spans += [self._event] if self._event and len(self._step.event) else []
        return [span for span in spans if span[0] < self._line.sent_s]

    def sift(self, heard: Sequence[Span], until_s: float) -> tuple[list[Span], str | None]:
        """Keep the agent's real speech up to this step's end. If none of it is an answer, give the reason."""
        line, (start_s, end_s), until_s = self._line, self.turn, min(until_s, self._line.sent_s)
        earlier = [span for span in heard if span[0] < start_s]
        if self._written:
            return [*earlier, *((at_s, at_s) for at_s in self._written)], None
        is_loud = line.playout.samples(start_s, until_s).max(initial=0) > _FAINT
        is_doubtful = is_loud and line.heard.confidence(start_s, until_s) < _PLAINLY_SPEECH
        has_speech = any(last_s > start_s for _, last_s in heard)
        if is_doubtful and (wrong_format := line.playout.wrong_format(has_speech)):
            return earlier, wrong_format
        own, unprompted, has_echo = self._sieve.sift(heard)
        if any(last_s > end_s for _, last_s in own):
            # An agent that does hear the caller has no excuse for talking over them.
            over = [first_s for first_s, _ in joined(unprompted, PHRASE_S) if first_s < end_s]
            kept = [span for span in unprompted if over and span[0] < end_s]
            self.may_be_chance = len(over) < len(joined(unprompted, PHRASE_S))
            return sorted(own + kept), None
        self.may_be_chance = bool(unprompted)
        if not self.is_owed:
            return own, None
        if unprompted or has_echo:
            return own, self._silent.described() if unprompted else ECHO
        is_noise = line.playout.samples(min(end_s, until_s), until_s).max(initial=0) > _FAINT
        return own, _NO_SPEECH if is_noise and not any(span[1] > start_s for span in own) else None

    def as_played(self, spoken: Sequence[Span], no_answer: str | None, until_s: float) -> PlayedStep:
        """Describe the step, given the agent's speech in it and the time at which the next step began."""
        planned, places = self._step.planned, self._places_of_words(until_s)
        sentences = (self._given(spoken, places) or self._transcript) if spoken and self._end_s else []
        given = "".join(self._line.playout.words[place][1] for place in places)
        said = text_of(sentences) or (given.strip() if spoken and self._is_heard_out else "")
        is_known = self._is_heard_out and bool(said or planned.hears_reply)
        return PlayedStep(
            turn=self.turn,
            event=self._event,
            said=said,
            is_cut_short=bool(spoken) and not is_known,
            no_answer=no_answer,
            end_s=self._end_s,
            sentences=tuple(sentences) if planned.awaits else (),
            ran_on=self.ran_on,
        )

    def unwritten(self, spoken: Sequence[Span], until_s: float) -> list[Span]:
        """Return the stretches of this speech that are still to be transcribed, each with its margins."""
        if any(self._line.playout.words[place][1].strip() for place in self._places_of_words(until_s)):
            return []
        rest = [span for span in spoken if span[1] > self._transcribed_s]
        return [
            (max(start_s - _NOTICE_S, self._transcribed_s), min(end_s + _NOTICE_S, until_s))
            for start_s, end_s in joined(rest, PHRASE_S if self._step.planned.awaits else inf)
        ]

    def lag_s(self, spoken: Sequence[Span]) -> float:
        """Return how far our sending fell behind. Once the reply has begun, a late chunk cannot move it."""
        starts_s = (first_s for first_s, last_s in spoken if last_s >= self.turn[1] or first_s == last_s)
        end_s = self._end_s or self._line.sent_s
        return self._line.lag_s(self.turn[0], end_s if self._event else next(starts_s, end_s))

    async def _hear_out(self, quiet_s: float, transcriber: Transcriber) -> None:
        """Listen until the reply has ended, and on through holding lines until it has the awaited phrases."""
        line, planned = self._line, self._step.planned
        given_up_s = line.sent_s + planned.wait_s
        await line.wait(lambda: self._has_begun() or self._has_waited_until(given_up_s))
        is_met = not planned.awaits
        last_s = max(given_up_s if planned.awaits else 0, line.sent_s) + self._rules.longest_reply_s

        def goes_on() -> bool:
            return self._spoken_to_s() > spoken_to_s or self._has_waited_until(given_up_s)

        while self._has_begun():
            await line.wait(lambda: self._has_paused(quiet_s) or line.sent_s >= last_s)
            spoken_to_s = self._spoken_to_s()
            if not self._has_paused(quiet_s):
                # A reply that ended just before the limit has had no time for the whole of a long quiet.
                self.ran_on = not self._has_paused(min(quiet_s, self._rules.quiet_s))
                break
            if is_met or line.sent_s >= given_up_s:
                break
            if not (is_met := await self._has_heard_the_phrases(transcriber, given_up_s)):
                await line.wait(goes_on)
        if self.ran_on and not any(at_s >= self.turn[0] for at_s in line.playout.cleared_s):
            start_s = joined(self._writings() or self._own(), self._rules.quiet_s)[-1][0]
            self.never_paused = start_s < self.turn[0] + self._rules.quiet_s
        self._end_s = line.sent_s

    def _has_begun(self) -> bool:
        return self._reply_start_s() is not None or bool(self._writings())

    def _has_waited_until(self, at_s: float) -> bool:
        """Tell whether the time is up. A sound that may prove to be speech earns a little more."""
        late_s = self._line.sent_s - at_s
        return late_s >= PHRASE_S or (late_s >= 0 and not self._line.has_sounded(_UNHEARD_S))

    def _spoken_to_s(self) -> float:
        return max((end_s for _, end_s in self._writings() or self._own()[-1:]), default=self.turn[1])

    def _has_paused(self, quiet_s: float) -> bool:
        line, playout = self._line, self._line.playout
        if line.connection.is_replying and line.ended_s is None:
            return False
        if not playout.has_sound:
            return line.sent_s >= max(self._spoken_to_s(), self.turn[1]) + quiet_s
        if not line.has_been_quiet(quiet_s):
            return False
        # Words that came after the last speech may be about to be said.
        spoken_to_s = self._spoken_to_s()
        if self._step.planned.awaits and playout.words and playout.voiced_s[-1] > spoken_to_s - _NOTICE_S:
            spoken_to_s = max(spoken_to_s, playout.voiced_s[-1] + self._rules.reply_quiet_s - quiet_s)
        return self._has_waited_until(spoken_to_s + quiet_s)

    async def _has_heard_the_phrases(self, transcriber: Transcriber, given_up_s: float) -> bool:
        """Read the reply so far. The line stays open meanwhile, and a slow transcript is not waited for."""
        line, spoken = self._line, self._writings() or self._own()
        if rest := self.unwritten(spoken, line.sent_s):
            work = asyncio.ensure_future(transcriber.sentences(line.playout.samples, rest))
            try:
                await line.wait(
                    lambda: (
                        work.done() or self._is_simulated or bool(line.ended_s) or line.sent_s >= given_up_s
                    )
                )
                if line.sent_s >= given_up_s:
                    return False
                self._transcript += await work
                self._transcribed_s = rest[-1][1]
            finally:
                work.cancel()
        sentences = self._given(spoken, self._places_of_words(inf)[:_MOST_PIECES]) or self._transcript
        heard = text_of(sentences)[:_MOST_CHARACTERS]
        return all(holds(heard, phrase) for phrase in self._step.planned.awaits)

    def _places_of_words(self, until_s: float) -> range:
        words = self._line.playout.words
        return range(*(bisect_left(words, at_s, key=START) for at_s in (self.turn[0], until_s)))

    def _given(self, spoken: Sequence[Span], places: range) -> list[Sentence]:
        """Time the words that came as text, each by the first speech that can have been theirs."""
        playout, pieces = self._line.playout, []
        stretches = joined(spoken, PHRASE_S)
        for place in places if stretches else ():
            at_s = playout.voiced_s[place]
            soonest = bisect_left(stretches, at_s + _NOTICE_S * (1 if playout.has_sound else -1), key=END)
            start_s, end_s = stretches[min(soonest, len(stretches) - 1)]
            pieces.append(
                Sentence(at_s if start_s < at_s < end_s - _NOTICE_S else start_s, playout.words[place][1])
            )
        return sentences_of(pieces)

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
            if written := self._writings():
                has_ended = line.ended_s is not None or line.connection.is_replying is False
                is_quiet = line.sent_s - written[-1][1] >= rules.reply_quiet_s and not is_replying
                return has_ended or is_quiet or line.sent_s - written[0][0] >= rules.longest_reply_s
            return self._has_waited_until(given_up_s)

        await line.wait(is_over)

    async def _play_event(self, event: Event) -> None:
        line = self._line
        due_s = (self._reply_start_s() or 0) + event.delay_s
        await line.wait(lambda: line.sent_s >= due_s + (0 if line.has_sounded(0.1) else PHRASE_S))
        self._event = line.sent_s, round(line.sent_s + len(self._step.event) / line.rate, 3)
        await line.say(self._step.event)
        await line.wait_for(event.listen_s + _NOTICE_S)

    def _own(self) -> list[Span]:
        """Return the agent's own speech in this step so far."""
        self._reply_start_s()
        return [span for span in self._known[1] if span[1] > self.turn[0]]

    def _reply_start_s(self) -> float | None:
        """Find the speech that follows the turn or outlasts it. A short sound across its end is neither."""
        if self._known[0] is not (heard := self._line.heard.spans):
            recent = heard[max(bisect_left(heard, self.turn[0], key=START) - 1, 0) :]
            turn_end_s, spans = self.turn[1], self._sieve.sift(recent).own
            starts_s = (
                next(first_s for first_s, last_s in spans if last_s > max(start_s, turn_end_s))
                for start_s, end_s in joined(spans, PHRASE_S)
                if start_s >= turn_end_s or (end_s > turn_end_s and end_s - start_s >= PHRASE_S)
            )
            self._known = heard, spans, next(starts_s, None)
        return self._known[2]

    def _writings(self) -> list[Span]:
        """Return the bursts in which an agent that gives no sound has written in this step."""
        playout = self._line.playout
        if playout.has_sound or not self._line.connection.may_write:
            return []
        for at_s, text in playout.words[self._words_seen :]:
            if self._bursts or text.strip():
                self._bursts[-1:] = joined([*self._bursts[-1:], (round(at_s, 3), round(at_s, 3))], PHRASE_S)
        self._words_seen = len(playout.words)
        return self._bursts
