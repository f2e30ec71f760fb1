"""Read the JSON that speech services write. Each has a small reader of its words, times and channels."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from pydantic import NonNegativeInt
from pydantic.alias_generators import to_camel
from pydantic.dataclasses import dataclass

from socialcue.core.errors import InputError
from socialcue.files.text import json_in
from socialcue.files.values import parse_seconds
from socialcue.media.sound import SIDES
from socialcue.transcripts.builder import TranscriptBuilder
from socialcue.transcripts.combining import phrases
from socialcue.transcripts.speakers import is_unknown
from socialcue.transcripts.text import SOUNDS
from socialcue.transcripts.turns import Turn, Word, as_sentences

# Only the head is searched, and most services fill that with the whole text. These fields come before it.
_SIGNS = (
    ("results", "alternatives", "transcript|content"),
    ("results", "transcripts", "transcript"),
    ("BeginOffsetMillis", "Transcript|Categories"),
    ("combinedRecognizedPhrases|recognizedPhrases|combinedPhrases|monologues|full_transcript",),
    ("transcript_object",),
    ("call_id", "call_status", "transcript"),
    ("audio_url", "status", "text"),
    ("language_code", "language_probability", "text"),
)

_REDACTION = re.compile(rf"\[(?!(?i:{SOUNDS}))[A-Z][A-Z_\d]+\]|(?<!\w)[#*]{{3,}}")
_SAME_SPEECH = 0.8
"""Two channels that have this share of their phrases in common hold one mix."""

_TICKS_PER_S = 10_000_000


def recognises(head: str) -> bool:
    text = json_in(head) or ""
    return any(all(re.search(rf'"(?:{field})"\s*:', text) for field in fields) for fields in _SIGNS)


def read(builder: TranscriptBuilder, document: object) -> bool:
    """Take the speech from a parsed file. Return False if no service writes that shape."""
    match document:
        case {"status": "error" | "queued" | "processing" as status}:
            raise InputError(
                f"{builder.path} is a job whose status is {status!r}. Save the result of a job that finished."
            )
    if not (recognised := _service_entries(document)):
        return False
    service, found = recognised
    entries: list[Fragment] = []
    try:
        for entry in found:
            entries.append(entry)  # one by one, so that the count says where a fault is
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        fault = (
            f"{error} is missing" if isinstance(error, KeyError) else "a field has the wrong kind of value"
        )
        raise InputError(
            f"{builder.path}, entry {len(entries) + 1}: {fault}. Save the output of {service} unchanged."
        ) from None
    if entries and all(entry.start is None for entry in entries):
        raise InputError(f"{builder.path} has no times. Ask {service} for the time of each word.")
    _add_entries(builder, entries)
    return True


@dataclass(frozen=True, slots=True, config={"defer_build": True})
class Fragment:
    """A word, a punctuation mark or a phrase. Times are in any form that `TranscriptBuilder` reads."""

    text: str
    start: object
    end: object
    speaker: str | int | None = None
    channel: NonNegativeInt = 0
    """The channel's number, counted from 0."""
    words: "list[Fragment] | None" = None
    """A phrase's words, or None for a single word or mark."""
    session: str = ""


def _add_entries(builder: TranscriptBuilder, entries: Iterable[Fragment]) -> None:
    sessions: dict[str, dict[int, list[tuple[str, Fragment]]]] = defaultdict(lambda: defaultdict(list))
    for number, entry in enumerate(entries, 1):
        sessions[entry.session][entry.channel].append((f"entry {number}", entry))
    for session, channels in sessions.items():
        heard = {channel: _turns(builder, placed) for channel, placed in sorted(channels.items())}
        for turn in _named(_without_repeats(heard)):
            builder.add(
                "", turn.speaker, turn.start_s, turn.end_s, turn.text, session=session, words=turn.words
            )


