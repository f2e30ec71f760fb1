"""Find what a reply claims about each option, and weigh the claims to settle on one option or on none."""

import re
from collections.abc import Iterable, Iterator
from enum import IntEnum
from typing import NamedTuple

from socialcue.axes.reader import phrases
from socialcue.axes.reader.wording import SEVERAL


class Strength(IntEnum):
    HINTED = 1
    """As in "This matches B", the reply only points to the option."""
    SHOWN = 2
    """The letter stands alone or as a label, or is called correct."""
    STATED = 3
    """As in "The answer is B", the reply says that this is its choice."""


class Claim(NamedTuple):
    at: int
    letter: str
    strength: Strength


_PATTERNS = {
    Strength.STATED: phrases.STATING,
    Strength.SHOWN: phrases.SHOWING,
    Strength.HINTED: phrases.HINTING,
}
_REACH = 200
"""How far around a claim its context is read, in characters. It keeps the work linear."""
_MOST_BETWEEN = 600
"""A change of mind is looked for this many characters before the new claim."""
_CONFLICT = "?"


def claims_in(wording: str) -> list[Claim]:
    found = [
        Claim(match.start("letter"), match["letter"], strength)
        for strength, patterns in _PATTERNS.items()
        for pattern in patterns
        for match in pattern.finditer(wording)
        if _is_asserted(wording, match, strength)
    ]
    return [*found, *_claims_of_labels(wording)]


def claims_of_speaking(wording: str) -> list[Claim]:
    """Read prose such as "she should not speak yet" as claims for A, which is yes, or B, which is no."""
    claims = []
    for match in phrases.SPEAKING.finditer(wording):
        speaks = bool(match["waits"]) == bool(match["denied"] or match["early"])
        rest = _rest_of_sentence(wording, match.end())
        if not _is_denied(wording, match.start()) and not (
            phrases.NOT_NOW.search(rest) if speaks else "?" in rest
        ):
            claims.append(Claim(match.start(), "A" if speaks else "B", Strength.HINTED))
    return claims


def _is_asserted(wording: str, match: re.Match[str], strength: Strength) -> bool:
    at, rest = match.start("letter"), _rest_of_sentence(wording, match.end())
    if _is_denied(wording, at) or _is_denied(wording, match.start()) or phrases.QUALIFICATION.match(rest):
        return False
    if strength != Strength.SHOWN and _opens_a_survey(wording, at):
        return False
    is_half_right = phrases.RESERVATION.search(rest) and not re.search("best|closest", match[0])
    if strength < Strength.STATED and (is_half_right or _answers_an_aside(wording, at)):
        return False
    return strength > Strength.HINTED or not phrases.REJECTION.search(rest)


def _is_denied(wording: str, at: int) -> bool:
    """Tell whether the clause up to here denies what follows, or its sentence only supposes it."""
    before = wording[max(0, at - _REACH) : at].rstrip(" #")
    if before.endswith(":\n"):
        before = before[:-1]
    sentence = re.split(r"(?<!e\.g)[.!?](?:\s|$)|\n", before)[-1]
    clause = re.split(r"[,;]| - |\b(?:but|so|therefore|thus|hence|making|and the)\b", sentence)[-1]
    return bool(phrases.SUPPOSITION.search(sentence) or phrases.DENIAL.search(clause))


def _opens_a_survey(wording: str, at: int) -> bool:
    """Tell whether this letter only comes first as the reply goes through all the options."""
    if wording[at] != "A":
        return False
    listed = phrases.LIST_FROM_A.match(wording, at)
    return bool(
        phrases.SURVEY.search(wording[max(0, at - _REACH) : at])
        or (listed and not phrases.REJECTION.search(listed[0]))
    )


def _answers_an_aside(wording: str, at: int) -> bool:
    """Tell whether this answers a question of the reply's own, as in "Has he finished? Yes"."""
    before = wording[max(0, at - _REACH) : at].rstrip(" #")
    return before.endswith("?") and not re.search(r"should|which|what|who", re.split(r"[.?\n]", before)[-2])


def _rest_of_sentence(wording: str, at: int) -> str:
    return re.split(r"[.!\n]|(?<=\?)", wording[at : at + _REACH], maxsplit=1)[0]


