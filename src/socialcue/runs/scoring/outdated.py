"""Read the results and rows of releases in which similarity to the reference stood in for a judge."""

from typing import Any

from socialcue.axes import METRICS
from socialcue.core.outcomes import JUDGES
from socialcue.core.settings import SIMILARITY

_DIAGNOSTIC = "how.similarity"
_JUDGED = [name for name, metric in METRICS.items() if metric.is_judged]
_UNMEASURED = {*_JUDGED, *(name for name in METRICS if name.startswith("why.") and name != "why.accuracy")}

Json = dict[str, Any]


def upgraded_results(results: Json) -> Json:
    """Move the stand-in's figures to `how.similarity`, and drop the baselines of 0 that were only assumed."""
    if "is_proxy" not in results["panel"]:
        return results
    panel = results["panel"]
    was_proxy, own_mean = panel.pop("is_proxy"), panel["means"].pop(SIMILARITY, None)
    panel["agreement"] = [pair for pair in panel["agreement"] if SIMILARITY not in pair["judges"]]
    results["baselines"] = {
        name: each for name, each in results["baselines"].items() if name not in _UNMEASURED
    }
    if "how.q_gold" not in results["metrics"]:
        return results
    results["metrics"][_DIAGNOSTIC] = own_mean or {"value": None, "n": 0}
    if results["metrics"][_DIAGNOSTIC]["value"] is None:
        results["unknown"][_DIAGNOSTIC] = METRICS[_DIAGNOSTIC].unknown
    if was_proxy:
        notes = results["notes"].get("how", ())
        results["notes"]["how"] = [note for note in notes if not note.startswith("Reply scores are a proxy")]
    slices = [scores for values in results["slices"].values() for scores in values.values()]
    source = "how.q_gold" if "how" in results["questions"] else "how.q_entry"
    for scores in slices:
        if was_proxy and source in scores:
            scores[_DIAGNOSTIC] = scores[source]
    for name in () if panel["means"] else _JUDGED:
        results["metrics"][name], results["unknown"][name] = {"value": None, "n": 0}, METRICS[name].unknown
        for scores in slices:
            scores.pop(name, None)
    return results


def upgraded_row(row: Json) -> Json:
    """Move the stand-in's verdict on an item to `similarity`, and out of the judged scores."""
    row.pop("stock_score", None)
    verdicts = row.get("verdicts", [])
    if own := {each.get("part", "how"): each["score"] for each in verdicts if each["judge"] == SIMILARITY}:
        row["similarity"] = own.get("how" if "how" in row["parts"] else "how_entry")
        row["verdicts"] = [each for each in verdicts if each["judge"] != SIMILARITY]
        if not row["verdicts"]:
            del row["verdicts"], row["parts"][JUDGES]
            row.pop("entry_score", None)
            row |= {"score": None, "no_judge": True}
    return row
