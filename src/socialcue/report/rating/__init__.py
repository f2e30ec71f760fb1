"""A static page on which people answer items and rate replies, or review a suite's labels."""

from pathlib import Path

from socialcue.core.errors import InputError
from socialcue.core.paths import typed_path
from socialcue.core.settings import Settings
from socialcue.report.rating.blind import blind_page
from socialcue.report.rating.review import review_page
from socialcue.report.rating.site import write_site
from socialcue.report.runs import NamedRun, Runs, open_runs
from socialcue.runs.opening import Run
from socialcue.store.folder import holds_runs
from socialcue.suites import load_suite
from socialcue.suites.suite import Suite


def rate(
    sources: Runs | Suite,
    out: str | Path,
    *,
    hard: bool = False,
    limit: int | None = None,
    seed: int = 0,
) -> Path:
    """Write `out/index.html` with its clips beside it, and return its path.

    Runs give a page for answering and rating, and one suite a page for reviewing its labels. `hard` takes
    only the items that most models failed, and `limit` an even sample. `seed` sets that and the order.
    """
    sampling, source = Settings(limit=limit, seed=seed), _suite_or_runs(sources)
    if not isinstance(source, Suite):
        page = blind_page(source, sampling, hard)
    elif hard:
        raise InputError("--hard takes the items that most models failed, so it needs runs, not a suite.")
    else:
        page = review_page(source, sampling)
    return write_site(page, typed_path(out))


def _suite_or_runs(sources: Runs | Suite) -> Suite | list[NamedRun]:
    if isinstance(sources, Suite):
        return sources
    given = [sources] if isinstance(sources, str | Path | Run) else sources
    if not given:
        raise InputError("A rating page needs at least one run folder, or a suite.")
    if len(given) == 1 and not isinstance(given[0], Run) and not holds_runs(typed_path(given[0])):
        return load_suite(given[0])
    return open_runs(given)