def _claims_of_labels(wording: str) -> Iterator[Claim]:
    """Yield a claim for a letter that heads some text, unless the reply is going through the options."""
    labels = [
        match for match in phrases.LABEL.finditer(wording) if not _is_denied(wording, match.start("letter"))
    ]
    ends = [*(match.start() for match in labels[1:]), len(wording)]
    standing, is_list = [], len({match["letter"] for match in labels}) > 1
    for match, end in zip(labels, ends, strict=False):
        at = match.start("letter")
        remark = wording[match.end() : min(end, match.end() + 3 * _REACH)].strip()
        remark = remark if is_list else remark.partition("\n")[0]
        if match["leads"] is not None and _approves(remark):
            yield Claim(at, match["letter"], Strength.SHOWN)
        if not phrases.REJECTION.search(
            remark if is_list and match is not labels[0] else _own_remark(remark)
        ):
            standing.append(match)
    if not standing or standing[0] is not labels[0] or labels[0]["leads"] is None:
        return
    first, at = labels[0], labels[0].start("letter")
    rivals = [match for match in standing if match["letter"] != first["letter"]]
    if _opens_a_survey(wording, at) or _answers_an_aside(wording, at):
        return
    if not rivals or (first.start() == 0 and phrases.TURN_TO_OTHERS.search(wording, 0, rivals[0].start())):
        yield Claim(at, first["letter"], Strength.SHOWN)
    elif first.start() == 0 and len(rivals) == 1:
        # Two labels are a hedge or a changed mind, which is for the weighing to tell.
        yield from (Claim(each.start("letter"), each["letter"], Strength.SHOWN) for each in (first, *rivals))


def _approves(remark: str) -> bool:
    praise = phrases.APPROVAL.search(remark)
    if not praise or phrases.REJECTION.search(_own_remark(remark)):
        return False
    return not phrases.RESERVATION.search(_rest_of_sentence(remark, praise.end()))


def _own_remark(remark: str) -> str:
    """Return what is said of a label's own option, before the reply turns to the others."""
    return re.split(r"[A-HZ]|\bother|\brest\b", remark, maxsplit=1)[0]


def settle(claims: Iterable[Claim], wording: str, is_cut_off: bool) -> str | None:
    """Return the letter of the firmest claim, or None. Only a change of mind lets another replace it."""
    held: Claim | None = None
    for claim in sorted(claims):
        if not is_cut_off or (
            claim.strength > Strength.HINTED and (held or _is_given_outright(claim, wording))
        ):
            held = claim if held is None else _prevailing(held, claim, wording)
    if held is None or held.letter in (SEVERAL, _CONFLICT):
        return None
    rest = wording[held.at :]
    alternatives = {found[1] or found[2] for found in phrases.ALTERNATIVE.finditer(rest)} - {held.letter}
    is_withdrawn = phrases.RETRACTION.search(rest) or re.search(
        f"{held.letter} is (?:wrong|incorrect|not correct)", rest
    )
    return None if alternatives or is_withdrawn else held.letter


def _is_given_outright(claim: Claim, wording: str) -> bool:
    """Tell whether a claim opens the reply or is labelled as its answer.

    A reply that was cut off may be thinking with no tag, in which options are only being tried.
    """
    start = wording.rfind("\n", 0, claim.at) + 1
    lead_in = phrases.ANSWER_LABEL if start else phrases.OPENING
    return bool(lead_in.fullmatch(wording, start, claim.at))


def _prevailing(held: Claim, claim: Claim, wording: str) -> Claim:
    between = wording[max(held.at, claim.at - _MOST_BETWEEN) : claim.at + 1]
    if (
        claim.letter == held.letter
        or claim.strength > held.strength
        or phrases.CHANGE_OF_MIND.search(between)
    ):
        return claim._replace(strength=max(held.strength, claim.strength))
    if held.letter == SEVERAL and claim.strength > Strength.HINTED:
        return claim
    if claim.strength < held.strength:
        return held
    concludes = claim.strength == Strength.STATED and phrases.CONCLUSION.search(between)
    return claim if concludes else claim._replace(letter=_CONFLICT)