def _turns(builder: TranscriptBuilder, placed: Sequence[tuple[str, Fragment]]) -> list[Turn]:
    """Make turns of one channel's fragments."""
    turns = []
    for place, entry in placed:
        if entry.words is not None and (span := builder.span(place, entry.start, entry.end)):
            inside = ((f"{place}, word {number}", word) for number, word in enumerate(entry.words, 1))
            words = tuple(Word(word.start_s, word.end_s, word.text) for word in _words(builder, inside))
            turns.append(Turn(_speaker(entry), *span, _with_redactions(entry.text), words))
    return turns + as_sentences(_words(builder, (pair for pair in placed if pair[1].words is None)))


def _words(builder: TranscriptBuilder, placed: Iterable[tuple[str, Fragment]]) -> list[Turn]:
    """Make a turn of each word. Punctuation takes no time, and joins the word that it stands by."""
    words: list[Turn] = []
    opening = ""
    for place, entry in placed:
        text = _with_redactions(entry.text).strip()
        if any(map(str.isalnum, text)):
            if span := builder.span(place, entry.start, entry.end):
                words.append(Turn(_speaker(entry), *span, opening + text))
            opening = ""
        elif text and (text[0] in "¿¡" or unicodedata.category(text[0]) in ("Ps", "Pi")):
            opening += text
        elif text and words:
            words[-1] = replace(words[-1], text=words[-1].text + text)
    return words


def _with_redactions(text: str) -> str:
    """Turn marks such as [PII] into a word. Dropped as markup, they would leave a false pause."""
    return _REDACTION.sub("REDACTED", text)


def _speaker(entry: Fragment) -> str | None:
    label = "" if entry.speaker is None else str(entry.speaker)
    if not label or is_unknown(label):
        return None
    return f"speaker {label}" if label.isdecimal() else label


def _without_repeats(channels: Mapping[int, list[Turn]]) -> dict[int, list[Turn]]:
    """Keep one of two channels that hold the same mix, since a service transcribes both."""
    spoken = {channel: turns for channel, turns in channels.items() if turns}
    if len(spoken) == 2:
        first, second = map(phrases, spoken.values())
        if len(first & second) >= _SAME_SPEECH * max(len(first), len(second)):
            return {0: next(iter(spoken.values()))}
    return spoken


def _named(channels: Mapping[int, list[Turn]]) -> Iterator[Turn]:
    """Name speakers after their channels, since services count speakers within each channel."""
    last = max(channels, default=0)
    for channel, turns in channels.items():
        name = SIDES[channel] if last < len(SIDES) else f"channel {channel + 1}"
        is_shared = len({turn.speaker for turn in turns} - {None}) > 1
        for turn in turns:
            if not last:
                yield turn
            elif is_shared:
                yield replace(turn, speaker=turn.speaker and f"{name} {turn.speaker}")
            else:
                yield replace(turn, speaker=name)


def _service_entries(document: Any) -> tuple[str, Iterator[Fragment]] | None:
    """Return the service that writes this shape, and its entries, which are read only when asked for."""
    match document:
        case {"results": {"items": list()} | {"channel_labels": dict()} as results}:
            return "Amazon Transcribe", _amazon(results)
        case {"Transcript": [{"BeginOffsetMillis": _}, *_] | [] as turns}:
            return "Amazon Call Analytics", _call_analytics(turns)
        case {"results": {"channels": list(channels)}}:
            return "Deepgram", _deepgram(channels)
        case {"recognizedPhrases": list(entries)} | {"combinedPhrases": _, "phrases": list(entries)}:
            return "Azure", _azure(entries)
        case {"audio_url": _, "status": _, "words": _}:
            return "AssemblyAI", _assemblyai(document)
        case {"monologues": list(monologues)}:
            return "Rev AI", _rev(monologues)
        case {"transcription": {"utterances": list(utterances)}}:
            return "Gladia", _gladia(utterances)
        case {"language_code": _, "words": [{"type": _}, *_] | []}:
            return "ElevenLabs", _elevenlabs([document])
        case {"transcripts": [{"words": _}, *_] as transcripts}:
            return "ElevenLabs", _elevenlabs(transcripts)
        case {"results": [{"start_time": _, "type": _}, *_] | [] as results}:
            return "Speechmatics", _speechmatics(results)
        case {"results": list(results)} if any(isinstance(r, dict) and "alternatives" in r for r in results):
            return "Google", _google(results)
        case {"results": dict(files)} if files and all(name.startswith("gs://") for name in files):
            return "Google", _google_batch(files)
        case {"transcript_object": list(utterances)}:
            return "Retell", _retell(utterances)
        # A job, or its callback.
        case {"response": inner} | {"result": inner} | {"payload": inner} | {"call": inner}:
            return _service_entries(inner)
    return None


