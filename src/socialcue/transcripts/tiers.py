"""Read Praat's TextGrid and ELAN's files, and decide which of their tiers hold speech, and whose."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from socialcue.core.console import log
from socialcue.core.errors import InputError
from socialcue.transcripts.builder import TranscriptBuilder
from socialcue.transcripts.text import join_text, spoken_text
from socialcue.transcripts.turns import Turn, Word, as_word_list, is_word_list

_WORDS = "words?|tokens?"
_UTTERANCES = "utterances?|utt|phrases?|sentences?|transcript(?:ion)?|text|tx|ortho?|speech|turns?|ipus?"
_NOT_SPEECH = (
    "phones?|phonemes?|syllables?|tones?|pos|gloss|morph|translation|ft|ref|comments?|notes?|events?|noises?"
    "|gestures?|gaze|head|face|laughter"
)
# "words", "Ann - words" from forced aligners, or "tx@Ann" from ELAN's templates.
_KIND = re.compile(
    rf"(?<![^\W_])(?:(?P<words>{_WORDS})|(?P<utterances>{_UTTERANCES})|(?P<other>{_NOT_SPEECH}))(?![^\W_])",
    re.I,
)
_NOBODY = {"", "speaker", "default", "tier", "silences"}
_PAUSES = {"sil", "sp", "spn", "silent", "#", "_"}

# After a tier's class come its name, its two times and the number of its intervals.
_DECLARED_SIZE = re.compile(r'"IntervalTier".*\n(?:.*\n){3}\D*(\d{1,9})')


@dataclass(frozen=True)
class Tier:
    name: str
    intervals: Sequence[tuple[object, object, str]]
    """The start, end and text of each interval."""
    participant: str = ""

    @property
    def kind(self) -> str | None:
        kinds = [match.lastgroup for match in _KIND.finditer(self.name)]
        return "other" if "other" in kinds else next(iter(kinds), None)

    @property
    def speaker(self) -> str | None:
        name = self.participant or _KIND.sub("", self.name).strip(' -_@.:()"')
        return None if name.lower() in _NOBODY else name


def _add_tiers(builder: TranscriptBuilder, tiers: Sequence[Tier]) -> None:
    filled = [tier for tier in tiers if any(text.strip() for *_, text in tier.intervals)]
    speech = [tier for tier in filled if tier.kind != "other"]
    if filled and not speech:
        names = ", ".join(repr(tier.name) for tier in filled)
        raise InputError(f"{builder.path} has no tier of words or utterances, only {names}. Add one.")
    # Once a file says whose its tiers are, a tier that is nobody's is an analysis.
    speech = [tier for tier in speech if tier.participant] or speech
    for speaker in dict.fromkeys(tier.speaker for tier in speech):
        _add_speaker(builder, speaker, [tier for tier in speech if tier.speaker == speaker])


def _add_speaker(builder: TranscriptBuilder, speaker: str | None, tiers: Sequence[Tier]) -> None:
    names = [tier.name for tier in tiers]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(
            f"{builder.path} has {len(repeated)} tiers named {repeated[0]!r}, so their speakers cannot be "
            "told apart. Give each tier its speaker's name."
        )
    word_tier = next((tier for tier in tiers if tier.kind == "words"), None)
    others = [tier for tier in tiers if tier.kind != "words"]
    main = next((tier for tier in others if tier.kind == "utterances"), others[0] if others else None)
    if main and len(others) > 1 and main.kind is None:
        log.warning(
            "%s: of the tiers %s, only %r is read as speech.", builder.path, ", ".join(names), main.name
        )
    words = _entries(builder, speaker, word_tier) if word_tier else []
    utterances = _entries(builder, speaker, main) if main else []
    if not words and is_word_list(utterances):
        words, utterances = utterances, []
    builder.has_text = True
    builder.sessions.setdefault("", []).extend(_with_words(utterances, words))


def _entries(builder: TranscriptBuilder, speaker: str | None, tier: Tier) -> list[Turn]:
    entries = []
    for number, (start, end, text) in enumerate(tier.intervals, 1):
        said = "" if text.strip() in _PAUSES else spoken_text(text)
        if said and (span := builder.span(f"tier {tier.name!r}, interval {number}", start, end)):
            entries.append(Turn(speaker, *span, said))
    return sorted(entries, key=lambda entry: entry.start_s)


def _with_words(utterances: Sequence[Turn], words: Sequence[Turn]) -> list[Turn]:
    """Give each utterance the words inside it. Words outside any make turns of their own."""
    middles = [(word.start_s + word.end_s) / 2 for word in words]
    turns, outside = [], dict(enumerate(words))
    for turn in utterances:
        inside = range(bisect_left(middles, turn.start_s), bisect_left(middles, turn.end_s))
        taken = [outside.pop(index) for index in inside if index in outside]
        timed = tuple(Word(word.start_s, word.end_s, word.text) for word in taken)
        start_s, end_s = (timed[0].start_s, timed[-1].end_s) if timed else (turn.start_s, turn.end_s)
        turns.append(Turn(turn.speaker, start_s, end_s, turn.text, timed))
    return turns + as_word_list(outside.values())


def recognises_textgrid(head: str) -> bool:
    return "ooTextFile" in head[:100] and "TextGrid" in head[:200]


def read_textgrid(builder: TranscriptBuilder) -> None:
    from praatio.utilities.errors import PraatioException
    from praatio.utilities.textgrid_io import parseTextgridStr

    # praatio counts on the blank line below the header, on no other, and on a last newline.
    lines = [line for line in builder.text.split("\n") if line.strip()]
    text = "\n".join([*lines[:2], "", *lines[2:], ""])
    try:
        tiers = parseTextgridStr(text, includeEmptyIntervals=True)["tiers"]
    except (PraatioException, ValueError, IndexError):
        raise InputError(
            f"{builder.path} is not a whole TextGrid: a time or a text is missing or malformed. "
            "Open it in Praat, which names the line, and save it again as a text file."
        ) from None
    tiers = [tier for tier in tiers if tier["class"] == "IntervalTier"]
    for tier, size in zip(tiers, _DECLARED_SIZE.findall(text), strict=False):
        if (found := len(tier["entries"])) < int(size):
            problem = f"it has {found} of its {size} intervals, so the file is cut short. Save it again."
            builder.reject(f"tier {tier['name']!r}", problem)
    _add_tiers(builder, [Tier(tier["name"], tier["entries"]) for tier in tiers])


def recognises_elan(head: str) -> bool:
    return "<ANNOTATION_DOCUMENT" in head[:2000]


def read_elan(builder: TranscriptBuilder) -> None:
    # pympi reads only from a path, and hides the line of a fault in the XML.
    try:
        document = ElementTree.fromstring(builder.text.lstrip())
    except ElementTree.ParseError as error:
        raise InputError(f"{builder.path} is not valid XML ({error}). Save it again from ELAN.") from None
    times = {slot.get("TIME_SLOT_ID"): slot.get("TIME_VALUE") for slot in document.iter("TIME_SLOT")}
    annotations = {note.get("ANNOTATION_ID"): note for note in document.iterfind("TIER/ANNOTATION/*")}

    def intervals(tier: Element) -> Iterator[tuple[object, object, str]]:
        # Annotations with no times of their own share those of the one that they refer to or divide.
        texts: dict[tuple[str | None, str | None], list[str]] = {}
        start = None
        waiting = []
        for note in tier.iterfind("ANNOTATION/*"):
            timed = annotations.get(note.get("ANNOTATION_REF", ""), note)
            if note.tag == "REF_ANNOTATION" and timed.tag == "REF_ANNOTATION":
                continue  # a gloss of a word, or the like
            start = start or times.get(timed.get("TIME_SLOT_REF1"))
            waiting.append(note.findtext("ANNOTATION_VALUE", ""))
            if end := times.get(timed.get("TIME_SLOT_REF2")):
                texts.setdefault((start, end), []).extend(waiting)
                start, waiting = None, []
        if waiting:
            texts[start, None] = waiting
        for (start, end), parts in texts.items():
            yield start and f"{start} ms", end and f"{end} ms", join_text(parts)

    tiers = []
    for element in sorted(document.iter("TIER"), key=lambda tier: "PARENT_REF" in tier.attrib):
        tier = Tier(
            element.get("TIER_ID", ""), list(intervals(element)), element.get("PARTICIPANT", "").strip()
        )
        is_untimed = element.find("ANNOTATION/REF_ANNOTATION") is not None
        # A dependent tier is a translation or a code, unless its name says that it holds the speech.
        if "PARENT_REF" not in element.attrib or tier.kind == "utterances" or (tier.kind and not is_untimed):
            tiers.append(tier)
    _add_tiers(builder, tiers)
