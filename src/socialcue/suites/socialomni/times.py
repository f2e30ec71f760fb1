"""Times, in the many ways that the benchmark spells them."""

import re

from socialcue.files.values import folded, parse_seconds

_TIME = r"(?<![\w:.])(\d{1,3}(?: ?: ?\d\d?){0,2}(?:\.\d+)?)(?:st|nd|rd|th)?(?![\d:])"
_UNIT = r"(?:[ -]?(?:seconds?|secs?|s)\b)"
_SPAN = re.compile(
    rf"(?P<before>seconds? )?{_TIME}(?P<between>{_UNIT})?"
    rf"(?: ?(?:to|and|until|till|through|[-–—~]) ?(?:the )?(?:second )?{_TIME})?(?P<after>{_UNIT})?"
)


def seconds_of(stamp: object) -> float:
    """A third field counts hundredths: 00:17:50 is 17.5 s."""
    text = folded(str(stamp)).replace(" ", "")
    if clock := re.fullmatch(r"(\d+:\d+):(\d\d?)", text):
        return round(parse_seconds(clock[1]) + int(clock[2]) / 100, 2)
    return parse_seconds(text)


def span_of(question: str) -> tuple[float, float] | None:
    """The stretch that a question asks about. A single moment is a stretch of no length."""
    times: list[float] = []
    for found in _SPAN.finditer(folded(question)):
        # A number with no clock and no unit counts something else, such as people.
        if ":" in found[0] or any(found.groupdict().values()):
            try:
                times += [seconds_of(stamp) for stamp in found.group(2, 4) if stamp]
            except ValueError:
                return None
    return (times[0], times[-1]) if times and times == sorted(times) else None
