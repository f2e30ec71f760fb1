"""Work a rating page in a browser, or read its tasks and save its file without one."""

import json
import re
from pathlib import Path

from socialcue.runs.importing import import_answers
from socialcue.runs.opening import open_run
from socialcue.runs.raters import question_key, reply_key
from tests.support.browser import downloaded
from tests.support.runs import number_of, run_items, socialcue, when

REPLIES = {1: "Of course.", 2: "Never.", 3: "Perhaps."}
TURNS = [when(number, at_s=number, reference="Gladly.") for number in REPLIES]
"""Of one recording, so each clip gives away the answer to the one before."""
APART = [turn | {"recording": turn["id"]} for turn in TURNS]


def run_of(items, replies=REPLIES, **settings):
    def model(request):
        return replies[number_of(request)] if request.task == "how" else "A"

    return run_items(items, model, timing="point", **settings)


def start(page, name="Zoë"):
    page.fill("#rater", name)
    press(page, "Enter")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def saved(page):
    return downloaded(page, "#save")


def answers_in(page):
    """By id, each choice with its words, as the saved file has them."""
    return {
        each["id"]: (each["choice"], each["words"])
        for each in json.loads(saved(page).read_bytes())["answers"]
    }


def import_person(path, suite="suite"):
    assert socialcue("import", path, "--suite", suite, "--out", "person").status == 0
    return open_run("person")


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
