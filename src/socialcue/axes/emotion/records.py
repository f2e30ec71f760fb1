"""One delivery of a line, and what came of it."""

from typing import Annotated, Literal, NamedTuple

from pydantic import AfterValidator, Field

from socialcue.axes.emotion.voice import Voice
from socialcue.core.items import LETTERS, Item, Text
from socialcue.core.outcomes import Outcome
from socialcue.core.timeline import Channel, Cut

CHOICE, REPLY, CALL = "emotion", "emotion_reply", "emotion_call"
"""The parts: the question on the feeling, the request for a reply, and the call that replaces both."""
FEELING, NEUTRAL = "feeling", "neutral"
"""The tag that every outcome gets, and the feeling against which the others are shown."""

Feeling = Annotated[Text, AfterValidator(lambda name: " ".join(name.lower().split()))]


class EmotionItem(Item):
    """One delivery of words that do not themselves say how the speaker feels."""

    identity_fields = ("feeling", "words", "options")

    axis: Literal["emotion"]
    feeling: Feeling
    words: Text
    twin: Text
    """A name shared by one speaker's deliveries of the same words."""
    speaker: Text | None = None
    """Groups items for statistics; by default, the recording or else the twin."""
    channel: Channel | None = None
    """The side of a two-channel recording that has the speaker."""
    options: tuple[Text, ...] = ()
    """The twin's feelings. They are filled in afresh whenever the suite is read."""

    @property
    def cut(self) -> Cut:
        return Cut(start_s=self.start_s, end_s=self.end_s, channel=self.channel)

    @property
    def label(self) -> str | None:
        return dict(zip(self.options, LETTERS, strict=False)).get(self.feeling)

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(LETTERS[: len(self.options)])

    @property
    def person_question(self) -> tuple[str, tuple[str, ...]]:
        return "How does this person feel?", self.options

    @property
    def facts(self) -> dict[str, str | None]:
        return {"Words": self.words}

    @property
    def unit(self) -> str:
        return self.speaker or self.recording or self.twin

    @property
    def goes_with(self) -> str:
        return f"twin {self.twin}"


class Rival(NamedTuple):
    """The reply to the same speaker's delivery with another feeling."""

    utterance: str | None
    voice: Voice | None


class EmotionOutcome(Outcome):
    utterance: str | None = None
    """The words of its reply. They are empty if it gave none, and None if they are not known."""
    voice: Voice | None = None
    words_change: float | None = None
    voice_change: float | None = None
    """Both are the percent of this reply's triples in which replies to one feeling were the most alike."""
    fit: float | None = None
    """The percent of its pairings with the twin's other replies that the judges gave to it."""
    no_judge: bool = False
    meaning: tuple[float, ...] | None = Field(None, exclude=True, repr=False)
    """The embedding of its words."""
    rivals: tuple[Rival, ...] = Field((), exclude=True, repr=False)

    @property
    def reply_part(self) -> str | None:
        """The part that was to bring a reply. An import may have none."""
        return next((part for part in (REPLY, CALL) if part in self.parts), None)

    @property
    def fields_always_shown(self) -> tuple[str, ...]:
        return (*super().fields_always_shown, "utterance", "words_change", "voice_change", "fit")

    def cells(self) -> dict[str, object]:
        return super().cells() | {"how": self.utterance}