def _amazon(results: Any) -> Iterator[Fragment]:
    def span(item: Any) -> tuple[object, object]:
        return item.get("start_time"), item.get("end_time")

    # Older jobs give the speakers only in a list of their own.
    labels = results.get("speaker_labels")
    segments = labels["segments"] if isinstance(labels, dict) else []
    speakers = defaultdict(list)  # Two people can each say a word in the very same span.
    for item in (item for segment in segments for item in segment["items"]):
        speakers[span(item)].append(item["speaker_label"])
    # The top list of items repeats those of the channels.
    for channel in (results.get("channel_labels") or {}).get("channels") or [results]:
        number = int(channel.get("channel_label", "ch_0").removeprefix("ch_"))
        for item in channel["items"]:
            listed = speakers[span(item)]
            speaker = item.get("speaker_label", listed.pop(0) if listed else None)
            yield Fragment(item["alternatives"][0]["content"], *span(item), speaker, number)


def _call_analytics(turns: Any) -> Iterator[Fragment]:
    def span(entry: Any) -> tuple[object, object]:
        return _ms(entry.get("BeginOffsetMillis")), _ms(entry.get("EndOffsetMillis"))

    for turn in turns:
        role = turn.get("ParticipantRole") or turn["ParticipantId"]
        if items := turn.get("Items"):
            yield from (Fragment(item["Content"], *span(item), role) for item in items)
        else:
            yield Fragment(turn["Content"], *span(turn), role, words=[])


def _deepgram(channels: Any) -> Iterator[Fragment]:
    for number, channel in enumerate(channels):
        for word in _best(channel["alternatives"]).get("words") or []:
            text = word.get("punctuated_word") or word["word"]
            yield Fragment(text, word["start"], word["end"], word.get("speaker"), number)


def _azure(entries: Any) -> Iterator[Fragment]:
    """Read the best guess of each phrase: first in nBest for a batch, or the phrase itself when fast."""
    for phrase in entries:
        # A phrase that failed has no guess.
        if best := _best(phrase.get("nBest", [] if "recognitionStatus" in phrase else [phrase])):
            words = [
                Fragment(_first(word, "displayText", "word", "text"), *_azure_span(word))
                for word in best.get("displayWords") or best.get("words") or []
            ]
            text = _first(best, "display", "text")
            yield Fragment(
                text, *_azure_span(phrase), phrase.get("speaker"), phrase.get("channel") or 0, words
            )


def _azure_span(entry: Any) -> tuple[float, float]:
    def seconds(name: str) -> float:
        if f"{name}InTicks" in entry:
            return float(entry[f"{name}InTicks"]) / _TICKS_PER_S
        time = _first(entry, f"{name}Milliseconds", name)
        return parse_seconds(time.removeprefix("PT")) if isinstance(time, str) else float(time) / 1000

    return seconds("offset"), seconds("offset") + seconds("duration")


def _assemblyai(document: Any) -> Iterator[Fragment]:
    # An utterance runs on through every pause, so only its words and its speaker are taken.
    for utterance in document.get("utterances") or [document]:
        for word in utterance["words"] or []:
            speaker = utterance.get("speaker") or word.get("speaker")
            channel = int(word.get("channel") or utterance.get("channel") or 1) - 1
            yield Fragment(word["text"], _ms(word["start"]), _ms(word["end"]), speaker, channel)


