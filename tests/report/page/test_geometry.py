from itertools import combinations

import pytest

from socialcue.core.results import Estimate
from socialcue.report.page.figures import Plot, Point


def plot_of(*places):
    return Plot([Point("a model", Estimate(value=x, n=1), Estimate(value=y, n=1)) for x, y in places])


@pytest.mark.parametrize("place", [(0, 0), (50, 50), (100, 100)])
def test_labels_of_points_in_one_place_stay_apart_and_inside(place):
    plot = plot_of(*[place] * 6)
    labels = [label for _, label in plot.labelled()]
    assert all(abs(a.x - b.x) >= 40 or abs(a.y - b.y) >= 12 for a, b in combinations(labels, 2))
    assert all(20 <= label.x <= plot.width - 20 and 6 <= label.y <= plot.bottom for label in labels)


@pytest.mark.parametrize(("furthest", "most"), [(0, 20), (35, 40), (100, 100)])
def test_a_line_of_equal_f1_has_that_f1_from_edge_to_edge(furthest, most):
    plot = plot_of((furthest, 0))
    curve = plot.equal_f1(most / 2)
    assert (plot.most, curve[0][1], curve[-1][0]) == (most, plot.top, plot.right)
    for x, y in curve:
        recall, precision = (
            (x - plot.left) / (plot.right - plot.left),
            (plot.bottom - y) / (plot.bottom - plot.top),
        )
        assert 2 * recall * precision / (recall + precision) == pytest.approx(0.5, abs=0.001)
