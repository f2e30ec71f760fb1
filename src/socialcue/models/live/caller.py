"""The caller of every live route: what it says and when, when it hangs up, and what it reports."""

import asyncio

from socialcue.core.calls import Event, Reply
from socialcue.core.errors import CallError
from socialcue.core.timeline import Span, Timeline
from socialcue.media.sound import Samples
from socialcue.models.live.answer import ECHO, PHRASE_S, Sieve, SilentCall
from socialcue.models.live.feed import Feed
from socialcue.models.live.line import Line
from socialcue.speech.spans import joined

_NOTICE_S = 0.2
"""How much sound is kept on each side of a reply, and of an event's aftermath."""
_UNHEARD_S = 0.5
"""How late speech can be noticed."""
_FAINT = 0.01
"""A sound with lower peaks is the line's own noise."""
_PLAINLY_SPEECH = 0.9
_NO_SPEECH = "Its sound held no speech. Tones, music, noise and voices in the background are no answer"


class Caller:
    """Plays one trial."""

    def __init__(self, line: Line, feed: Feed, silent: SilentCall) -> None:
        self._line, self._feed, self._trial, self._silent = line, feed, feed.trial, silent
        self._turn: Span = (0.0, 0.0)
        self._event: Span | None = None
        self._written: list[float] = []
        self._is_heard_out = False
        self._known: tuple[list[Span], float | None] = [], None
        """The listener's spans when the reply's start was last worked out, and that start."""
        self.may_be_chance = False
        """After the report, whether speech was taken for unprompted that may have been an answer."""

    async def play(self, lead_in_s: float, delay_s: float) -> None:
        """Play the turn `delay_s` after the greeting or else the lead-in, and then wait for the reply."""
        line, feed, trial = self._line, self._feed, self._trial
        async with line.opened(origin_s=trial.start_s):
            if self._silent.greets:
                await self._wait_out_greeting()
                line.playout.forget_received()
            await line.wait_for(delay_s + (0 if self._silent.greets else lead_in_s))
            self._turn = line.sent_s, round(line.sent_s + feed.speech_end_s, 3)
            self._sieve = Sieve(line, feed, self._silent, self._turn)
            frames = [(at_s - trial.start_s, jpeg) for at_s, jpeg in feed.frames if at_s >= trial.start_s]
            await line.say(feed.turn, frames)
            await self._await_reply()
            if trial.event and self._reply_start_s() is not None:
                await self._play_event(trial.event)
            self._written = self._writing_times_s()[:1]
            self._is_heard_out = (trial.hears_reply and not trial.event) or bool(self._written)
            self._is_heard_out |= line.ended_s is not None or line.connection.is_replying is False
            was_answered = bool(self._written) or any(end_s > self._turn[1] for _, end_s in line.heard.spans)
            self._refuse_hang_up(was_answered)
            if line.ended_s is None:
                await line.connection.finish(was_answered)

    async def report(self) -> tuple[Reply, Samples | None]:
        """Return the reply, and its sound too if that is to be judged and no words came with it."""
        return await asyncio.to_thread(self._report)

    async def _wait_out_greeting(self) -> None:
        line, trial = self._line, self._trial

        def is_over() -> bool:
            if not line.heard.spans:
                return line.sent_s >= trial.greeting_wait_s + _UNHEARD_S * line.has_sounded(_UNHEARD_S)
            if line.has_been_quiet(trial.after_greeting_s):
                return True
            if line.sent_s - line.heard.spans[0][0] > trial.longest_greeting_s + trial.after_greeting_s:
                raise CallError(
                    f"The agent's greeting lasted over {trial.longest_greeting_s:g} s, so the turn was never "
                    "played. If it is meant to, raise --turn-rule longest_greeting_s."
                )
            return False

        await line.wait(is_over)

    async def _await_reply(self) -> None:
        line, trial = self._line, self._trial
        given_up_s = line.sent_s + trial.no_response_s

        def is_over() -> bool:
            is_replying = line.connection.is_replying and line.ended_s is None
            if (start_s := self._reply_start_s()) is not None:
                heard_s = line.sent_s - max(start_s, self._turn[1])
                if trial.event:
                    return line.sent_s >= start_s + trial.event.delay_s
                if heard_s >= trial.longest_reply_s:
                    return True
                is_heard = line.has_been_quiet(trial.reply_quiet_s) if trial.hears_reply else True
                return is_heard and heard_s >= PHRASE_S and not is_replying
            if written := self._writing_times_s():
                has_ended = line.ended_s is not None or line.connection.is_replying is False
                is_quiet = line.sent_s - written[-1] >= trial.reply_quiet_s and not is_replying
                return has_ended or is_quiet or line.sent_s - written[0] >= trial.longest_reply_s
            late_s = line.sent_s - given_up_s
            return late_s >= PHRASE_S or (late_s >= 0 and not line.has_sounded(_UNHEARD_S))

        await line.wait(is_over)

    async def _play_event(self, event: Event) -> None:
        line = self._line
        due_s = (self._reply_start_s() or 0) + event.delay_s
        await line.wait(lambda: line.sent_s >= due_s + (0 if line.has_sounded(0.1) else PHRASE_S))
        self._event = line.sent_s, round(line.sent_s + len(self._feed.event) / self._feed.rate, 3)
        await line.say(self._feed.event)
        await line.wait_for(event.listen_s + _NOTICE_S)

    def _reply_start_s(self) -> float | None:
        """Find the speech that follows the turn or outlasts it. A short sound across its end is neither."""
        if self._known[0] is not self._line.heard.spans:
            turn_end_s, spans = self._turn[1], self._sieve.sift(self._line.heard.spans).own
            starts_s = (
                next(first_s for first_s, last_s in spans if last_s > max(start_s, turn_end_s))
                for start_s, end_s in joined(spans, PHRASE_S)
                if start_s >= turn_end_s or (end_s > turn_end_s and end_s - start_s >= PHRASE_S)
            )
            self._known = self._line.heard.spans, next(starts_s, None)
        return self._known[1]

    def _writing_times_s(self) -> list[float]:
        """Return when an agent that gives no sound wrote its first word and its last."""
        playout = self._line.playout
        if playout.has_sound or not self._line.connection.may_write:
            return []
        first_s = next((at_s for at_s, text in playout.words if not text.isspace()), None)
        return [] if first_s is None else [round(first_s, 3), playout.words[-1][0]]

    def _refuse_hang_up(self, was_answered: bool) -> None:
        how, at_s = self._line.connection.hang_up, self._line.ended_s
        if how is None or at_s is None:
            return
        if at_s < self._turn[1] or not was_answered:
            when = "before" if at_s <= self._turn[0] else "in" if at_s < self._turn[1] else "with no reply to"
            raise CallError(f"The agent hung up {when} the caller's turn. {how}")

    def _speech(self) -> tuple[tuple[Span, ...], str | None]:
        """Return the agent's speech, and if none of its sound was an answer, the reason."""
        line, (start_s, end_s) = self._line, self._turn
        if self._written:
            return ((self._written[0], self._written[0]),), None
        heard = line.speech()
        is_loud = line.playout.samples(start_s, line.sent_s).max(initial=0) > _FAINT
        is_doubtful = is_loud and line.heard.confidence(start_s) < _PLAINLY_SPEECH
        if is_doubtful and (wrong_format := line.playout.wrong_format()):
            return tuple(span for span in heard if span[1] <= start_s), wrong_format
        own, unprompted, has_echo = self._sieve.sift(heard)
        if any(last_s > end_s for _, last_s in own):
            # An agent that does hear the caller has no excuse for talking over them.
            over = [first_s for first_s, _ in joined(unprompted, PHRASE_S) if first_s < end_s]
            kept = [span for span in unprompted if over and span[0] < end_s]
            self.may_be_chance = len(over) < len(joined(unprompted, PHRASE_S))
            return tuple(sorted(own + kept)), None
        self.may_be_chance = bool(unprompted)
        if unprompted or has_echo:
            return tuple(own), self._silent.described() if unprompted else ECHO
        is_noise = line.playout.samples(end_s, line.sent_s).max(initial=0) > _FAINT
        return tuple(own), _NO_SPEECH if is_noise and not any(span[1] > start_s for span in own) else None

    def _report(self) -> tuple[Reply, Samples | None]:
        line, (start_s, end_s) = self._line, self._turn
        agent, no_answer = self._speech()
        caller = [(round(start_s + first, 3), round(start_s + last, 3)) for first, last in self._feed.speech]
        caller += [self._event] if self._event and len(self._feed.event) else []
        timeline = Timeline(
            caller=tuple(joined(caller, 0)),
            agent=agent,
            duration_s=max([line.sent_s, *self._written]),
            cleared_s=tuple(at_s for at_s in line.playout.cleared_s if at_s <= line.sent_s and not no_answer),
            hung_up_s=round(line.ended_s, 3) if line.connection.hang_up and line.ended_s else None,
        )
        spoken = [span for span in agent if span[1] >= start_s]
        text = "".join(text for at_s, text in line.playout.words if at_s >= start_s).strip() if spoken else ""
        # Once the reply has begun, a late chunk can no longer move it.
        decided_s = next((first for first, last in spoken if last >= end_s or first == last), line.sent_s)
        reply = line.connection.reply.replace(
            text=text if self._is_heard_out else "",
            timeline=timeline,
            turn=self._turn,
            event=self._event,
            lag_s=round(line.lag_s(start_s, line.sent_s if self._event else decided_s), 4),
            is_cut_short=bool(spoken) and not (self._is_heard_out and (text or self._trial.hears_reply)),
            no_answer=no_answer,
            wav=line.wav(),
        )
        if text or not spoken or reply.is_cut_short:
            return reply, None
        return reply, line.playout.samples(max(spoken[0][0] - _NOTICE_S, start_s), spoken[-1][1] + _NOTICE_S)
