"""Validate a suite, and audit it for what would flatter a model."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from socialcue.axes import AXES, ITEM_TYPES, axes_for
from socialcue.axes.when.records import WhenItem
from socialcue.core.audit import Audit, Finding
from socialcue.core.items import LETTERS, ChoiceItem, Item
from socialcue.media.inspect import Source
from socialcue.suites import read_suite
from socialcue.suites.media import survey
from socialcue.suites.suite import Suite

_FALSE_ALARMS = 0.01
"""The chance that a sound suite gets a warning from one audit, over all the tests that it makes."""
_LEAST_SKEW = 0.05
_LEAST_GAIN = 0.10
"""A skew or a gain on a smaller share of the items can be real, and still not matter."""
_SHUFFLES = 5000
_MOST_SHUFFLED_ITEMS = 2000
_TWINS_OWN_TAGS = ("variant", "factor")
_LENGTH = "The clip's length"

Codes = NDArray[np.intp]


def check(
    suite: str | Path | Suite,
    *,
    answers: Iterable[str | Path] = (),
    media: str | Path | None = None,
    all_items: bool = False,
) -> Audit:
    """Return everything that is wrong with a suite. Only a file that is no suite at all raises an error."""
    parsed = read_suite(suite, answers=answers, media=media, all_items=all_items)
    items = parsed.suite.items
    sources, unusable, overruns = survey(parsed.suite, items)
    findings = [
        *(Finding.error("invalid", each.message, each.item) for each in parsed.problems),
        *(Finding.error("media", each.message, each.item) for each in unusable),
        *(finding for item in items for axis in axes_for(item) for finding in axis.audit(item)),
        *_between_items([item for item in items if item.media in sources]),
        *uneven_labels(items),
        *shortcuts(items, sources),
        *(Finding.warning("time past the end", each.message, each.item) for each in overruns),
        *(Finding.warning("unavailable", item.unavailable, item.id) for item in items if item.unavailable),
    ]
    invalid = {each.item for each in parsed.problems} - {None, *(item.id for item in items)}
    return Audit(
        suite=parsed.suite.name,
        items=len(items) + len(invalid),
        labelled=sum(item.label is not None for item in items),
        axes=Counter(axis.name for item in items for axis in axes_for(item)),
        notes=tuple(dict.fromkeys(parsed.suite.notes.values())),
        findings=tuple(sorted(findings, key=lambda finding: finding.level)),
    )


def _between_items(items: Sequence[Item]) -> Iterator[Finding]:
    for axis in AXES.values():
        if axis.comparing:
            yield from axis.comparing.audit(list(filter(axis.applies, items)))


def uneven_labels(items: Sequence[Item]) -> Iterator[Finding]:
    """Warn of each axis whose right answers favour a label more than chance would explain."""
    from scipy.special import bdtr, bdtrc

    for axis, labelled in _labelled(items).items():
        gold, total = Counter(label for _, label in labelled), len(labelled)
        fair: dict[str, float] = defaultdict(float)
        for item, _ in labelled:
            for label in item.labels:
                fair[label] += 1 / len(item.labels) / total
        if any(
            abs(gold[label] / total - share) >= _LEAST_SKEW
            and min(bdtr(gold[label], total, share), bdtrc(gold[label] - 1, total, share))
            < _FALSE_ALARMS / (2 * len(fair))
            for label, share in fair.items()
        ):
            commonest, count = gold.most_common(1)[0]
            spread = ", ".join(f"{each} {gold[each]:,}" for each in fair)
            kind = "letters" if commonest in tuple(LETTERS) else "labels"
            yield Finding.warning(
                "uneven labels",
                f"The gold {kind} of {axis} are uneven ({spread}): "
                f"always answering {commonest} scores {count / total:.0%}.",
            )


@dataclass(frozen=True)
class _Feature:
    """Something that is known of items without watching their clips, with the label of each item."""

    axis: str
    name: str
    values: Sequence[str | float]
    labels: Sequence[str]

    def finding(self, chance: float) -> Finding | None:
        """Return a warning if this feature predicts the labels, and shuffled labels rarely fit as well."""
        values, value_codes = np.unique(self.values, return_inverse=True)
        labels, label_codes = np.unique(self.labels, return_inverse=True)
        table = _table(value_codes, label_codes)
        hits, guessed = self._hits(table), table.sum(axis=0).max()
        matters = hits - guessed >= _LEAST_GAIN * len(self.labels)
        if not (matters and self._is_significant(value_codes, label_codes, chance)):
            return None
        rule = self._rule_in_words(table, values.tolist(), labels.tolist())
        return Finding.warning(
            "shortcut",
            f"{self.name} alone predicts {hits:,} of {len(self.labels):,} {self.axis} labels, where the "
            f"commonest label gives {guessed:,}: {rule}.",
        )

    def _is_significant(self, values: Codes, labels: Codes, chance: float) -> bool:
        # A feature with many values fits any labels, so it is tested against shuffled ones.
        random = np.random.default_rng(0)
        sample = random.permutation(len(labels))[:_MOST_SHUFFLED_ITEMS]
        values, labels = np.unique(values[sample], return_inverse=True)[1], labels[sample]
        hits, matched = self._hits(_table(values, labels)), 0
        for _ in range(_SHUFFLES):
            matched += self._hits(_table(values, random.permutation(labels))) >= hits
            if matched > chance * _SHUFFLES:
                return False
        return True

    def _hits(self, table: Codes) -> int:
        """Count the hits of the best rule that gives a label to each value, or each side of a length."""
        return int(_hits_at_each_cut(table).max() if self.name == _LENGTH else table.max(axis=1).sum())

    def _rule_in_words(self, table: Codes, values: list[str | float], labels: list[str]) -> str:
        if self.name == _LENGTH:
            cut = int(_hits_at_each_cut(table).argmax())
            short, long = (labels[side.sum(axis=0).argmax()] for side in np.split(table, [cut + 1]))
            return f"{short} up to {values[cut]:g} s, and {long} beyond"
        predicting = defaultdict(list)
        for row in np.argsort(-table.sum(axis=1), kind="stable"):
            predicting[labels[table[row].argmax()]].append(str(values[row]))
        return "; ".join(
            f"{label} where it is {', '.join(some[:4])}{', ...' * (len(some) > 4)}"
            for label, some in predicting.items()
        )


def shortcuts(items: Sequence[Item], sources: Mapping[str, Source]) -> Iterator[Finding]:
    """Warn of each tag, clip length or option length that predicts the labels on its own.

    A tag is tested on the items that have it, so a tag that only one label has is no shortcut.
    """
    features = []
    for axis, labelled in _labelled(items).items():
        pairs = defaultdict(list)
        for item, label in labelled:
            for name, value in _features_of(item, sources.get(item.media)):
                pairs[name].append((value, label))
        features += [_Feature(axis, name, *zip(*some, strict=True)) for name, some in pairs.items()]
    features = [each for each in features if len(set(each.values)) > 1 and len(set(each.labels)) > 1]
    return filter(None, (feature.finding(_FALSE_ALARMS / len(features)) for feature in features))


def _features_of(item: Item, source: Source | None) -> Iterator[tuple[str, str | float]]:
    for tag, value in item.tags.items():
        if not (item.twin and tag in _TWINS_OWN_TAGS):
            yield f"The tag {tag}", value
    if source or item.cut.end_s:
        yield _LENGTH, round(item.clip_s(source.info.duration_s if source else 0), 2)
    if isinstance(item, ChoiceItem):
        yield "The longest option", LETTERS[item.options.index(max(item.options, key=len))]


def _labelled(items: Sequence[Item]) -> dict[str, list[tuple[Item, str]]]:
    """Group the labelled items by axis. Items for calls only offer no choice, and need no balance."""
    items = [item for item in items if not (isinstance(item, WhenItem) and item.live_only)]
    # Camera twins share their words and their answer, so the two are one piece of evidence.
    one_of_each = {
        (i.twin, i.label) if i.twin and i.tags.get("factor") == "camera" else id(i): i for i in items
    }
    items = list(one_of_each.values())
    by_axis = {
        axis: [(item, label) for item in items if item.axis == axis and (label := item.label)]
        for axis in ITEM_TYPES
    }
    return {axis: labelled for axis, labelled in by_axis.items() if labelled}


def _table(values: Codes, labels: Codes) -> Codes:
    """Count how often each value (a row) comes with each label (a column)."""
    rows, columns = values.max() + 1, labels.max() + 1
    return np.bincount(values * columns + labels, minlength=rows * columns).reshape(rows, columns)


def _hits_at_each_cut(table: Codes) -> Codes:
    up_to = table.cumsum(axis=0)
    hits: Codes = up_to.max(axis=1) + (up_to[-1] - up_to).max(axis=1)
    return hits
