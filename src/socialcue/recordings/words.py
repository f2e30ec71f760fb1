"""What the text of a turn tells: whether it says anything, and where its sentences end."""

import re
import unicodedata
from collections.abc import Iterator

from socialcue.transcripts import text as transcript_text

_TOKEN = re.compile(rf"(?:[{transcript_text.UNSPACED}]|[^\s{transcript_text.UNSPACED}]+)[^\w\s]*\s*")
_UNSPACED_LETTER = re.compile(f"[{transcript_text.UNSPACED}]")
_UNFINISHED = re.compile(r"(\.\.\.|…|\b(Mrs?|Ms|Dr|Prof|St|vs|e\.g|i\.e)\.)$")
_CLAUSE_END = re.compile(r"[,;:，、；：]\s*$")
_QUESTION = re.compile(r"[?？؟]\W*$")

# What listeners say to keep a speaker going, and speakers to fill a pause.
_PHRASES = re.compile(
    r"\b(i see|i know|i mean|you know|got it|thank you|thats (right|true|it)|sounds good|makes sense"
    r"|of course|fair enough|go on|no way|my god|ach so|alles klar|tout à fait|bien sûr|muy bien)\b"
    r"|なるほど|そうです[ねか]?|そうなん[だで]す?[ねか]?|はい|ええ|うん|へえ|えー?っ?と|あのー?"
    r"|好的|是的|没错|明白了?|知道了|[嗯哦噢啊呃对對]|ครับ|ค่ะ|ใช่"
)
_WORDS = re.compile(
    r"[mh]+|[aeou]+[hm]+|e+r+m?|o+|u?h+u+h*|aha|(ha)+|ok|o?kay|y(es|eah|ep|up|a)|no(pe)?|right|alright|all"
    r"|sure|well|so|and|but|wow|gosh|really|good|great|cool|nice|fine|true|exactly|absolutely|definitely"
    r"|totally|indeed|interesting|perfect|thanks|sorry|ja|genau|ähm?|stimmt|oui|ouais|daccord|euh|voilà"
    r"|s[ií]m?|vale|claro|ajá|bueno|certo|да|угу|ага|네|예|응|हाँ|जी|अच्छा|نعم"
)
_LEAST_CONTENT = 2


def split(text: str) -> list[str]:
    """Words, or letters in a script without spaces, each with the marks and spaces after it."""
    return _TOKEN.findall(text)


def plain(text: str) -> str:
    """Lower case, without punctuation, for comparing."""
    kept = (c for c in text.casefold().replace("-", " ") if unicodedata.category(c)[0] not in "PS")
    return " ".join("".join(kept).split())


def letter_count(text: str) -> int:
    return sum(map(str.isalnum, text))


def word_count(text: str) -> float:
    """In a script without spaces, two letters count as a word."""
    return sum(0.5 if _UNSPACED_LETTER.match(token) else 1 for token in split(text))


def is_substantive(text: str) -> bool:
    """Whether it holds more than acknowledgements, fillers and repeats."""
    tokens = map(str.strip, split(_PHRASES.sub(" ", plain(text))))
    content = {token for token in tokens if not _WORDS.fullmatch(token)}
    return word_count(" ".join(content)) >= _LEAST_CONTENT


def ends_sentence(text: str) -> bool:
    """Not at a title or where the speaker trails off, though these end in a stop too."""
    return transcript_text.ends_sentence(text.rstrip()) and not _UNFINISHED.search(text.rstrip())


def breaks_off(text: str) -> bool:
    return text.rstrip().endswith(("-", "–", "—", "...", "…"))


def is_question(text: str) -> bool:
    return bool(_QUESTION.search(text))


def sentences(text: str) -> Iterator[str]:
    """Pieces that join to the text again."""
    sentence = ""
    for token in split(text):
        sentence += token
        if ends_sentence(token):
            yield sentence
            sentence = ""
    if sentence:
        yield sentence


def phrases(sentence: str, most_words: int) -> list[str]:
    """A long sentence in parts that join to it again, divided near the middle and best at a comma."""
    if word_count(sentence) <= most_words:
        return [sentence]
    tokens = split(sentence)
    inner = range(len(tokens) // 4 + 1, len(tokens) - len(tokens) // 4)
    cut = min(inner, key=lambda n: (not _CLAUSE_END.search(tokens[n - 1]), abs(n - len(tokens) / 2)))
    return [*phrases("".join(tokens[:cut]), most_words), *phrases("".join(tokens[cut:]), most_words)]
