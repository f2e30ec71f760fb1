"""From all that a reply claims to the one option that it chose, if there is one."""

import re
from collections.abc import Iterable

from socialcue.axes.reader import phrases
from socialcue.axes.reader.claims import Claim, Force
from socialcue.axes.reader.wording import SEVERAL

_CONFLICT = "?"
_MOST_BETWEEN = 600
"""A change of mind is looked for this many characters before the new claim."""


def settle(claims: Iterable[Claim], wording: str, is_cut_off: bool) -> str | None:
    """The firmest claim stands. Another replaces it only where the reply shows a change of mind."""
    held: Claim | None = None
    for claim in sorted(claims):
        if claim.force > Force.HINTED or not is_cut_off:
            held = claim if held is None else _after(held, claim, wording)
    if held is None or held.letter in (SEVERAL, _CONFLICT):
        return None
    rest = wording[held.at :]
    alternatives = {found[1] or found[2] for found in phrases.ALTERNATIVE.finditer(rest)} - {held.letter}
    is_withdrawn = phrases.RETRACTION.search(rest) or re.search(
        f"{held.letter} is (?:wrong|incorrect|not correct)", rest
    )
    return None if alternatives or is_withdrawn else held.letter


def _after(held: Claim, claim: Claim, wording: str) -> Claim:
    if claim.letter == held.letter:
        return claim._replace(force=max(held.force, claim.force))
    between = wording[max(held.at, claim.at - _MOST_BETWEEN) : claim.at + 1]
    if claim.force > held.force or phrases.CHANGE_OF_MIND.search(between):
        return claim._replace(force=max(held.force, claim.force))
    if held.letter == SEVERAL and claim.force > Force.HINTED:
        return claim
    if claim.force < held.force:
        return held
    concludes = claim.force == Force.STATED and phrases.CONCLUSION.search(between)
    return claim if concludes else claim._replace(letter=_CONFLICT)
