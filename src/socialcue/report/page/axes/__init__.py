"""Each axis's own section of the page. An axis without one gets only what all axes get."""

from socialcue.report.page.axes import emotion, how, overlap, when, who, why
from socialcue.report.page.section import Section

_SECTIONS = {
    "who": who.SECTION,
    "when": when.SECTION,
    "how": how.SECTION,
    "why": why.SECTION,
    "overlap": overlap.SECTION,
    "emotion": emotion.SECTION,
}


def section_of(axis: str) -> Section:
    return _SECTIONS.get(axis, Section())
