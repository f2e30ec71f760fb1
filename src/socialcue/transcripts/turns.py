"""The turns that every transcript is read into, and how pieces of speech are joined into them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from socialcue.core.timeline import Span
from socialcue.transcripts.text import ends_sentence, join_text, tokens

_CUE_GAP_S = 0.3
_WORD_GAP_S = 0.5
"""The pause that ends a turn made of words. Words keep their own times, so a wide one loses nothing."""
_LONGEST_S = 30.0
"""The longest joined turn. Captions with no punctuation would otherwise become a single turn."""


@dataclass(frozen=True, slots=True)
class Word:
    start_s: float
    end_s: float
    text: str


@dataclass(frozen=True, slots=True)
class Turn:
    """A stretch of one person's speech, on the recording's clock."""

    speaker: str | None
    """The speaker's name, or None where the file names nobody."""
    start_s: float
    end_s: float
    text: str
    """What was said, which is empty where the file has times only."""
    words: tuple[Word, ...] = ()
    """The words with their own times, where the file gives those."""

    @property
    def span(self) -> Span:
        return self.start_s, self.end_s

    @staticmethod
    def of_words(speaker: str | None, words: Sequence[Word]) -> "Turn":
        end_s = max(word.end_s for word in words)
        return Turn(speaker, words[0].start_s, end_s, join_text(word.text for word in words), tuple(words))

    def retimed(self, clock: Callable[[float], float]) -> "Turn":
        """Return the turn with each of its times converted by `clock`."""
        words = tuple(Word(clock(word.start_s), clock(word.end_s), word.text) for word in self.words)
        return Turn(self.speaker, clock(self.start_s), clock(self.end_s), self.text, words)


def in_order(turns: Iterable[Turn]) -> list[Turn]:
    return sorted(turns, key=lambda turn: (turn.start_s, turn.end_s))


def join_sentences(turns: Iterable[Turn]) -> list[Turn]:
    """Join the cues that split one person's sentence, even where another person speaks over them."""
    joined: list[Turn] = []
    latest: dict[str | None, int] = {}
    for turn in in_order(turns):
        index = latest.get(turn.speaker)
        if index is not None and _continues(joined[index], turn):
            joined[index] = _together([joined[index], turn])
        else:
            latest[turn.speaker] = len(joined)
            joined.append(turn)
    return in_order(joined)


def is_word_list(turns: Sequence[Turn]) -> bool:
    """Tell whether the entries are single words of running speech, and not a few short replies."""
    if any(" " in turn.text or turn.words for turn in turns):
        return False
    running = (t for t in turns if 0 < len(tokens(t.text)) <= 3 and not ends_sentence(t.text))
    return 2 * sum(turn.end_s - turn.start_s < 1 for turn in running) > len(turns)


def as_word_list(turns: Iterable[Turn]) -> list[Turn]:
    """Join entries of one word each into turns, which end where their speaker pauses."""
    return _runs(turns, lambda last, gap_s: gap_s >= _WORD_GAP_S)


def as_sentences(words: Iterable[Turn]) -> list[Turn]:
    """Join entries of one word each into turns, which end as cues would: after a sentence, or at a pause."""
    return _runs(words, lambda last, gap_s: gap_s >= _CUE_GAP_S or ends_sentence(last.text))


def _runs(turns: Iterable[Turn], ends_after: Callable[[Turn, float], bool]) -> list[Turn]:
    runs: list[list[Turn]] = []
    latest: dict[str | None, list[Turn]] = {}
    for turn in in_order(turn for turn in turns if turn.text):
        run = latest.get(turn.speaker)
        if run is None or ends_after(run[-1], round(turn.start_s - run[-1].end_s, 6)):
            run = latest[turn.speaker] = []
            runs.append(run)
        run.append(replace(turn, words=(Word(turn.start_s, turn.end_s, turn.text),)))
    return list(map(_together, runs))


def _continues(first: Turn, second: Turn) -> bool:
    return (
        # Two cues with no name may well be two people.
        first.speaker is not None
        and bool(first.text and second.text)
        and bool(first.words) == bool(second.words)
        and not ends_sentence(first.text)
        and round(second.start_s - first.end_s, 6) < _CUE_GAP_S
        and second.end_s - first.start_s <= _LONGEST_S
    )


def _together(turns: Sequence[Turn]) -> Turn:
    return replace(
        turns[0],
        end_s=max(turn.end_s for turn in turns),
        text=join_text(turn.text for turn in turns),
        words=tuple(word for turn in turns for word in turn.words),
    )
