"""Read the results and rows of releases in which similarity to the reference stood in for a judge."""

from typing import Any

from socialcue.axes import METRICS
from socialcue.core.settings import SIMILARITY

_DIAGNOSTIC = "how.similarity"
_JUDGED = [metric for metric in METRICS.values() if metric.is_judged]

Json = dict[str, Any]


def upgraded_results(results: Json) -> Json:
    """Move the stand-in's figures to `how.similarity`, and drop the baselines that no judge gave."""
    if "is_proxy" not in results["panel"]:
        return results
    panel = results["panel"]
    was_proxy, own_mean = panel.pop("is_proxy"), panel["means"].pop(SIMILARITY, None)
    panel["agreement"] = [pair for pair in panel["agreement"] if SIMILARITY not in pair["judges"]]
    if "how.q_gold" not in results["metrics"]:
        return results
    results["metrics"][_DIAGNOSTIC] = own_mean or {"value": None, "n": 0}
    if results["metrics"][_DIAGNOSTIC]["value"] is None:
        results["unknown"][_DIAGNOSTIC] = METRICS[_DIAGNOSTIC].unknown
    slices = [scores for values in results["slices"].values() for scores in values.values()]
    source = "how.q_gold" if "how" in results["questions"] else "how.q_entry"
    for scores in slices:
        if was_proxy and source in scores:
            scores[_DIAGNOSTIC] = scores[source]
    for metric in _JUDGED:
        results["baselines"].pop(metric.name, None)
        if not panel["means"]:
            results["metrics"][metric.name] = {"value": None, "n": 0}
            results["unknown"][metric.name] = metric.unknown
            for scores in slices:
                scores.pop(metric.name, None)
    return results


def upgraded_row(row: Json) -> Json:
    """Move the stand-in's verdict on an item to `similarity`, and out of the judged scores."""
    row.pop("stock_score", None)
    verdicts = row.get("verdicts", [])
    if own := {each.get("part", "how"): each["score"] for each in verdicts if each["judge"] == SIMILARITY}:
        row["similarity"] = own.get("how" if "how" in row["parts"] else "how_entry")
        row["verdicts"] = [each for each in verdicts if each["judge"] != SIMILARITY]
        if not row["verdicts"]:
            row |= {"score": None, "entry_score": None, "no_judge": True}
    return row
