"""One call, complete and ready for any worker, with its media still a reference."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from math import inf
from typing import Any

from pydantic import JsonValue

from socialcue.axes import templates
from socialcue.core.calls import Question
from socialcue.core.items import ChoiceItem, Item
from socialcue.core.masking import masked
from socialcue.core.record import fingerprint
from socialcue.media.clip import Clip, ClipRef, Rendering
from socialcue.media.inspect import Source
from socialcue.models.base import Model, Needs, Request
from socialcue.models.live.feed import LiveRequest
from socialcue.models.live.model import LiveModel
from socialcue.store.manifest import Manifest


@dataclass(frozen=True)
class Call:
    model: str
    question: Question
    clip: ClipRef | None = None
    system: str | None = None
    params: Mapping[str, JsonValue] = field(default_factory=dict)
    transcript: str | None = None
    """The item's own words, where they are to be sent."""
    to_hear: ClipRef | None = None
    """The sound to transcribe, where the words are to be recognised locally."""
    transcript_template: str | None = None
    event: ClipRef | None = None
    """The second clip of a live call."""

    def key(self, **older_fields: JsonValue) -> str:
        """A hash of everything that could change the reply. It needs no key: a mask gives the same."""
        return self.key_as(self.model, masked(self.params), **older_fields)

    def key_as(self, model: str, params: Mapping[str, JsonValue], **older_fields: JsonValue) -> str:
        clips = [ref and ref.identity() for ref in (self.clip, self.to_hear)]
        clips += [self.event.identity()] if self.event else []
        words = [self.transcript, self.transcript_template]
        return fingerprint([model, self.question.to_data() | older_fields, clips, self.system, params, words])

    def prompt(self, heard: str | None = None) -> str:
        if self.transcript_template is None:
            return self.question.prompt
        return templates.render(
            self.transcript_template, prompt=self.question.prompt, transcript=self.transcript or heard
        )

    def request(self, clip: Clip | None, heard: str | None = None) -> Request:
        fields: dict[str, Any] = self.question.model_dump(exclude={"prompt", "cut", "trial"}) | {
            "prompt": self.prompt(heard),
            "clip": clip,
            "system": self.system,
            "params": deepcopy(self.params),  # They are the run's own, and a model may change its copy.
            "transcript": self.transcript or heard,
        }
        if self.question.trial and self.clip:
            return LiveRequest(**fields, trial=self.question.trial, turn=self.clip, event=self.event)
        return Request(**fields)

    def clip_to_cut(self, model: Model[Any]) -> ClipRef | None:
        """A live call's sound is read straight from its recording, which leaves the pictures."""
        if self.clip is None or not isinstance(model, LiveModel):
            return self.clip
        if not self.clip.rendering.picture or model.frames_per_s == 0:
            return None
        return self.clip.replace(rendering=self.clip.rendering.replace(sound=False))

    @property
    def longest_stream_s(self) -> float:
        """The most that a live call can take, if it waits for two silent calls and is played twice."""
        if (trial := self.question.trial) is None:
            return 0.0
        clips_s = sum(ref.duration_s for ref in (self.clip, self.event) if ref)
        return 4 * (clips_s + trial.longest_waits_s)

    def needs(self) -> Needs:
        if self.clip is None:
            return Needs(params=self.params)
        rendering = self.clip.rendering
        fps = self.clip.fps if rendering.picture else None
        clip_s = self.clip.duration_s + (self.question.trial.no_response_s if self.question.trial else 0)
        return Needs(rendering.sound, rendering.picture, clip_s, fps, self.params, self.clip.size)


def call_for(question: Question, item: Item, manifest: Manifest, sources: Mapping[str, Source]) -> Call:
    """The only way from an item to the model under test. Of the item, only its transcript can pass."""
    settings, source = manifest.settings, sources.get(item.media)
    if source is None or question.cut is None:
        return Call(manifest.model, question)
    cut = question.cut
    if question.task == "live" and cut.floor_s is None:
        # Silence after the end of the file would be a pause that never was.
        cut = cut.replace(end_s=min(cut.end_s or inf, source.info.duration_s))
    clip = ClipRef(source=source, cut=cut, rendering=Rendering.of(source.info, settings))
    given = item.transcript if settings.with_transcript == "given" and isinstance(item, ChoiceItem) else None
    to_hear = None
    if settings.with_transcript == "heard":
        to_hear = clip.replace(rendering=Rendering.of(source.info, settings, "audio"))
    event = None
    if (given_event := question.trial and question.trial.event) and given_event.cut:
        event = ClipRef(
            source=sources[given_event.media or item.media],
            cut=given_event.cut,
            rendering=Rendering(sound=True),
        )
    return Call(
        manifest.model,
        question,
        clip=None if settings.input == "none" else clip,
        system=settings.system,
        params=settings.params,
        transcript=given or None,
        to_hear=to_hear,
        transcript_template=manifest.templates["transcript"] if given or to_hear else None,
        event=event,
    )
