"""What a scene script holds."""

from collections.abc import Callable, Iterable
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from socialcue.core.errors import suggestion
from socialcue.core.items import Options, Step, Text
from socialcue.core.record import Record
from socialcue.suites.stage.drawing import ART, FACES, SHOTS, Framing, frame_shot
from socialcue.suites.stage.voice import TONES, VOICES

EVERYONE = "everyone"
"""A line said to everyone is said to the camera."""
SHORTEST_ASKED_PAUSE_S = 0.4
"""Long enough that neither the next line's sound nor its first frame falls before a when question."""


def _one_of(kind: str, known: Iterable[str]) -> Callable[[str], str]:
    def check(word: str) -> str:
        name = word.strip().lower().replace(" ", "_").replace("-", "_")
        if name not in known:
            raise ValueError(f"unknown {kind} {word!r}. {suggestion(name, known)}")
        return name

    return check


def _clothes(text: str) -> str:
    if len(words := text.split()) != 2:
        raise ValueError(f"wears takes a colour and a garment, such as 'green jacket', not {text!r}.")
    return f"{_one_of('colour', ART['colours'])(words[0])} {_one_of('garment', ART['garments'])(words[1])}"


def _speakable(text: str) -> str:
    if not any(map(str.isalnum, text)):
        raise ValueError(f"{text!r} has no word to say. For silence, set pause_s on the line before.")
    return text


SpokenText = Annotated[str, Field(max_length=400), AfterValidator(_speakable)]
FaceName = Annotated[str, AfterValidator(_one_of("face", FACES))]


class Character(Record):
    voice: Annotated[str, AfterValidator(_one_of("voice", VOICES))]
    wears: Annotated[str, AfterValidator(_clothes)]
    hair: Annotated[str, AfterValidator(_one_of("hair", ART["hair"]))] | None = None
    hair_colour: Annotated[str, AfterValidator(_one_of("hair colour", ART["hair_colours"]))] | None = None
    skin: Annotated[str, AfterValidator(_one_of("skin", ART["skins"]))] | None = None
    glasses: bool = False

    @property
    def description(self) -> str:
        return f"the {VOICES[self.voice].noun} in the {self.wears}"


class Interjection(Record):
    speaker: Text
    say: SpokenText


class WhenQuestion(Record):
    target: Text
    should_speak: bool
    reply: Text | None = None
    """A fitting reply, for the how axis. It is not spoken."""

    @model_validator(mode="after")
    def _only_a_speaker_replies(self) -> Self:
        if self.reply and not self.should_speak:
            raise ValueError("a reply needs should_speak: yes. Change one or remove the other.")
        return self


class WhyQuestion(Record):
    question: Text
    options: Options
    answer: Text
    """The right option's own words, since the options are shuffled."""
    trace: tuple[Step, ...] | None = None

    @model_validator(mode="after")
    def _answer_is_one_option(self) -> Self:
        if len(set(self.options)) < len(self.options):
            raise ValueError("two options are the same. Reword one.")
        if self.answer not in self.options:
            raise ValueError(f"the answer {self.answer!r} is not an option. Copy the right option's words.")
        return self


class ScriptLine(Record):
    speaker: Text
    say: SpokenText
    to: Text | None = None
    """Whom the speaker looks at; by default, whoever else spoke last."""
    shot: Annotated[str, AfterValidator(_one_of("shot", SHOTS))] = "wide"
    face: FaceName | None = None
    """The speaker's, from this line on."""
    listener_face: FaceName | None = None
    tone: Annotated[str, AfterValidator(_one_of("tone", TONES))] = "neutral"
    pause_s: Annotated[float, Field(ge=0, le=30)] | None = None
    """The silence after the line."""
    over: Interjection | None = None
    """What someone else says in the middle of the line."""
    who: bool = False
    when: WhenQuestion | None = None
    why: WhyQuestion | None = None

    @property
    def silence_after_s(self) -> float:
        usual_s = 1.0 if self.when else 0.4
        return usual_s if self.pause_s is None else self.pause_s


class Scene(Record):
    """One variant of a script. Its lines keep their numbers in the script, so that twins can be matched."""

    cast: Annotated[dict[Text, Character], Field(min_length=2, max_length=4)]
    """From left to right."""
    lines: Annotated[dict[int, ScriptLine], Field(min_length=1)]
    set: Annotated[str, AfterValidator(_one_of("set", ART["sets"]))] = "home"
    domain: Text | None = None
    factor: Text | None = None
    """What the twins vary."""
    model_written: bool = False

    def seat(self, name: str) -> int:
        return list(self.cast).index(name)

    def listener(self, number: int) -> str:
        """The person to whom a line is said."""
        line = self.lines[number]
        earlier = [other.speaker for index, other in reversed(self.lines.items()) if index < number]
        names = (line.to, *earlier, *self.cast)
        return next(name for name in names if name in self.cast and name != line.speaker)

    def framing(self, number: int, past_middle: bool) -> Framing:
        line = self.lines[number]
        speaker, listener = self.seat(line.speaker), self.seat(self.listener(number))
        return frame_shot(line.shot, speaker, listener, len(self.cast), past_middle)

    def shown(self, number: int) -> list[frozenset[str]]:
        """Who is in the picture in the first half of a line, and who in the second."""
        halves = (self.framing(number, past_middle) for past_middle in (False, True))
        return [frozenset(list(self.cast)[place.seat] for place in half.places) for half in halves]

    def transcript(self) -> str:
        """The words alone: naming their speakers would answer the who questions."""
        return " ".join(part.say for line in self.lines.values() for part in (line, line.over) if part)


RECORDS: dict[object, type[Record]] = {
    "cast": Character,
    "lines": ScriptLine,
    "over": Interjection,
    "when": WhenQuestion,
    "why": WhyQuestion,
    "trace": Step,
}
"""What each key holds, to suggest the right name for a misspelt one inside it."""
