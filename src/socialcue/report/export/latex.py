"""The overview as a LaTeX table that needs booktabs alone."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from socialcue.report import wording
from socialcue.report.export.citations import Citation, suite_title
from socialcue.report.export.method import suite_caveats
from socialcue.report.export.overview import Cell, Overview, OverviewRow
from socialcue.report.runs import warnings_of
from socialcue.stats.metric import Metric

_SYMBOLS = {
    **{mark: f"\\{mark}" for mark in "&%$#_{}"},
    # After the end of a row, these would be read as its options.
    **{mark: f"{{{mark}}}" for mark in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\textasciigrave{}",
    "∞": r"$\infty$",
    "×": r"$\times$",
    "–": "--",
    "—": "---",
    "‘": "{`}",
    "’": "'",
    "“": "{``}",
    "”": "''",
    "†": r"$\dagger$",
    "‡": r"$\ddagger$",
    "§": r"$\mathsection$",
    "…": r"\dots{}",
    **{
        letter: f"\\{name}{{}}"
        for letter, name in zip(
            "ßøØłŁæÆœŒı", ["ss", "o", "O", "l", "L", "ae", "AE", "oe", "OE", "i"], strict=True
        )
    },
}
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327",
        "`'^~=u.\"rHvdc",
        strict=True,
    )
)
_HEADINGS = {
    "accuracy": "Acc.",
    "accuracy_strict": "Strict",
    "q_ens_strict": r"$Q_\mathrm{ens}^\mathrm{s}$",
    "coverage_strict": r"Cov$_+^\mathrm{s}$",
    "joint_strict": r"$Q_\mathrm{joint}^\mathrm{s}$",
    "macro_f1": "Macro-F1",
    "q_gold": r"$Q_\mathrm{gold}$",
    "q_ens": r"$Q_\mathrm{ens}$",
    "q_entry": r"$Q_\mathrm{entry}$",
    "coverage": r"Cov$_+$",
    "joint": r"$Q_\mathrm{joint}$",
}
"""After SocialOmni's."""
OTHER_SCRIPT = r"\ifdefined\Umathcode"
"""Opens a letter that only engines other than pdfTeX can set."""
_LONGEST_NAME = 30
"""A longer one is wrapped."""
_COLUMN_FIGURES, _PAGE_FIGURES = 3, 7
"""How many figures fit in a row, in one of two columns and across the page."""


def table(overview: Overview, label: str) -> str:
    metrics, sections = overview.metrics, overview.sections
    environment = "table*" if len(metrics) > _COLUMN_FIGURES or overview.sources else "table"
    lines = [
        r"% Written by socialcue. It needs \usepackage{booktabs}.",
        rf"\begin{{{environment}}}[t]",
        r"\centering",
        rf"\caption{{{escaped(_caption(overview))}}}",
        rf"\label{{tab:{re.sub('[^A-Za-z0-9]+', '-', label)}}}\smallskip",
        (r"\small" if len(metrics) <= _PAGE_FIGURES else r"\footnotesize") + r"\setlength{\tabcolsep}{3pt}",
        r"\begin{tabular}{@{}l" + "r" * len(metrics) + "@{}}",
        r"\toprule",
        *_head(metrics),
    ]
    for heading, rows in sections.items():
        lines.append(r"\midrule")
        if heading:
            lines.append(rf"\multicolumn{{{len(metrics) + 1}}}{{@{{}}l}}{{\emph{{{escaped(heading)}}}}} \\")
        lines += [line for row in rows for line in _lines(row)]
    lines += [r"\bottomrule", r"\end{tabular}", r"\par\smallskip"]
    lines += [r"\begin{minipage}{\linewidth}\footnotesize\sloppy", *_notes(overview), r"\end{minipage}"]
    return "\n".join([*lines, rf"\end{{{environment}}}", ""])


def document(body: str) -> str:
    preamble = (r"\documentclass{article}", r"\usepackage{booktabs}", r"\usepackage[margin=2cm]{geometry}")
    return "\n".join([*preamble, r"\pagestyle{empty}", r"\begin{document}", body + r"\end{document}", ""])


def cited(citation: Citation) -> str:
    return rf"~\cite{{{citation.key}}}"


def escaped(text: str) -> str:
    """Escape a user's words, so that LaTeX sets them as text."""
    plain = unicodedata.normalize("NFC", " ".join(text.split()))
    # Two hyphens would become a dash.
    return "".join(_character(each) + "{}" * (each + after == "--") for each, after in pairwise(plain + " "))


