"""Where each service puts its words, times, speakers and channels."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from socialcue.files.values import parse_seconds
from socialcue.transcripts.services.entries import Fragment

_TICKS_PER_S = 10_000_000


def recognise(document: Any) -> tuple[str, Iterator[Fragment]] | None:
    """The service that writes this shape, and its entries, which are not read until they are asked for."""
    match document:
        case {"results": {"items": list()} | {"channel_labels": dict()} as results}:
            return "Amazon Transcribe", _amazon(results)
        case {"Transcript": [{"BeginOffsetMillis": _}, *_] | [] as turns}:
            return "Amazon Call Analytics", _call_analytics(turns)
        case {"results": {"channels": list(channels)}}:
            return "Deepgram", _deepgram(channels)
        case {"recognizedPhrases": list(phrases)} | {"combinedPhrases": _, "phrases": list(phrases)}:
            return "Azure", _azure(phrases)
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
            return recognise(inner)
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
            yield Fragment(turn["Content"], *span(turn), role, words=())


def _deepgram(channels: Any) -> Iterator[Fragment]:
    for number, channel in enumerate(channels):
        for word in _best(channel["alternatives"]).get("words") or []:
            text = word.get("punctuated_word") or word["word"]
            yield Fragment(text, word["start"], word["end"], word.get("speaker"), number)


def _azure(phrases: Any) -> Iterator[Fragment]:
    """Batch transcription ranks its guesses in nBest. Fast transcription gives one, in the phrase itself."""
    for phrase in phrases:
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
    """With speakers, version 1 gives every word a second time, and only then says who spoke it."""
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
    """The service writes "1.5s", and Node's client seconds and nanos. Both leave a zero out."""
    if isinstance(time, dict):
        return str(int(time.get("seconds", 0)) + int(time.get("nanos", 0)) / 1e9)
    return str(time or 0)


def _camel(entry: Any) -> dict[str, Any]:
    """Google's Python client writes start_time for startTime."""
    return {re.sub(r"_(\w)", lambda letter: letter[1].upper(), key): value for key, value in entry.items()}


def _best(alternatives: Any) -> Any:
    return alternatives[0] if alternatives else {}


def _first(entry: Any, *names: str) -> Any:
    return entry[next((name for name in names if name in entry), names[0])]


def _ms(time: object) -> str | None:
    return None if time is None else f"{time} ms"
