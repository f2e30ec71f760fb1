"""Speak a script's conversations into a recording each, and make a when item of each turn."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from xxhash import xxh3_128_hexdigest

from socialcue.axes.when.records import WhenItem
from socialcue.axes.when.turns import with_turn_tags
from socialcue.core import limits
from socialcue.core.console import progress
from socialcue.core.errors import InputError
from socialcue.core.paths import cache_folder, replacing, typed_path
from socialcue.media.inspect import identify
from socialcue.media.sound import SPEECH_RATE, Samples, read_samples, to_pcm, wav_bytes
from socialcue.suites.stage.conversations import (
    ConversationScript,
    ScriptConversation,
    ScriptTurn,
    phrases_of,
)
from socialcue.suites.stage.document import ScriptProblem
from socialcue.suites.stage.voice import speak
from socialcue.suites.suite import Suite

_OPENING_S, _BETWEEN_S = 0.3, 0.7
_ASKED_AFTER_S = 0.3
"""Every point question follows the same silence, so that the silence tells nothing."""
_UNDER_WAY_S, _SWEEP_S = 1.0, 10.0
_REMEMBERED_S = 120.0
"""A point question holds the turns that began within this time."""
_ROOM_RMS = 0.0004
"""Some voice detectors misjudge speech that follows digital silence."""
_REPLYING_VOICES = ("ljspeech", "kristin", "john", "cori")
_SYNTHETIC = "Synthetic voices speak the typed lines. Real people are harder."
_MODEL_WRITTEN = "The lines and replies are model-written."


class _Said(NamedTuple):
    """The sound of a turn, which ends with its speech."""

    sound: Samples
    words: str | None
    voice: str | None = None
    """The voice that speaks last."""


def spoken_suite(script: ConversationScript) -> Suite:
    """Make the suite of a script. Its sound is in the user's cache, and no line is synthesised twice."""
    content = script.content
    played = _recordings(script)
    items: list[WhenItem] = []
    names = _file_names([each.name for each in content.conversations])
    with progress("Speaking", len(names)) as advance:
        for number, conversation in enumerate(content.conversations):
            voice = conversation.voice or content.voice
            turns = [
                played[number, index]
                if turn.say is None
                else _spoken(turn.say, turn.voice or voice, turn.tone)
                for index, turn in enumerate(conversation.turns)
            ]
            items += _items(script, conversation, turns, names[number])
            advance()
    notes = [_SYNTHETIC] * (len(played) < len(items)) + [_MODEL_WRITTEN] * content.model_written
    return Suite(
        name=script.document.path.stem,
        notes={"all": " ".join(notes)} if notes else {},
        items=with_turn_tags(items),
    )


def _recordings(script: ConversationScript) -> dict[tuple[int, int], _Said]:
    """Read every recording first, so that a wrong name is found before the slow work of speaking."""
    played, problems = {}, list[ScriptProblem]()
    for number, conversation in enumerate(script.content.conversations):
        for index, turn in enumerate(conversation.turns):
            if turn.play:
                name = typed_path(turn.play.replace("\\", "/"))
                try:
                    played[number, index] = _Said(_recorded(script.media / name, turn), turn.words)
                except InputError as error:
                    problems.append((("conversations", number, "turns", index, "play"), str(error)))
    script.document.refuse(problems)
    return played


def _recorded(path: Path, turn: ScriptTurn) -> Samples:
    """Read a recording from its first speech to its last or, if it has none, its first sound to its last."""
    from socialcue.speech.activity import clip_spans
    from socialcue.speech.audible import sound_spans

    if not path.is_file():
        raise InputError(f"{path} does not exist. Give the recording's path, from the script's own folder.")
    info = identify(path, hashes=False).info
    end_s = info.duration_s if turn.end_s is None else turn.end_s
    if not info.has_sound:
        raise InputError(f"{path} has no sound track. Give a recording that has.")
    if turn.channel and info.channels == 1:
        raise InputError(f"{path} has only one channel. Remove 'channel'.")
    if turn.start_s >= info.duration_s or end_s > info.duration_s + 0.1:
        raise InputError(f"{path} lasts only {info.duration_s:.2f} s. Lower start_s or end_s.")
    if end_s - turn.start_s > limits.CLIP_S - _REMEMBERED_S:
        raise InputError(f"{path} is too long for one turn. Give a part of it, with start_s and end_s.")
    samples = read_samples(path, turn.start_s, end_s, side=turn.channel)
    if not (spans := clip_spans(samples) or sound_spans(samples, SPEECH_RATE)):
        raise InputError(f"nothing can be heard in {path}. Check the file, or the part and channel given.")
    return samples[round(spans[0][0] * SPEECH_RATE) : round(spans[-1][1] * SPEECH_RATE)]


