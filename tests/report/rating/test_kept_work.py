"""People's work outlives other people, other tabs, newer pages and a browser that stores nothing."""

import json
import shutil
from pathlib import Path

import pytest

from socialcue.report.rating import rate
from socialcue.suites import load_suite
from tests.support.browser import in_every_browser, visit
from tests.support.rating import APART, TURNS, answers_in, press, run_of, save_work, saved, start
from tests.support.runs import who, write_items

pytestmark = pytest.mark.slow
RELEASE = Path(__file__).parents[2] / "compatibility" / "format-1"
QUESTIONS = [who(number) for number in (1, 2, 3)]
REFUSALS = {
    "full": "for (let n = 2 ** 23; n >= 1; n /= 2) try { localStorage[n] = 'x'.repeat(n) } catch {}",
    "refused": "Object.defineProperty(window, 'localStorage', { get() { throw new DOMException() } })",
}


def another_tab(page):
    tab = page.context.new_page()
    tab.goto(page.url)
    return tab


def scores_in(page):
    return sorted(each["score"] for each in json.loads(saved(page).read_bytes())["ratings"])


def test_each_person_in_a_browser_has_their_own_work(browser):
    with visit(browser, rate(run_of(TURNS), "page"), beside=True) as page:
        start(page, "Ann")
        press(page, "2", "Enter")
        tab = another_tab(page)
        start(tab, "Bo/2")
        press(tab, "1")
        assert (answers_in(page), answers_in(tab)) == ({"t1": ("B", "")}, {"t1": ("A", "")})
        tab.click("#finish")
        tab.once("dialog", lambda dialog: dialog.accept())
        tab.click("#forget")
        assert tab.locator("#people button").all_inner_texts() == ["Go on as Ann · 1 of 6 done"]
        page.click("#switch")
        start(page, "Cy")
        assert page.inner_text("#tally") == "Cy · 0 of 6 done"


@in_every_browser
def test_a_name_that_is_in_use_is_taken_only_after_asking(browser):
    with visit(browser, rate(run_of(APART), "page"), beside=True) as page:
        start(page, "Ann")
        press(page, "2")
        page.click("#switch")
        asked = []
        page.once("dialog", lambda dialog: asked.append(dialog.message) or dialog.dismiss())
        start(page, " Ann")
        assert (page.is_visible("#start"), "has done 1 of 6" in asked[0]) == (True, True)
        start(page, "Ann B")
        assert page.inner_text("#tally") == "Ann B · 0 of 6 done"


def test_the_page_says_so_where_an_edited_reference_takes_a_rating_off(browser):
    def made(reference):
        return rate(run_of([TURNS[0] | {"reference": reference}], axes=["how"]), "page")

    with visit(browser, made("Gladdly."), beside=True) as page:
        start(page)
        press(page, "4")
        assert not page.is_visible("#rereferenced")
        made("Gladly.")
        page.reload()
        page.click("text=Go on as Zoë")
        assert "since you rated this reply 75" in page.inner_text("#rereferenced")
        press(page, "4")
        assert (page.is_visible("#rereferenced"), scores_in(page)) == (False, [75])


def test_two_tabs_add_to_one_persons_work_and_close_its_answers(browser):
    with visit(browser, rate(run_of(TURNS), "page"), beside=True) as page:
        start(page)
        tab = another_tab(page)
        tab.once("dialog", lambda dialog: dialog.accept())
        start(tab)
        press(tab, "2", "Enter", "1")
        page.wait_for_selector("#tally:has-text('2 of 6')")
        assert page.is_visible("#closed")
        assert answers_in(page) == answers_in(tab) == {"t1": ("B", ""), "t2": ("A", "")}


def test_a_reload_keeps_half_a_reply(browser):
    with visit(browser, rate(run_of(APART), "page"), beside=True) as page:
        start(page)
        page.keyboard.type("2\n1Half a")
        page.reload()
        assert "Question 2" in page.text_content("#place")
        assert page.input_value("#words") == "Half a"


def test_another_order_or_sample_changes_no_answer_and_another_clip_gets_none(browser):
    run = run_of(QUESTIONS)
    with visit(browser, rate(run, "page", limit=2), beside=True) as page:
        start(page)
        press(page, "1", "Enter", "2")
        before = answers_in(page)
        rate(run, "page", seed=3)
        page.reload()
        page.click("text=Go on as Zoë · 2 of 3 done")
        assert (answers_in(page), page.inner_text("#onward")) == (before, "Skip")
        rate(run_of(QUESTIONS, out="masked", input="masked"), "page")
        page.reload()
        assert not page.inner_text("#people")


