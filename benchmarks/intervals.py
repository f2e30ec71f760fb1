"""Do the 95% intervals cover the truth, and does `compare` stay quiet when nothing differs?

    python benchmarks/intervals.py [--only-emotion]

Each simulated suite has recordings of uneven size (4 to 40 items) and uneven difficulty. For gaps
and for unpaired runs they are calls of 3 to 9 turns.
"""

import sys
from dataclasses import replace
from functools import cache
from itertools import product
from types import SimpleNamespace

import numpy as np
from scipy.special import ndtri

from socialcue.axes import METRICS
from socialcue.axes.emotion.comparing import abx
from socialcue.stats.intervals import (
    corrected,
    difference,
    estimate,
    sample_difference,
)
from socialcue.stats.metric import quantile

TRIALS = 3000
RECORDINGS = (5, 8, 15, 30)
RATE, MEAN = METRICS["who.accuracy"], METRICS["how.q_ens"]
MEDIAN, P90 = (quantile("gap", "gap", None, level, resolution=0.02) for level in (0.5, 0.9))
CHANCE = np.random.default_rng(0)


def suite(recordings):
    return np.repeat(np.arange(recordings), CHANCE.integers(4, 41, recordings))


def chances(groups, truth, correlation):
    """Each item's chance of success, which its recording sets. Their mean is the truth."""
    spread = 1 / correlation - 1
    return CHANCE.beta(truth * spread, (1 - truth) * spread, groups[-1] + 1)[groups]


def tallies(metric, chance):
    values = CHANCE.binomial(1, chance) if metric is RATE else 25 * CHANCE.binomial(4, chance)
    return np.column_stack([values, np.ones(len(values))])


def covers(metric, truth, correlation, recordings):
    groups = suite(recordings)
    found = estimate(metric, tallies(metric, chances(groups, truth, correlation)), groups)
    return found.low <= 100 * truth <= found.high


def finds_a_difference(metric, others, recordings):
    """The models are equally good overall, but each has recordings that suit it."""
    groups = suite(recordings)
    shared = chances(groups, 0.6, 0.15)
    first, *rest = (tallies(metric, (shared + chances(groups, 0.6, 0.15)) / 2) for _ in range(others + 1))
    return any(
        gap.is_significant for gap in corrected([difference(metric, first, run, groups) for run in rest])
    )


def call_turns(recordings):
    return np.repeat(np.arange(recordings), CHANCE.integers(3, 10, recordings))


def log_gaps(groups):
    """Their spread is 0.5 in all, of which a fifth of the variance is the call's."""
    return CHANCE.normal(0, 0.05**0.5, groups[-1] + 1)[groups] + CHANCE.normal(0, 0.2**0.5, len(groups))


def covers_quantile(metric, recordings):
    groups = call_turns(recordings)
    found = estimate(metric, np.exp(log_gaps(groups))[:, None], groups)
    return found.low <= np.exp(0.5 * ndtri(metric.level)) <= found.high


def finds_a_slower_agent(metric, slower_s, recordings):
    """A turn's gap is half its own and half the agent's. Each agent cuts off a fifth, which have no gap."""
    groups = call_turns(recordings)
    shared, sides = log_gaps(groups), []
    for delay_s in (0, slower_s):
        gaps = np.exp((shared + log_gaps(groups)) / 2**0.5) + delay_s
        kept = CHANCE.random(len(groups)) > 0.2
        sides.append((gaps[kept, None], groups[kept]))
    return sample_difference(metric, *sides, share_units=True).is_significant


def finds_an_unpaired_difference(metric, recordings):
    sides = []
    for groups in (call_turns(recordings), call_turns(recordings)):
        rows = (
            tallies(RATE, chances(groups, 0.2, 0.1)) if metric is RATE else np.exp(log_gaps(groups))[:, None]
        )
        sides.append((rows, groups))
    return sample_difference(metric, *sides, share_units=False).is_significant


def changes(hearing):
    """Score replies to four feelings, each of which shows its feeling as well as its speaker was heard."""
    items = [
        SimpleNamespace(id=(speaker, feeling), words="", unit=speaker, feeling=feeling)
        for speaker, feeling in product(range(len(hearing)), range(4))
    ]
    places = np.kron(hearing[:, None], np.eye(4)) + CHANCE.normal(0, 0.5, (len(items), 4))
    shares = abx(items, {item.id: place for item, place in zip(items, places, strict=True)}, 0).values()
    return np.array([(share / 100, 1) for share in shares]), np.repeat(np.arange(len(hearing)), 4)


@cache
def true_change(most):
    return np.mean([changes(CHANCE.uniform(0, most, 200))[0][:, 0].mean() for _ in range(100)]) * 100


def covers_change(metric, most, speakers):
    found = estimate(metric, *changes(CHANCE.uniform(0, most, speakers)))
    return found.low <= true_change(most) <= found.high


def finds_another_change(metric, speakers):
    """The models hear equally well overall, but each has speakers that suit it."""
    (first, groups), (second, _) = (changes(CHANCE.uniform(0, 3, speakers)) for _ in range(2))
    return difference(metric, first, second, groups).is_significant


def emotion():
    change = METRICS["emotion.words_change"]
    for most in (0, 1.5, 3):
        row(f"Covered: a change of {true_change(most):.0f}", covers_change, change, most, trials=500)
    one_sided = replace(change, is_over_pairs=False)
    row("Covered: the last, as if no triple were shared", covers_change, one_sided, 3, trials=500)
    row("False difference: a change, 2 runs", finds_another_change, change, trials=500)


def row(label, trial, *arguments, trials=TRIALS):
    shares = (np.mean([trial(*arguments, recordings) for _ in range(trials)]) for recordings in RECORDINGS)
    print(f"{label:<52}" + "".join(f"{share:>7.1%}" for share in shares), flush=True)


def others():
    for truth, correlation in ((0.5, 0.02), (0.5, 0.2), (0.7, 0.1), (0.9, 0.1)):
        row(f"Covered: a rate of {truth:.0%}, correlation {correlation}", covers, RATE, truth, correlation)
    row("Covered: a mean score of 60, correlation 0.1", covers, MEAN, 0.6, 0.1)
    row("False difference: a rate, 2 runs", finds_a_difference, RATE, 1)
    row("False difference: a mean score, 2 runs", finds_a_difference, MEAN, 1)
    row("False difference: a rate, any of 5 runs", finds_a_difference, RATE, 4)
    for name, metric in (("median", MEDIAN), ("90th percentile", P90)):
        row(f"Covered: the {name} gap", covers_quantile, metric)
        row(f"False difference: the {name} gap", finds_a_slower_agent, metric, 0)
        row(f"Found: 1.2 s slower, by the {name}", finds_a_slower_agent, metric, 1.2)
    for name, metric in (("a rate of 20%", RATE), ("the median gap", MEDIAN), ("the 90th percentile", P90)):
        row(f"False difference, unpaired: {name}", finds_an_unpaired_difference, metric)


if __name__ == "__main__":
    print(f"{'Recordings':<52}" + "".join(f"{count:>7}" for count in RECORDINGS))
    if "--only-emotion" not in sys.argv:
        others()
    emotion()
