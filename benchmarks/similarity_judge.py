"""How well `how.similarity` agrees with people, beside plain cosine and SocialOmni's three-model panel.

Usage: python benchmarks/similarity_judge.py DATA

DATA holds socialomni/human_rated_replies.jsonl: a line for each reply, with `item_id`, `context`,
`reference`, `candidate`, the panel's score under `panel` and people's ratings under `humans`.
"""

import argparse
import json
from pathlib import Path

import numpy as np
from scipy.stats import pearsonr, spearmanr
from sklearn.isotonic import IsotonicRegression
from sklearn.model_selection import GroupKFold, cross_val_predict

from socialcue.axes.how.similarity import similarity_score
from socialcue.nets.embeddings import embed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    path = parser.parse_args().data / "socialomni" / "human_rated_replies.jsonl"
    rows = [json.loads(line) for line in path.read_bytes().splitlines()]
    people = np.array([np.mean(row["humans"]) for row in rows])
    cosines = np.array([np.dot(*embed([row["candidate"], row["reference"]])) for row in rows])
    # The judge's curve is fixed. This shows what one fitted to the ratings gets on items it has not seen.
    curve, items = IsotonicRegression(out_of_bounds="clip"), [row["item_id"] for row in rows]
    judges = {
        "similarity": [similarity_score(row["candidate"], row["reference"], row["context"]) for row in rows],
        "plain cosine": 100 * cosines,
        "fitted curve, 10-fold": cross_val_predict(curve, cosines, people, groups=items, cv=GroupKFold(10)),
        "three-model panel": [row["panel"] for row in rows],
    }
    print(f"{len(rows)} replies, against the mean of people's ratings")
    print(f"{'judge':24}{'Pearson (95% interval)':26}{'Spearman':10}mean absolute difference")
    for name, scores in judges.items():
        pearson = pearsonr(scores, people)
        low, high = pearson.confidence_interval()
        agreement = f"{pearson.statistic:.2f} ({low:.2f} to {high:.2f})"
        difference = np.abs(scores - people).mean()
        print(f"{name:24}{agreement:26}{spearmanr(scores, people).statistic:<10.2f}{difference:.1f}")


if __name__ == "__main__":
    main()
