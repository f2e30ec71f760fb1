"""Spoil a run, and it is never chosen over the original, and passes no gate that the original failed."""

from functools import cache
from pathlib import Path

import pytest

from socialcue import compare, gate
from socialcue.axes import METRICS
from socialcue.report.runs import open_runs
from socialcue.report.standings import Standings
from socialcue.report.verdict import conclude
from tests.catalogue import agents
from tests.catalogue.faults import AGENTS, CATALOGUE, MODELS

PAGE = Path(__file__).parents[2] / "benchmarks" / "catalogue.md"
PROFILES = sorted(path.stem for path in (PAGE.parents[1] / "src/socialcue/report/profiles").iterdir())

each_fault = pytest.mark.parametrize(
    ("family", "fault"),
    [pytest.param(family, fault, id=fault.what) for family, faults in CATALOGUE.items() for fault in faults],
)


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """Make each run once, for all the tests."""

    @cache
    def make(family, original, *spoiling):
        return family.run(
            tmp_path_factory.mktemp("catalogue") / ("spoilt" if spoiling else "original"), original, *spoiling
        )

    return make


def pairs(made, family, fault):
    """Pair each of the family's originals with its spoilt run."""
    originals = filter(None, (family.sound, family.poor))
    return [(made(family, original), made(family, original, fault.spoiling)) for original in originals]


def is_rule(fault):
    return fault.caught_by.split()[0].partition("[")[0] in METRICS


def failed(run, rule=(), **options):
    return [each.name for each in gate(run, rule, **options).conditions if not each.passed]


def rules_won(original, spoilt):
    """For each score that the spoiling improves, give the loosest rule that the original fails."""
    for name, found in spoilt.results.metrics.items():
        metric, before = METRICS[name], original.results.metrics.get(name)
        # A request's speed and price say nothing of its answer.
        if metric.better and metric.axis != "call" and before and None not in (before.value, found.value):
            change = found.value - before.value
            if abs(change) > metric.resolution + 1e-4 and metric.prefers(change):
                yield (
                    f"{name} > {before.value + 1e-5:f}" if change > 0 else f"{name} < {before.value - 1e-5:f}"
                )


def chosen_settings(runs, limit):
    """Decide between runs as if `--vary` had made them."""
    named = open_runs(runs)
    for number, run in enumerate(named):
        varied = {"name": "bot", "varied": ("version", str(number)), "limits": {"when.cut_off": limit}}
        run.record.manifest = run.record.manifest.replace(**varied)
    chosen = conclude(Standings(named)).chosen
    return [run.folder for run in named if run.name in chosen]


@each_fault
def test_the_fault_is_caught(made, family, fault):
    original, spoilt = pairs(made, family, fault)[0]
    if is_rule(fault):
        assert (gate(original, fault.caught_by).passed, gate(spoilt, fault.caught_by).passed) == (
            not fault.is_disguise,
            False,
        )
    else:
        assert (failed(original), fault.caught_by in failed(spoilt)) == ([], True)


@each_fault
def test_it_is_never_chosen(made, family, fault):
    original, spoilt = pairs(made, family, fault)[-1]
    found = compare([spoilt, original])
    assert found.first not in found.chosen, found.conclusion.choice
    # Only the sound original is within the limit on cut-offs.
    original, spoilt = pairs(made, family, fault)[0]
    if "live" in original.results.questions and not fault.is_disguise:
        assert spoilt.folder not in chosen_settings([spoilt, original], limit=15)


@each_fault
def test_it_passes_no_gate_that_the_original_failed(made, family, fault):
    for original, spoilt in pairs(made, family, fault):
        rules = [rule for rule in rules_won(original, spoilt) if rule.split()[0] not in fault.gains]
        assert [rule for rule in rules if gate(spoilt, rule)] == []
    # The poor original, which came last, fails all of these.
    assert [name for name in family.profiles if gate(spoilt, profile=name)] == []
    assert not (family.best and gate(spoilt, against=made(family, family.best)))


@pytest.mark.parametrize(
    "family", [each for each in CATALOGUE if each.profiles], ids=lambda family: family.title
)
def test_a_sound_original_passes_and_a_poor_one_fails(made, family):
    for profile in family.profiles:
        assert failed(made(family, family.sound), profile=profile) == []
        assert failed(made(family, family.poor), profile=profile)


def test_every_bundled_profile_is_passed_by_some_sound_original():
    assert sorted({name for family in CATALOGUE for name in family.profiles}) == PROFILES


@pytest.mark.parametrize("family", [AGENTS, MODELS], ids=lambda family: family.title)
def test_a_better_one_is_still_chosen(made, family):
    best, poor = made(family, family.best), made(family, family.poor)
    found = compare([best, poor])
    assert found.chosen == (found.first,)
    assert (gate(best, against=poor).passed, gate(poor, against=best).passed) == (True, False)


def test_vary_still_chooses_the_quickest_sound_setting(made):
    runs = [made(AGENTS, each) for each in (agents.poor, agents.sound, agents.flawless)]
    assert [chosen_settings(each, 15) for each in (runs, runs[:2], runs[:1] * 2)] == [
        [runs[2].folder],
        [runs[1].folder],
        [],
    ]


def test_a_run_on_a_few_easy_items_is_not_chosen_and_its_gate_shows_how_few(made):
    poor, few = made(AGENTS, agents.poor), agents.run("few", agents.poor, numbers=[10, 11])
    assert compare([few, poor]).chosen == ()
    assert "n=4)" in gate(few, "when.cut_off <= 15").conditions[-1].found


def test_the_page_lists_the_catalogue():
    def table(family):
        yield from (f"### {family.title}", "", "| The fault | Caught by |", "|---|---|")
        for fault in CATALOGUE[family]:
            catch = f"`{fault.caught_by}`" if is_rule(fault) else f"Every gate: {fault.caught_by}"
            yield f"| {fault.what} | {catch}{', as without the disguise' * fault.is_disguise} |"
        yield ""

    listing = PAGE.read_text("utf-8").partition("## The faults\n\n")[2].partition("\n## ")[0]
    assert listing == "\n".join(line for family in CATALOGUE for line in table(family))