def _character(character: str) -> str:
    parts = unicodedata.normalize("NFD", character)
    if character in _SYMBOLS:
        return _SYMBOLS[character]
    if unicodedata.category(character) in ("Cc", "Cf", "Cs"):
        return ""
    if character.isascii():
        return character
    if parts[0].isascii() and parts[1:] in _ACCENTS:
        return f"\\{_ACCENTS[parts[1]]}{{{parts[0]}}}"
    # pdfTeX stops at a script that it lacks. The other engines take any, if the font has it.
    return rf"{OTHER_SCRIPT} {character}\else[U+{ord(character):04X}]\fi{{}}"


def _head(metrics: Sequence[Metric]) -> Iterator[str]:
    spans, rules, first = [""], [], 2
    for axis, own in groupby(metric.axis for metric in metrics):
        count = len(list(own))
        spans.append(rf"\multicolumn{{{count}}}{{c}}{{{escaped(axis.title())}}}")
        rules.append(rf"\cmidrule(l){{{first}-{first + count - 1}}}")
        first += count
    yield _line(spans)
    yield "".join(rules)
    yield _line(["Model", *map(_heading, metrics)])


def _heading(metric: Metric) -> str:
    words = re.sub(r"_s$", " (s)", metric.short_name).replace("_", " ").capitalize()
    return _HEADINGS.get(metric.short_name, escaped(words)) + r"$\downarrow$" * (metric.better == "lower")


def _lines(row: OverviewRow) -> Iterator[str]:
    name = escaped(row.name)
    if len(row.name) > _LONGEST_NAME:
        breakable = re.sub(r"[/:_]", r"\g<0>\\allowbreak{}", name)
        name = rf"\parbox[b]{{0.27\linewidth}}{{\raggedright\strut {breakable}\strut}}"
    has_intervals = any(cell.interval for cell in row.cells)
    yield _line([name, *map(_figure, row.cells)]) + "[-3pt]" * has_intervals
    if has_intervals:
        spans = (escaped(cell.interval).replace(" to ", ", ") for cell in row.cells)
        yield _line(["", *(rf"{{\scriptsize[{_signed(span)}]}}" if span else "" for span in spans)])


def _figure(cell: Cell) -> str:
    value = "--" if cell.value == wording.UNKNOWN else _signed(cell.value)
    mark = rf"\rlap{{\textsuperscript{{{escaped(cell.mark)}}}}}" if cell.mark else ""
    return (rf"\textbf{{{value}}}" if cell.leads else value) + mark


def _signed(numbers: str) -> str:
    return numbers.replace("-", "$-$")


def _line(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"


def _caption(overview: Overview) -> str:
    suites = wording.listed(dict.fromkeys(suite_title(run) for run in overview.standings.runs))
    has_intervals = any(cell.interval for row in overview.sections[""] for cell in row.cells)
    brackets = "Brackets hold 95% intervals." * has_intervals
    return f"Results on {suites}. Rates are in percent. {brackets}"


def _notes(overview: Overview) -> Iterator[str]:
    runs = overview.standings.runs
    alike: dict[str, list[str]] = {}
    for run in overview.standings.models:
        sent = "; ".join(run.results.sent)
        facts = f"{run.results.counts.planned:,} items" + f". Sent: {sent}" * bool(sent)
        alike.setdefault(facts, []).append(run.name)
    notes = [
        f"{'Our runs' if len(alike) == 1 else wording.listed(names)}: {facts}."
        for facts, names in alike.items()
    ]
    notes += dict.fromkeys(note for run in runs for note in suite_caveats(run))
    notes += [
        f"{each.short_name}: {each.meaning}"
        for each in overview.metrics
        if each.meaning and each.short_name != "accuracy"
    ]
    if any(each.name.endswith("_strict") for each in overview.metrics):
        notes.append("In the columns marked Strict or s, only a bare label counts as an answer.")
    yield from map(escaped, notes)
    if overview.legend:
        yield _with_headings(overview.legend)
    notes = [*overview.sources, *warnings_of(runs)]
    notes += [wording.MISSING_CALLS] * any(not run.results.complete for run in runs)
    yield from map(escaped, notes)


def _with_headings(legend: str) -> str:
    """Escape the legend, and call each metric in it what its column is called."""
    headings = {escaped(name): heading for name, heading in _HEADINGS.items()}
    return re.sub(r"[\w\\]+", lambda word: headings.get(word[0], word[0]), escaped(legend))
