"""The two kinds of work that the scheduler carries out: a request to a model, and a call to an agent.

A job is complete and can go to any worker, but its media is still a reference. Its key is a hash of all that
could change the response, and finds that response in the store.
"""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from math import inf
from typing import Any

from pydantic import JsonValue

from socialcue.axes import templates
from socialcue.calls.feed import Call
from socialcue.core.calls import CallRecord, PlannedCall
from socialcue.core.items import ChoiceItem, Item
from socialcue.core.masking import masked
from socialcue.core.questions import Question, Reply
from socialcue.core.record import fingerprint
from socialcue.media.clip import Clip, ClipRef, Rendering
from socialcue.media.inspect import Source
from socialcue.models.base import Request
from socialcue.routes.base import Needs
from socialcue.store.manifest import Manifest

PLAYING_RULES = {
    "greeting_wait_s",
    "after_greeting_s",
    "longest_greeting_s",
    "reply_quiet_s",
    "longest_reply_s",
}
"""The rules that change how a script is played. The others shape the script, or only how it is read."""
# A recording counts by its content, and a judge that is added later must cost no new call.
_IN_NO_KEY: dict[str, Any] = {"event": {"media"}} | dict.fromkeys(
    ("media", "hears_reply", "has_context", "caller_words"), True
)


@dataclass(frozen=True)
class RequestJob:
    """A question for a model or a judge."""

    response_type = Reply

    model: str
    item: str
    """The id under which the reply is stored."""
    question: Question
    clip: ClipRef | None = None
    system: str | None = None
    params: Mapping[str, JsonValue] = field(default_factory=dict)
    transcript: str | None = None
    """The item's own words, where they are to be sent."""
    to_hear: ClipRef | None = None
    """The sound to transcribe, where the words are to be recognised locally."""
    transcript_template: str | None = None

    @property
    def task(self) -> str:
        return self.question.task

    @property
    def prompt(self) -> str:
        return self.prompt_with(None)

    def key(self) -> str:
        return fingerprint(self.identity(self.model, masked(self.params)))

    def identity(self, model: str, params: Mapping[str, JsonValue]) -> list[object]:
        """List what the key is made of, given the model's name and parameters in the form to be hashed."""
        clips = [ref and ref.identity() for ref in (self.clip, self.to_hear)]
        words = [self.transcript, self.transcript_template]
        return [model, self.question.to_data(), clips, self.system, params, words]

    def prompt_with(self, heard: str | None) -> str:
        """Write the whole prompt, given the words that were recognised in the clip."""
        if self.transcript_template is None:
            return self.question.prompt
        return templates.render(
            self.transcript_template, prompt=self.question.prompt, transcript=self.transcript or heard
        )

    def request(self, clip: Clip | None, heard: str | None = None) -> Request:
        question = self.question
        return Request(
            question.task,
            self.prompt_with(heard),
            clip,
            self.system,
            deepcopy(self.params),  # They are the run's own, and a model may change its copy.
            question.question,
            question.options,
            question.target,
            question.span_s,
            self.transcript or heard,
        )

    def needs(self) -> Needs:
        return (
            needs_of(self.clip, self.clip.duration_s, self.params) if self.clip else Needs(params=self.params)
        )


@dataclass(frozen=True, kw_only=True)
class CallJob(Call):
    """A script for an agent."""

    response_type = CallRecord
    task = "live"

    model: str
    item: str
    """The id under which the record is stored."""

    def key(self) -> str:
        steps = [
            step.model_dump(mode="json", exclude_defaults=True, exclude=_IN_NO_KEY)
            for step in self.script.steps
        ]
        clips = [ref and ref.identity() for ref in (*self.clips, *self.events)]
        rules = self.rules.model_dump(include=PLAYING_RULES)
        identity = [self.model, self.prompt, steps, clips, rules, self.system, masked(self.params)]
        return fingerprint([*identity, line, self.seed] if (line := self.line.to_data()) else identity)

    def needs(self) -> Needs:
        played_s = sum(
            ref.duration_s + step.wait_s for ref, step in zip(self.clips, self.script.steps, strict=True)
        )
        return needs_of(self.clips[0], played_s, self.params)


Job = RequestJob | CallJob


def needs_of(clip: ClipRef, length_s: float, params: Mapping[str, JsonValue]) -> Needs:
    """Describe what a route must take, to be sent so many seconds of a recording."""
    sound, picture = clip.rendering.sound, clip.rendering.picture
    fps, size = (clip.fps, clip.size) if picture else (None, None)
    return Needs(sound, picture, length_s * (sound or picture), fps, params, size)


def request_for(
    question: Question, item: Item, manifest: Manifest, sources: Mapping[str, Source]
) -> RequestJob:
    """Make the only kind of request that a model under test gets. Of the item, only its transcript passes."""
    settings, source = manifest.settings, sources.get(item.media)
    if source is None or question.cut is None:
        return RequestJob(manifest.model, item.id, question)
    clip = ClipRef(source=source, cut=question.cut, rendering=Rendering.of(source.info, settings))
    given = item.transcript if settings.with_transcript == "given" and isinstance(item, ChoiceItem) else None
    to_hear = None
    if settings.with_transcript == "heard":
        to_hear = clip.replace(rendering=Rendering.of(source.info, settings, "audio"))
    return RequestJob(
        manifest.model,
        item.id,
        question,
        clip=None if settings.input == "none" else clip,
        system=settings.system,
        params=settings.params,
        transcript=given or None,
        to_hear=to_hear,
        transcript_template=manifest.templates["transcript"] if given or to_hear else None,
    )


def call_for(planned: PlannedCall, manifest: Manifest, sources: Mapping[str, Source]) -> CallJob:
    """Join a planned call with its recordings and the run's settings."""
    script, settings, clips, events = planned.script, manifest.settings, [], []
    for step in script.steps:
        source, event = sources[step.media], step.event
        # Silence after the end of the file would be a pause that never was.
        cut = step.cut.replace(end_s=min(step.cut.end_s or inf, source.info.duration_s))
        clips.append(ClipRef(source=source, cut=cut, rendering=Rendering.of(source.info, settings)))
        events.append(
            ClipRef(source=sources[event.media], cut=event.cut, rendering=Rendering(sound=True))
            if event and event.media and event.cut
            else None
        )
    return CallJob(
        model=manifest.model,
        item=planned.id,
        script=script,
        clips=clips,
        events=events,
        rules=settings.turn_rules,
        line=settings.line,
        seed=settings.seed,
        prompt=templates.render(manifest.templates[script.template], target=script.target),
        system=settings.system,
        params=settings.params,
    )