def test_another_scale_changes_no_rating(browser):
    with visit(browser, rate(run_of(TURNS, axes=["how"]), "page"), beside=True) as page:
        start(page)
        press(page, "2", "Enter", "5", "Enter", "1")
        rate(run_of(TURNS, out="other", axes=["how"], judge_scale="25-100"), "page")
        page.reload()
        assert "on another scale" in page.inner_text(".choice:has(:checked)")
        assert scores_in(page) == [0, 25, 100]


def test_a_corrected_label_opens_its_own_item_again_and_no_other(browser):
    with visit(browser, rate(write_items(QUESTIONS), "page"), beside=True) as page:
        start(page)
        page.keyboard.type("1\n2Too soft\n2It is Bo")
        rate(write_items([*QUESTIONS[:2], who(3, "C")], "moved"), "page")
        page.reload()
        assert "“Reject: It is Bo”" in page.inner_text("#relabelled")
        reviewed = load_suite(saved(page))
    assert [(item.id, item.answer) for item in reviewed.items] == [("w1", "A"), ("w3", "C")]
    assert reviewed.origin == {"reviewed by Zoë": "2 of 3 items", "rejected w2": "Too soft"}


@pytest.mark.parametrize("refusal", REFUSALS)
def test_without_storage_the_page_warns_and_goes_on_from_its_saved_file(browser, refusal):
    with visit(browser, rate(run_of(TURNS), "page"), beside=True) as page:
        page.add_init_script(REFUSALS[refusal])
        page.reload()
        start(page)
        page.keyboard.type("1Sure\n2")
        assert page.is_visible("#forgetful")
        assert not page.evaluate("dispatchEvent(new Event('beforeunload', {cancelable: true}))")
        path = saved(page)
        page.reload()
        page.set_input_files("#earlier-file", "suite/suite.json")
        page.wait_for_selector("#unfit:has-text('suite.json holds no work')")
        page.set_input_files("#earlier-file", path)
        page.wait_for_selector("#tally:has-text('2 of 6')")
        assert answers_in(page) == {"t1": ("A", "Sure"), "t2": ("B", "")}


@pytest.mark.parametrize(("reply", "kept"), [("accept", "B"), ("dismiss", "A")])
def test_the_page_asks_where_a_file_differs_from_the_browsers_answers(browser, reply, kept):
    with visit(browser, rate(run_of(QUESTIONS), "page"), beside=True) as page:
        start(page)
        press(page, "1", "Enter", "1", "Enter", "1")
        before = answers_in(page)
        changed = dict(zip(before, "BA", strict=False))
        asked = []
        page.on("dialog", lambda dialog: asked.append(dialog.message) or getattr(dialog, reply)())
        page.click("#switch")
        page.set_input_files("#earlier-file", save_work(load_suite("suite"), "Zoë", answers=changed))
        page.wait_for_selector("#tally:has-text('3 of 3')")
        assert [choice for choice, _ in answers_in(page).values()] == [kept, "A", "A"]
        assert ["differ on 1 answer of" in message for message in asked] == [True]


def with_the_releases_storage(page):
    page.add_init_script(
        f"Object.assign(localStorage, {(RELEASE / 'rating/browser-storage.json').read_text()})"
    )
    page.reload()
    page.click("text=Go on as Ann")


@pytest.mark.parametrize("replaces_its_page", [False, True])
def test_answers_and_ratings_that_the_first_release_stored_open_whole(browser, replaces_its_page):
    if replaces_its_page:
        shutil.copytree(RELEASE / "rating", "page")
        rate(RELEASE / "run", "page", limit=1)
    with visit(browser, rate(RELEASE / "run", "page", seed=int(replaces_its_page)), beside=True) as page:
        with_the_releases_storage(page)
        found = json.loads(saved(page).read_bytes())
    stored = json.loads((RELEASE / "rating/ratings-Ann.json").read_bytes())
    for part in ("answers", "ratings"):
        assert sorted(found[part], key=str) == sorted(stored[part], key=str)


def test_a_review_that_the_first_release_stored_opens_whole(browser):
    with visit(browser, rate(RELEASE / "suite", "page"), beside=True) as page:
        with_the_releases_storage(page)
        assert load_suite(saved(page)).origin == {
            "reviewed by Ann": "2 of 4 items",
            "rejected t1": "Too soft.",
        }
