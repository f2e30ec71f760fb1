"""The records in which `check` reports what is wrong with a suite."""

from typing import Literal, Self

from socialcue.core.record import Record


class Finding(Record):
    item: str | None
    """The item's id, or None for the suite as a whole."""
    level: Literal["error", "warning"]
    kind: str
    message: str

    @classmethod
    def error(cls, kind: str, message: str, item: str | None = None) -> Self:
        return cls(item=item, level="error", kind=kind, message=message)

    @classmethod
    def warning(cls, kind: str, message: str, item: str | None = None) -> Self:
        return cls(item=item, level="warning", kind=kind, message=message)


class Audit(Record):
    suite: str
    items: int
    """The number of items, with the invalid ones."""
    labelled: int
    """The number of valid items that have a gold answer."""
    axes: dict[str, int]
    """How many valid items each axis would ask about."""
    notes: tuple[str, ...]
    """The suite's own caveats."""
    findings: tuple[Finding, ...]
    """What is wrong, with the errors first."""

    @property
    def passed(self) -> bool:
        return all(finding.level != "error" for finding in self.findings)
