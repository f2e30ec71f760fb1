"""Read YAML scripts into scenes, one for each variant, and report every mistake with its line."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, ValidationError, model_validator

from socialcue.core.errors import InputError, listing, suggestion
from socialcue.core.items import Options, Step, Text
from socialcue.core.record import Record
from socialcue.suites.stage.document import Location, ScriptProblem, YamlDocument, explained, one_of
from socialcue.suites.stage.drawing import ART, FACES, SHOTS, Framing, frame_shot
from socialcue.suites.stage.voice import TONES, VOICES

EVERYONE = "everyone"
"""A line said to everyone is said to the camera."""
_SHORTEST_ASKED_PAUSE_S = 0.4
"""This pause keeps the next line's sound and its first frame from falling before a when question."""


def _clothes(text: str) -> str:
    if len(words := text.split()) != 2:
        raise ValueError(f"wears takes a colour and a garment, such as 'green jacket', not {text!r}.")
    return f"{one_of('colour', ART['colours'])(words[0])} {one_of('garment', ART['garments'])(words[1])}"


def _speakable(text: str) -> str:
    if not any(map(str.isalnum, text)):
        raise ValueError(f"{text!r} has no word to say. For silence, set pause_s on the line before.")
    return text


SpokenText = Annotated[str, Field(max_length=400), AfterValidator(_speakable)]
FaceName = Annotated[str, AfterValidator(one_of("face", FACES))]


class Character(Record):
    voice: Annotated[str, AfterValidator(one_of("voice", VOICES))]
    wears: Annotated[str, AfterValidator(_clothes)]
    hair: Annotated[str, AfterValidator(one_of("hair", ART["hair"]))] | None = None
    hair_colour: Annotated[str, AfterValidator(one_of("hair colour", ART["hair_colours"]))] | None = None
    skin: Annotated[str, AfterValidator(one_of("skin", ART["skins"]))] | None = None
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
    shot: Annotated[str, AfterValidator(one_of("shot", SHOTS))] = "wide"
    face: FaceName | None = None
    """The speaker's face, from this line on."""
    listener_face: FaceName | None = None
    tone: Annotated[str, AfterValidator(one_of("tone", TONES))] = "neutral"
    pause_s: Annotated[float, Field(ge=0, le=30)] | None = None
    """The silence after the line."""
    over: Interjection | None = None
    """What someone else says in the middle of the line."""
    who: bool = False
    when: WhenQuestion | None = None
    why: WhyQuestion | None = None
    feeling: Text | None = None
    """What the face or the tone shows, for the emotion axis. The delivery is the turn up to here."""

    @property
    def silence_after_s(self) -> float:
        usual_s = 1.0 if self.when else 0.4
        return usual_s if self.pause_s is None else self.pause_s


class Scene(Record):
    """One variant of a script. Its lines keep their numbers in the script, so that twins can be matched."""

    cast: Annotated[dict[Text, Character], Field(min_length=2, max_length=4)]
    """The characters by name, from left to right."""
    lines: Annotated[dict[int, ScriptLine], Field(min_length=1)]
    set: Annotated[str, AfterValidator(one_of("set", ART["sets"]))] = "home"
    domain: Text | None = None
    factor: Text | None = None
    """What the twins vary."""
    model_written: bool = False

    def seat(self, name: str) -> int:
        return list(self.cast).index(name)

    def listener(self, number: int) -> str:
        """Return the name of the person to whom a line is said."""
        line = self.lines[number]
        earlier = [other.speaker for index, other in reversed(self.lines.items()) if index < number]
        names = (line.to, *earlier, *self.cast)
        return next(name for name in names if name in self.cast and name != line.speaker)

    def framing(self, number: int, past_middle: bool) -> Framing:
        line = self.lines[number]
        speaker, listener = self.seat(line.speaker), self.seat(self.listener(number))
        return frame_shot(line.shot, speaker, listener, len(self.cast), past_middle)

    def shown(self, number: int) -> list[frozenset[str]]:
        """Return who is in the picture in the first half of a line, and who in the second."""
        halves = (self.framing(number, past_middle) for past_middle in (False, True))
        return [frozenset(list(self.cast)[place.seat] for place in half.places) for half in halves]

    def transcript(self) -> str:
        """Return the words without their speakers, whose names would answer the who questions."""
        return " ".join(part.say for line in self.lines.values() for part in (line, line.over) if part)


