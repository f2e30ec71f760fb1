"""Read a YAML script of conversations: what callers say, turn by turn, and what they expect of the agent."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from shlex import quote
from typing import Annotated, Any, NamedTuple, Self

from pydantic import AfterValidator, Field, ValidationError, model_validator

from socialcue.axes.when.records import Phrases
from socialcue.core.errors import InputError, suggestion
from socialcue.core.items import TURN, Seconds, Text, check_order
from socialcue.core.record import Record
from socialcue.core.timeline import Channel
from socialcue.suites.stage.document import Location, ScriptProblem, YamlDocument, explained, one_of
from socialcue.suites.stage.voice import TONES, VOICES

_MARK = re.compile(r"\[([^\[\]]*)\]")
_PAUSE = re.compile(r"(\d+(?:[.,]\d*)?|[.,]\d+) ?(s|ms)?")
_LONGEST_PAUSE_S = 30
_HANDOVER_S = 0.4
"""The pause before another voice, where the script gives none."""
_MARKS = "Brackets hold a pause in seconds, as in [0.7], or the voice that goes on, as in [cori]."
_NAME = re.compile(r"[^\W_]+(?:[ .'’-]{1,2}[^\W_]+){0,5}\.?")

Voice = Annotated[str, AfterValidator(one_of("voice", VOICES))]


class Phrase(NamedTuple):
    """Words that one voice says without a pause."""

    pause_s: float
    """The silence before them."""
    voice: str
    text: str


def phrases_of(say: str, voice: str) -> list[Phrase]:
    """Split a line at its pauses and its changes of voice."""
    phrases: list[Phrase] = []
    pause_s: float | None = None
    for place, part in enumerate(map(str.strip, _MARK.split(say))):
        if place % 2 == 0:
            if "[" in part or "]" in part:
                raise ValueError(f"a bracket in {part!r:.60} has no partner. {_MARKS}")
            if any(map(str.isalnum, part)):
                usual_s = _HANDOVER_S if phrases else 0
                phrases.append(Phrase(usual_s if pause_s is None else pause_s, voice, part))
                pause_s = None
        elif found := _PAUSE.fullmatch(part.lower()):
            pause_s = (pause_s or 0) + float(found[1].replace(",", ".")) / (1000 if found[2] == "ms" else 1)
            if pause_s > _LONGEST_PAUSE_S:
                raise ValueError(f"[{part}] makes a pause of over {_LONGEST_PAUSE_S} seconds. Shorten it.")
        elif (voice := part.lower()) not in VOICES:
            raise ValueError(f"[{part}] is no pause and no voice. {_MARKS} {suggestion(part, VOICES)}")
    if not phrases:
        raise ValueError(f"{say!r} has no word to say. Write the caller's words, or remove the turn.")
    if pause_s is not None:
        raise ValueError("the line ends in a pause. Remove it, since the caller waits after every turn.")
    return phrases


def _sayable(say: str) -> str:
    phrases_of(say, "")
    return say


def _a_name(name: str) -> str:
    if not _NAME.fullmatch(name):
        raise ValueError(f"{name!r:.60} cannot be said as a name. Give a word or a few, such as Alexa.")
    return name


Line = Annotated[str, Field(max_length=2000), AfterValidator(_sayable)]


class ScriptTurn(Record):
    say: Line | None = None
    voice: Voice | None = None
    tone: Annotated[str, AfterValidator(one_of("tone", TONES))] = "neutral"
    play: Text | None = None
    """A recording to play in place of typed words."""
    start_s: Seconds = 0.0
    end_s: Seconds | None = None
    channel: Channel | None = None
    words: Text | None = None
    """What is said in that recording."""
    expect: Annotated[str, AfterValidator(one_of("expectation", ("reply", "silence")))] = "reply"
    reply: Line | None = None
    """A fitting reply. Judges see it, and a model that is only asked hears it before the later turns."""
    reply_has: Phrases = ()
    reply_lacks: Phrases = ()
    tags: dict[Text, Text] = Field(default_factory=dict)
    twin: Text | None = None

    @model_validator(mode="before")
    @classmethod
    def _bare_text_is_said(cls, given: Any) -> Any:
        return {"say": given} if isinstance(given, str) else given

    @model_validator(mode="after")
    def _keys_agree(self) -> Self:
        given = self.model_fields_set
        if self.say and self.play:
            raise ValueError("a turn has 'say' or 'play', not both. Give a recording's words as 'words'.")
        if not (self.say or self.play):
            raise ValueError("a turn needs 'say', with the words, or 'play', with a recording. Add one.")
        needed, its_own = (
            ("say", {"tone"}) if self.play else ("play", {"start_s", "end_s", "channel", "words"})
        )
        if stray := given & its_own:
            raise ValueError(f"{min(stray)!r} goes only with {needed!r}. Remove it.")
        check_order(self.start_s, self.end_s)
        if self.expect == "silence" and (self.reply or self.reply_has):
            key = "reply" if self.reply else "reply_has"
            raise ValueError(f"{key!r} needs a reply, but this turn expects silence. Remove one of them.")
        if both := set(map(str.casefold, self.reply_has)) & set(map(str.casefold, self.reply_lacks)):
            raise ValueError(f"{min(both)!r} is in both reply_has and reply_lacks. Keep it in one.")
        return self


class ScriptConversation(Record):
    name: Annotated[Text, Field(max_length=80)]
    turns: Annotated[tuple[ScriptTurn, ...], Field(min_length=1)]
    voice: Voice | None = None
    tags: dict[Text, Text] = Field(default_factory=dict)


class Conversations(Record):
    conversations: Annotated[tuple[ScriptConversation, ...], Field(min_length=1)]
    voice: Voice = "john"
    assistant: Annotated[str, AfterValidator(_a_name)] | None = None
    """The name by which the callers address the agent."""
    model_written: bool = False


_KEYS_UNDER = {
    None: [*Conversations.model_fields],
    "conversations": [*ScriptConversation.model_fields],
    "turns": [*ScriptTurn.model_fields],
}


@dataclass(frozen=True)
class ConversationScript:
    document: YamlDocument
    content: Conversations
    media: Path
    """The folder of the recordings that it plays."""


def has_conversations(document: YamlDocument) -> bool:
    """Tell a script of conversations, even a mistaken one, from a scene."""
    return not (isinstance(document.data, dict) and {"cast", "lines"} & document.data.keys()) or (
        "conversations" in document.data
    )


def read_conversations(
    document: YamlDocument, name: str | None = None, media: Path | None = None
) -> ConversationScript:
    """Check a script, and report all its mistakes at once. `name` takes the place of its assistant's."""
    if not has_conversations(document):
        raise InputError(
            f"{document.path} is a scene, which must be drawn first. "
            f"Run: socialcue stage {quote(str(document.path))} --out staged"
        )
    if not isinstance(document.data, dict):
        document.refuse([((), "a script starts with 'conversations:', each with a 'name' and 'turns'.")])
    try:
        content = Conversations.model_validate(document.data)
    except ValidationError as error:
        document.refuse(_causes(error))
        raise
    document.refuse([*_clashes(content), *_babbled(content)])
    if name is not None:
        content = _renamed(content, " ".join(name.split()), document.path)
    return ConversationScript(document, content, media or document.path.parent)


