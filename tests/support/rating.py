"""Read a rating page's tasks, and save a file as the page would, without a browser."""

import json
import re
from pathlib import Path

from socialcue.runs.importing import import_answers
from socialcue.runs.raters import question_key, reply_key


def tasks_of(page):
    return json.loads(re.search(r'id="data">(.*?)</script>', Path(page).read_text("utf-8"))[1])["tasks"]


def save_work(suite, rater="Ann", answers=None, words=None, ratings=()):
    """`answers` and `words` are by id. Each rating is an id, a reply and a score."""
    items = {item.id: item for item in suite.items}

    def entry(name, **fields):
        return {"id": name, "item": question_key(items[name]), **fields}

    data = {"socialcue_ratings": 1, "rater": rater, "suite": suite.name}
    data["answers"] = [
        entry(name, choice=choice, words=(words or {}).get(name, ""))
        for name, choice in (answers or {}).items()
    ]
    data["ratings"] = [
        entry(name, reply=reply_key(items[name], said), score=score) for name, said, score in ratings
    ]
    path = Path(f"ratings-{rater}.json")
    path.write_text(json.dumps(data))
    return path


def person_run(suite, rater="Ann", **work):
    return import_answers(save_work(suite, rater, **work), suite, rater)
