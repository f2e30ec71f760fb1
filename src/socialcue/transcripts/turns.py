"""What every transcript format is read into."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Word:
    start_s: float
    end_s: float
    text: str


@dataclass(frozen=True, slots=True)
class Turn:
    """A stretch of one person's speech, on the recording's clock."""

    speaker: str | None
    """None where the file names nobody."""
    start_s: float
    end_s: float
    text: str
    """Empty where the file has times only."""
    words: tuple[Word, ...] = ()
    """Where the file times each word."""

    def delayed(self, delay_s: float) -> "Turn":
        words = tuple(Word(word.start_s + delay_s, word.end_s + delay_s, word.text) for word in self.words)
        return Turn(self.speaker, self.start_s + delay_s, self.end_s + delay_s, self.text, words)