def _causes(error: ValidationError) -> Iterator[ScriptProblem]:
    """Explain each error, except those that only follow from another."""
    details = error.errors()
    with_strays = {detail["loc"][:-1] for detail in details if detail["type"] == "extra_forbidden"}
    for detail in details:
        is_misspelt = detail["type"] == "missing" and detail["loc"][:-1] in with_strays
        if not (is_misspelt or (detail["type"] == "too_short" and detail["input"])):
            yield explained(detail, _KEYS_UNDER)


def _clashes(content: Conversations) -> Iterator[ScriptProblem]:
    names: set[str] = set()
    for number, conversation in enumerate(content.conversations):
        where: Location = ("conversations", number)
        if conversation.name.casefold() in names:
            yield (*where, "name"), f"another conversation is called {conversation.name!r}. Rename one."
        names.add(conversation.name.casefold())
        tagged = {(*where, "turns", index): turn.tags for index, turn in enumerate(conversation.turns)}
        for holder, tags in {where: conversation.tags, **tagged}.items():
            if TURN in tags:
                yield (*holder, "tags", TURN), f"the tag {TURN!r} numbers the turns. Call yours otherwise."


def _babbled(content: Conversations) -> Iterator[ScriptProblem]:
    """Find the phrases after which their voice would go on with sounds that are no words."""
    for number, conversation in enumerate(content.conversations):
        for index, turn in enumerate(conversation.turns):
            voice = turn.voice or conversation.voice or content.voice
            for phrase in phrases_of(turn.say, voice) if turn.say else ():
                if phrase.voice == "norman" and len(phrase.text.split()) < 3:
                    message = f"the voice norman babbles after as little as {phrase.text!r}."
                    yield ("conversations", number, "turns", index), f"{message} Add words, or use john."


def _renamed(content: Conversations, name: str, path: Path) -> Conversations:
    old = content.assistant
    if old is None:
        raise InputError(
            f"{path} names no assistant for --name to replace. Add 'assistant: NAME' at its top."
        )
    try:
        swaps = {old: _a_name(name)}
    except ValueError as error:
        raise InputError(f"--name: {error}") from None
    # People go by the names of their voices, and one who has the new name takes the old one.
    if name.lower() in VOICES:
        swaps.setdefault(name.capitalize(), old)
    word = re.compile(rf"{_MARK.pattern}|(?<!\w)(?:{'|'.join(map(re.escape, swaps))})(?!\w)")

    def swapped(text: str) -> str:
        return word.sub(lambda found: swaps.get(found[0], found[0]), text)

    def changed(turn: ScriptTurn) -> ScriptTurn:
        return turn.replace(
            say=turn.say and swapped(turn.say),
            reply=turn.reply and swapped(turn.reply),
            reply_has=tuple(map(swapped, turn.reply_has)),
            reply_lacks=tuple(map(swapped, turn.reply_lacks)),
        )

    conversations = (each.replace(turns=tuple(map(changed, each.turns))) for each in content.conversations)
    return content.replace(assistant=name, conversations=tuple(conversations))