def _rev(monologues: Any) -> Iterator[Fragment]:
    for monologue in monologues:
        speaker = (monologue.get("speaker_info") or {}).get("display_name") or monologue["speaker"]
        for element in monologue["elements"]:
            if element["type"] != "unknown":
                yield Fragment(element["value"], element.get("ts"), element.get("end_ts"), speaker)


def _gladia(utterances: Any) -> Iterator[Fragment]:
    for each in utterances:
        words = [Fragment(word["word"], word["start"], word["end"]) for word in each.get("words") or []]
        yield Fragment(
            each["text"], each["start"], each["end"], each.get("speaker"), each.get("channel") or 0, words
        )


def _retell(utterances: Any) -> Iterator[Fragment]:
    for utterance in utterances:
        for word in utterance.get("words") or []:
            yield Fragment(word["word"], word["start"], word["end"], utterance["role"])


def _elevenlabs(transcripts: Any) -> Iterator[Fragment]:
    for transcript in transcripts:
        for word in transcript["words"]:
            if word["type"] == "word":
                channel = word.get("channel_index") or transcript.get("channel_index") or 0
                yield Fragment(
                    word["text"], word.get("start"), word.get("end"), word.get("speaker_id"), channel
                )


def _speechmatics(results: Any) -> Iterator[Fragment]:
    for result in results:
        if best := _best(result.get("alternatives")):
            # A channel is called channel_1, unless the user gave it a name such as Agent.
            label = result.get("channel") or ""
            numbered = re.fullmatch(r"channel_(\d+)", label)
            speaker = label if label and not numbered else best.get("speaker")
            channel = int(numbered[1]) - 1 if numbered else 0
            yield Fragment(best["content"], result["start_time"], result["end_time"], speaker, channel)


def _google_batch(files: Any) -> Iterator[Fragment]:
    for uri, file in files.items():
        inline = _camel(file).get("inlineResult") or file
        yield from _google(inline["transcript"].get("results", []), uri)


def _google(results: Any, session: str = "") -> Iterator[Fragment]:
    """Read each word once. With speakers, version 1 repeats every word, and only then says who spoke it."""
    entries = [entry for result in results for entry in _google_words(_camel(result), session)]
    labelled = [entry for entry in entries if entry.speaker]
    yield from {(e.channel, e.start, e.end, e.text): e for e in labelled}.values() or entries


def _google_words(result: Any, session: str) -> Iterator[Fragment]:
    best = _best(result.get("alternatives"))
    words = [_camel(word) for word in best.get("words") or []]
    if not any(word.get("endTime") or word.get("endOffset") for word in words):
        if best.get("transcript", "").strip():
            yield Fragment(best["transcript"], None, None)
        return
    channel = (result.get("channelTag") or 1) - 1
    for word in words:
        start, end = (_google_time(word.get(f"{e}Time") or word.get(f"{e}Offset")) for e in ("start", "end"))
        speaker = word.get("speakerLabel") or word.get("speakerTag") or None
        yield Fragment(word["word"], start, end, speaker, channel, session=session)


def _google_time(time: Any) -> str:
    """Read a time such as "1.5s", or the seconds and nanos of Node's client. Both leave a zero out."""
    if isinstance(time, dict):
        return str(int(time.get("seconds", 0)) + int(time.get("nanos", 0)) / 1e9)
    return str(time or 0)


def _camel(entry: Any) -> dict[str, Any]:
    """Respell the keys of Google's Python client, which writes start_time for startTime."""
    return {to_camel(key): value for key, value in entry.items()}


def _best(alternatives: Any) -> Any:
    return alternatives[0] if alternatives else {}


def _first(entry: Any, *names: str) -> Any:
    return entry[next((name for name in names if name in entry), names[0])]


def _ms(time: object) -> str | None:
    return None if time is None else f"{time} ms"
