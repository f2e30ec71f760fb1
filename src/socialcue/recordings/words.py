"""Tell from the text of a turn whether it says anything, and where its sentences end."""

import re
import unicodedata
from collections.abc import Iterator

from socialcue.speech.kinds import BACKCHANNEL_PHRASE, BACKCHANNEL_WORD
from socialcue.transcripts.text import UNSPACED, ends_sentence as has_final_stop

_TOKEN = re.compile(rf"(?:[{UNSPACED}]|[^\s{UNSPACED}]+)[^\w\s]*\s*")
_UNSPACED_LETTER = re.compile(f"[{UNSPACED}]")
_UNFINISHED = re.compile(r"(\.\.\.|…|\b(Mrs?|Ms|Dr|Prof|St|vs|e\.g|i\.e)\.)$")
_CLAUSE_END = re.compile(r"[,;:，、；：]\s*$")
_QUESTION = re.compile(r"[?？؟]\W*$")

# These say nothing either, but unlike a backchannel they may be a bid for the floor.
_FILLER_PHRASE = re.compile(r"\b(i mean|you know)\b|えー?っ?と|あのー?|[啊呃]")
_FILLER_WORD = re.compile(
    r"[mh]+|[aeou]+[hm]+|e+r+m?|o+|u?h+u+h*|(ha)+|no(pe)?|all|well|so|and|but|sorry|ähm?|euh|bueno"
)
_LEAST_CONTENT = 2


def split(text: str) -> list[str]:
    """Split text into words, or letters in a script without spaces, with the marks and spaces after each."""
    return _TOKEN.findall(text)


def plain(text: str) -> str:
    """Return the text in lower case and without punctuation, for comparing."""
    kept = (c for c in text.casefold().replace("-", " ") if unicodedata.category(c)[0] not in "PS")
    return " ".join("".join(kept).split())


def letter_count(text: str) -> int:
    return sum(map(str.isalnum, text))


def word_count(text: str) -> float:
    """Count the words. In a script without spaces, two letters count as one."""
    return sum(0.5 if _UNSPACED_LETTER.match(token) else 1 for token in split(text))


def is_substantive(text: str) -> bool:
    """Tell whether the text holds more than backchannels, fillers and repeats."""
    tokens = map(str.strip, split(_FILLER_PHRASE.sub(" ", BACKCHANNEL_PHRASE.sub(" ", plain(text)))))
    content = {
        word for word in tokens if not (BACKCHANNEL_WORD.fullmatch(word) or _FILLER_WORD.fullmatch(word))
    }
    return word_count(" ".join(content)) >= _LEAST_CONTENT


def ends_sentence(text: str) -> bool:
    """Tell whether the text ends a sentence. The stop after a title, or of trailing off, does not."""
    return has_final_stop(text.rstrip()) and not _UNFINISHED.search(text.rstrip())


def breaks_off(text: str) -> bool:
    return text.rstrip().endswith(("-", "–", "—", "...", "…"))


def is_question(text: str) -> bool:
    return bool(_QUESTION.search(text))


def sentences(text: str) -> Iterator[str]:
    """Yield the sentences, which join to the text again."""
    sentence = ""
    for token in split(text):
        sentence += token
        if ends_sentence(token):
            yield sentence
            sentence = ""
    if sentence:
        yield sentence


def phrases(sentence: str, most_words: int) -> list[str]:
    """Divide a long sentence into parts that join to it again, near the middle and best at a comma."""
    if word_count(sentence) <= most_words:
        return [sentence]
    tokens = split(sentence)
    inner = range(len(tokens) // 4 + 1, len(tokens) - len(tokens) // 4)
    cut = min(inner, key=lambda n: (not _CLAUSE_END.search(tokens[n - 1]), abs(n - len(tokens) / 2)))
    return [*phrases("".join(tokens[:cut]), most_words), *phrases("".join(tokens[cut:]), most_words)]