def _spoken(line: str, voice: str, tone: str = "neutral") -> _Said:
    phrases = phrases_of(line, voice)
    sounds = []
    for phrase in phrases:
        # The comma keeps words before a pause from sounding finished.
        goes_on = phrase is not phrases[-1] and phrase.text[-1].isalnum()
        sounds += [_quiet(phrase.pause_s), speak(phrase.voice, phrase.text + "," * goes_on, tone)]
    return _Said(np.concatenate(sounds), " ".join(phrase.text for phrase in phrases), phrases[-1].voice)


def _items(
    script: ConversationScript, conversation: ScriptConversation, turns: Sequence[_Said], file_name: str
) -> Iterator[WhenItem]:
    """Lay the turns end to end, with the script's replies between them. A call plays only the turns."""
    taken = {said.voice for said in turns}
    replier = next((voice for voice in _REPLYING_VOICES if voice not in taken), _REPLYING_VOICES[0])
    sounds, spans, now_s = [_quiet(_OPENING_S)], [], _OPENING_S
    for turn, said in zip(conversation.turns, turns, strict=True):
        spans.append((round(now_s, 3), round(now_s + len(said.sound) / SPEECH_RATE, 3)))
        added = [said.sound, _quiet(_BETWEEN_S)]
        if turn.reply and len(spans) < len(turns):
            added += [_spoken(turn.reply, replier).sound, _quiet(_BETWEEN_S)]
        sounds += added
        now_s += sum(map(len, added)) / SPEECH_RATE
    media, assistant = _cached(np.concatenate(sounds), file_name), script.content.assistant
    dialogue: list[str] = []
    for number, (turn, said, (start_s, end_s)) in enumerate(
        zip(conversation.turns, turns, spans, strict=True)
    ):
        at_s = round(end_s + _ASKED_AFTER_S, 3)
        first_s = next((each_s for each_s, _ in spans[:number] if each_s >= at_s - _REMEMBERED_S), start_s)
        reply = turn.reply and " ".join(phrase.text for phrase in phrases_of(turn.reply, replier))
        dialogue += [f"{(said.voice or 'caller').capitalize()}: {said.words}"] if said.words else []
        yield WhenItem(
            id=f"{conversation.name}-{number + 1}",
            axis="when",
            media=str(media),
            start_s=round(first_s - _OPENING_S, 3),
            recording=conversation.name,
            tags=({"voice": said.voice} if said.voice else {}) | conversation.tags | turn.tags,
            twin=turn.twin,
            at_s=at_s,
            target=f"the assistant called {assistant}" if assistant else "the agent who answers the call",
            should_speak=turn.expect == "reply",
            sweep_from_s=round(max(min(start_s + _UNDER_WAY_S, end_s), at_s - _SWEEP_S), 3),
            turn_start_s=start_s,
            speech_end_s=end_s,
            reference=reply,
            context="\n".join(dialogue) if reply and dialogue else None,
            conversation=conversation.name,
            caller_words=said.words,
            reply_has=turn.reply_has,
            reply_lacks=turn.reply_lacks,
        )
        dialogue += [f"{assistant or 'Agent'}: {reply}"] if reply else []


def _quiet(length_s: float) -> Samples:
    return np.zeros(round(length_s * SPEECH_RATE), np.float32)


def _cached(sound: Samples, name: str) -> Path:
    """Keep a recording under the hash of its sound, so that earlier runs of an edited script keep theirs."""
    room = np.random.default_rng(0).normal(0, _ROOM_RMS, len(sound))
    data = wav_bytes(to_pcm(sound + room)[:, None], SPEECH_RATE)
    path = cache_folder("scripts") / xxh3_128_hexdigest(data) / f"{name}.wav"
    if not path.exists():
        with replacing(path) as scratch:
            scratch.write_bytes(data)
    return path


def _file_names(names: Sequence[str]) -> list[str]:
    """Give each conversation a name of its own that is safe for a file."""
    safe: list[str] = []
    for name in names:
        stem = re.sub(r"\W+", "-", name.casefold()).strip("-")[:50] or "conversation"
        while stem in safe:
            stem += f"-{len(safe) + 1}"
        safe.append(stem)
    return safe