_KEYS_UNDER = {
    None: [*Scene.model_fields],
    "cast": [*Character.model_fields],
    "lines": [*ScriptLine.model_fields, "twins", "only"],
    "over": [*Interjection.model_fields],
    "when": [*WhenQuestion.model_fields],
    "why": [*WhyQuestion.model_fields],
    "trace": [*Step.model_fields],
}

Scenes = dict[str | None, Scene]
"""A script's scenes by variant. A script without twins has one scene, under None."""


def read_scripts(source: Path) -> dict[Path, Scenes]:
    paths = [source]
    if source.is_dir():
        paths = sorted(path for path in source.glob("[!.]*") if path.suffix.lower() in (".yaml", ".yml"))
    if not paths:
        raise InputError(f"{source} holds no scene script. Give a .yaml file, or a folder of them.")
    scripts, problems = {}, []
    for path in paths:
        if (first := next(each for each in paths if each.stem.lower() == path.stem.lower())) != path:
            problems.append(f"{path} and {first} would name the same scene. Rename one.")
        try:
            scripts[path], found = _read_script(YamlDocument(path))
        except InputError as error:
            found = [str(error)]
        problems += found
    if problems:
        raise InputError(problems[0] if len(problems) == 1 else listing("Nothing was staged:", problems))
    return scripts


def _read_script(document: YamlDocument) -> tuple[Scenes, list[str]]:
    if faults := list(_outline_problems(document.data)) or list(_twin_problems(document.data)):
        return {}, [f"{document.place(where)}: {message}" for where, message in faults]
    scenes, problems = {}, []
    for variant in _variant_names(document.data) or [None]:
        lines = {
            number: _in_variant(line, variant)
            for number, line in enumerate(document.data["lines"])
            if line.get("only", variant) == variant
        }
        try:
            scene = scenes[variant] = Scene.model_validate(document.data | {"lines": lines})
            found = [*_shared_traits(scene), *(list(_misnamed(scene)) or _unanswerable(scene))]
        except ValidationError as error:
            found = [explained(detail, _KEYS_UNDER) for detail in error.errors()]
        problems += [
            f"{document.place(_in_twin(document, where, variant))}: {message}" for where, message in found
        ]
    return scenes, list(dict.fromkeys(problems))


def _in_twin(document: YamlDocument, location: Location, variant: str | None) -> Location:
    """Find where a value is written. One that a twin changes is on the twin's line."""
    in_twin = (*location[:2], "twins", variant or "", *location[2:])
    only_in_twin = in_twin[:5] in document.lines and location[:3] not in document.lines
    return in_twin if only_in_twin or (location[2:] and in_twin in document.lines) else location


def _variant_names(data: Any) -> list[Any]:
    """Return the names of a script's variants, which the first line with twins lists."""
    return next((list(line["twins"]) for line in data["lines"] if "twins" in line), [])


def _outline_problems(data: Any) -> Iterator[ScriptProblem]:
    """Yield what would keep the script from being split into its variants."""
    if not isinstance(data, dict):
        yield (), "not a scene script, which has a 'cast' and a list of 'lines'."
    elif "conversations" in data:
        yield ("conversations",), "a script of conversations is staged alone. Give its file, not its folder."
    elif not isinstance(data.get("lines"), list):
        for key in (key for key in data if key not in Scene.model_fields):
            yield (key,), f"unknown key {key!r}. {suggestion(key, Scene.model_fields)}"
        yield ("lines",), "a script needs a list of 'lines', each of which starts with '- speaker:'."
    else:
        for number, line in enumerate(data["lines"]):
            if not isinstance(line, dict):
                yield ("lines", number), "a line needs the keys 'speaker' and 'say'."
            elif not isinstance(twins := line.get("twins", {}), dict) or not all(
                isinstance(changes or {}, dict) for changes in twins.values()
            ):
                yield ("lines", number, "twins"), "give each twin's name and keys, as in 'far: {shot: wide}'."


