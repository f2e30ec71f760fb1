"""What the names of RAVDESS's and CREMA-D's files say, and how CREMA-D's listeners voted."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from socialcue.files.tables import read_table


class Corpus(NamedTuple):
    name: str
    credit: str


RAVDESS = Corpus("RAVDESS", "RAVDESS is by Livingstone and Russo, under CC BY-NC-SA 4.0.")
CREMA_D = Corpus("CREMA-D", "CREMA-D is by Cao and others, under the Open Database License.")

_RAVDESS_NAME = re.compile(r"(0[1-3])-(0[12])-0([1-8])-0([12])-(0[12])-0([12])-(\d\d)")
_RAVDESS_FEELINGS = ("neutral", "calm", "happy", "sad", "angry", "fearful", "disgusted", "surprised")
_RAVDESS_WORDS = {"01": "Kids are talking by the door.", "02": "Dogs are sitting by the door."}

_CREMA_FEELINGS = {
    "ANG": "angry",
    "DIS": "disgusted",
    "FEA": "fearful",
    "HAP": "happy",
    "NEU": "neutral",
    "SAD": "sad",
}
_CREMA_WORDS = {
    "IEO": "It's eleven o'clock.",
    "TIE": "That is exactly what happened.",
    "IOM": "I'm on my way to the meeting.",
    "IWW": "I wonder what this is about.",
    "TAI": "The airplane is almost full.",
    "MTI": "Maybe tomorrow it will be cold.",
    "IWL": "I would like a new alarm clock.",
    "ITH": "I think I have a doctor's appointment.",
    "DFA": "Don't forget a jacket.",
    "ITS": "I think I've seen this before.",
    "TSI": "The surface is slick.",
    "WSI": "We'll stop in a couple of minutes.",
}
_CREMA_NAME = re.compile(
    rf"(1\d\d\d)_({'|'.join(_CREMA_WORDS)})_({'|'.join(_CREMA_FEELINGS)})_(HI|MD|LO|XX?)"
)
_CREMA_STRENGTHS = {"HI": 3, "MD": 2, "LO": 1}
_CREMA_FAULTY = {"1076_MTI_NEU_XX", "1076_MTI_SAD_XX", "1064_TIE_SAD_XX", "1064_IEO_DIS_MD"}

VOTES_FILE = "processedResults/summaryTable.csv"
SENSES = {"voicevote": "by voice", "facevote": "by face", "multimodalvote": "by both"}
Votes = Mapping[str, Mapping[str, float]]
"""By clip and by sense: 1 if most listeners named the intended feeling, and a share of that for a tie."""


class Take(NamedTuple):
    """One file of a corpus."""

    path: Path
    corpus: Corpus
    actor: str
    sentence: str
    words: str
    feeling: str
    strength: float
    """Of an actor's takes of one feeling, the highest is used."""
    unfit: str | None = None
    """Why it is never used, if so."""

    @property
    def speaker(self) -> str:
        return f"{self.corpus.name.lower()}-{self.actor}"

    @property
    def twin(self) -> str:
        return f"{self.speaker}-{self.sentence.lower()}"


def take_of(path: Path) -> Take | None:
    """Read a file's name. Return None if it is of neither corpus."""
    if found := _RAVDESS_NAME.fullmatch(path.stem):
        modality, channel, feeling, strength, sentence, repeat, actor = found.groups()
        unfit = "songs" if channel == "02" else "videos without sound" if modality == "02" else None
        line = sentence, _RAVDESS_WORDS[sentence], _RAVDESS_FEELINGS[int(feeling) - 1]
        return Take(path, RAVDESS, actor, *line, int(strength) - int(repeat) / 10, unfit)
    if found := _CREMA_NAME.fullmatch(path.stem.upper()):
        actor, sentence, feeling, level = found.groups()
        unfit = "files that CREMA-D lists as faulty" if found[0] in _CREMA_FAULTY else None
        line = sentence, _CREMA_WORDS[sentence], _CREMA_FEELINGS[feeling]
        return Take(path, CREMA_D, actor, *line, _CREMA_STRENGTHS.get(level, 0), unfit)
    return None


def read_votes(path: Path) -> Votes:
    votes = {}
    for row in read_table(path, ["filename", *SENSES]):
        if take := take_of(Path(row.cells["filename"])):
            winners = {sense: row.cells[sense].lower().split(":") for sense in SENSES}
            votes[take.path.name] = {
                sense: letters.count(take.feeling[0]) / len(letters) for sense, letters in winners.items()
            }
    return votes


def listeners_note(votes: Votes, clips: Collection[str]) -> str | None:
    """Say how often CREMA-D's own listeners named the feeling, in these clips and in all."""

    def figures(names: Collection[str]) -> str:
        shares = {how: fmean(votes[name][sense] for name in names) for sense, how in SENSES.items()}
        return ", ".join(f"{share:.0%} {how}" for how, share in shares.items())

    if not (rated := [name for name in clips if name in votes]):
        return None
    return (
        "CREMA-D's listeners chose among six feelings, at the clips' own levels. Their majority was right on "
        f"this suite's {len(rated):,} clips: {figures(rated)}. On all {len(votes):,}: {figures(votes)}."
    )