def _twin_problems(data: Any) -> Iterator[ScriptProblem]:
    variants = _variant_names(data)
    for number, line in enumerate(data["lines"]):
        if "twins" in line and "factor" not in data:
            yield ("lines", number, "twins"), "twins need a 'factor' at the top, which names what they vary."
        # A misspelt name would otherwise become one more variant.
        named: list[tuple[Location, Any]] = [(("twins", name), name) for name in line.get("twins", {})]
        named += [(("only",), line["only"])] if "only" in line else []
        for keys, name in named:
            if name not in variants:
                hint = suggestion(str(name), variants) if variants else "No line has twins."
                yield ("lines", number, *keys), f"unknown twin {name!r}. {hint}"


def _in_variant(line: dict[str, Any], variant: str | None) -> Any:
    shared = {key: value for key, value in line.items() if key not in ("twins", "only")}
    return _merged(shared, line.get("twins", {}).get(variant) or {})


def _merged(base: Any, changes: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(changes, dict)):
        return changes
    return base | {key: _merged(base.get(key), value) for key, value in changes.items()}


def _shared_traits(scene: Scene) -> Iterator[ScriptProblem]:
    owners: dict[str, str] = {}
    for name, character in scene.cast.items():
        colour = character.wears.split()[0]
        for key, trait in (("voice", f"the voice {character.voice}"), ("wears", f"the colour {colour}")):
            if (owner := owners.setdefault(trait, name)) != name:
                yield ("cast", name, key), f"{owner} already has {trait}. Choose another, to tell them apart."


def _misnamed(scene: Scene) -> Iterator[ScriptProblem]:
    for number, line in scene.lines.items():
        names: dict[Location, str | None] = {
            ("speaker",): line.speaker,
            ("to",): None if line.to == EVERYONE else line.to,
            ("over", "speaker"): line.over.speaker if line.over else None,
            ("when", "target"): line.when.target if line.when else None,
        }
        for keys, name in names.items():
            where = ("lines", number, *keys)
            if name is not None and name not in scene.cast:
                yield where, f"unknown speaker {name!r}. {suggestion(name, scene.cast)}"
            elif name == line.speaker and keys != ("speaker",):
                yield where, f"{name} is the one who says this line. Name someone else."


def _unanswerable(scene: Scene) -> Iterator[ScriptProblem]:
    """Yield each question that a viewer could not answer from the clip."""
    seen: set[str] = set()
    seen_speaking: set[str] = set()
    for number, line in scene.lines.items():
        shown = frozenset.union(*scene.shown(number))
        seen |= shown
        seen_speaking |= shown & {line.speaker}
        if line.who and line.speaker not in seen_speaking:
            message = f"{line.speaker} has not been seen speaking, so no viewer could place the voice."
            yield ("lines", number, "who"), f"{message} Give them an earlier line on screen."
        if line.who and all(other.say == line.say for other in scene.lines.values()):
            yield ("lines", number, "who"), "a who question takes its wrong words from another line. Add one."
        if line.when and line.when.target not in seen:
            message = f"{line.when.target} has not been on screen yet."
            yield ("lines", number, "when", "target"), f"{message} Show them in this line or an earlier one."
        if line.when and line.silence_after_s < _SHORTEST_ASKED_PAUSE_S:
            message = f"a when question needs a pause_s of at least {_SHORTEST_ASKED_PAUSE_S}."
            yield ("lines", number, "pause_s"), message
