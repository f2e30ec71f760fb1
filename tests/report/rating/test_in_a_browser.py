"""The main paths of both pages. Leaving `visit` asserts that there was no error and no network request."""

from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from socialcue.report.people import people
from socialcue.report.rating import rate
from socialcue.report.runs import open_runs
from socialcue.suites import load_suite
from tests.support.browser import PHONE, in_every_browser, visit
from tests.support.overlaps import trials
from tests.support.rating import TURNS, import_person, press, run_of, saved, start
from tests.support.recordings import write_recording
from tests.support.runs import socialcue, when, who, write_items

pytestmark = pytest.mark.slow
MARKUP = '</script><img src="x.png"><!-- & "quoted" {{ 1 }}'
HEBREW = "מי אמר את זה?"


@pytest.fixture
def host():
    """The address of the folder `page`, on a server that serves no ranges."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory="page")) as server:
        Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@in_every_browser
def test_questions_are_answered_and_replies_rated_and_both_are_imported(browser):
    run, keys = run_of(TURNS), {"Of course.": "5", "Never.": "1", "Perhaps.": "2"}
    with visit(browser, rate(run, "page"), beside=True) as page:
        start(page)
        press(page, "1")
        page.keyboard.type("Be 2 proud")
        press(page, "Enter")
        page.click(".choice:has-text('No')")
        page.click("#to-ratings")
        assert page.inner_text("#unanswered") == "You have not answered question 3."
        press(page, "Enter")
        for _ in range(3):
            press(page, keys[page.inner_text("#said")], "Enter")
        page.reload()
        assert "answered 2 questions and rated 3 replies" in page.inner_text("#summary")
        path = saved(page)
    person = import_person(path)
    assert [(each.choice, each.utterance) for each in person.outcomes()] == [
        ("yes", "Be 2 proud"),
        ("no", None),
    ]
    rated = people(open_runs([run, person])).rated[0]
    assert (rated.people.value, rated.people.n) == (pytest.approx(125 / 3), 3)


@in_every_browser
def test_named_times_play_from_a_host_that_serves_no_ranges(browser, host):
    question = "Who speaks from 0:04 to 0:04.4?"
    rate(run_of([who(1, end_s=6, span_s=[2, 2.4], question=question)]), "page")
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(host)
        start(page)
        page.evaluate("() => { audio.onseeking = () => (window.sought = audio.currentTime) }")
        for name, from_s in (("the part asked about", 2), ("0:04 to 0:04.4", 4)):
            page.click(f"text=Play {name}")
            page.wait_for_function("(end) => audio.paused && audio.currentTime >= end", arg=from_s + 0.4)
            assert page.evaluate("sought") == pytest.approx(from_s, abs=0.2)
            assert not page.evaluate("audio.ended")


@in_every_browser
def test_a_hosted_clip_that_failed_can_be_tried_again(browser, host):
    clips = rate(run_of([who(1)]), "page").with_name("rating-clips")
    away = clips.rename("away")
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(host)
        start(page)
        page.wait_for_selector("#no-clip:has-text('try again')")
        away.rename(clips)
        page.click("#replay")
        page.wait_for_function("audio.currentTime > 0")
        assert not page.is_visible("#no-clip")


@in_every_browser
def test_a_review_saves_a_suite_that_works_from_any_folder(browser):
    suite = write_items([*TURNS[:2], who(1, "B", media="gone.wav", question=MARKUP)], name=MARKUP)
    with visit(browser, rate(suite, "page"), beside=True) as page:
        start(page)
        assert page.inner_text(".label").startswith("Yes")
        press(page, "f")
        page.wait_for_selector("#side:text('after the cut')")
        press(page, "1")
        page.focus("#jump")
        press(page, "ArrowDown", "ArrowDown")
        assert "1 of 3" in page.text_content("#place")
        press(page, "Enter")
        assert "has moved" in page.inner_text("#no-clip")
        assert page.inner_text("#question") == MARKUP
        page.keyboard.type("2No sound")
        page.reload()
        path = saved(page)
    reviewed = load_suite(path)
    assert reviewed.items == load_suite(suite).items[:2]
    assert (reviewed.name, reviewed.origin["rejected w1"]) == (MARKUP, "No sound")
    assert socialcue("run", path, "--model", "baseline:always-no", "--axes", "when", "--out", "r").status == 0


@in_every_browser
def test_overlaps_are_kept_corrected_or_dropped_and_go_back_into_their_suite(browser):
    kinds = ("interruption", "backchannel", "backchannel", "noise")
    tags = {"labels": "model-labelled", "mistake": "false_stop"}
    suite = write_items([item | {"tags": tags} for item in trials(*kinds)])
    with visit(browser, rate(suite, "page"), beside=True) as page:
        start(page)
        page.wait_for_function("audio.ended && side.textContent === 'the event'")
        press(page, "1", "Enter")
        page.click("text=Correct to aside")
        press(page, "Enter", "2")
        path = saved(page)
        assert socialcue("export", path, "--out", suite).status == 0
        rate(suite, "page")
        page.reload()
        page.click("text=Go on as Zoë · 2 of 3 done")
    reviewed = load_suite(suite)
    found = [(item.id, item.kind, item.tags["labels"]) for item in reviewed.items]
    assert found == [
        ("o0", "interruption", "reviewed"),
        ("o1", "aside", "reviewed"),
        ("o3", "noise", "model-labelled"),
    ]
    for each in (reviewed, load_suite(path)):
        assert ["mistake" in item.tags for item in each.items] == [True, False, True]
    assert reviewed.origin["corrected o1"] == "from backchannel to aside"


def test_a_clip_plays_and_text_stays_text_on_a_phone(browser):
    write_recording(write_items([]) / "talk.mp4", 3)
    items = [when(1, id=MARKUP, at_s=2, media="talk.mp4", reference=MARKUP, context="w" * 200)]
    run = run_of(items, {1: MARKUP}, axes=["how"], rubric=MARKUP, judge_scale="25-100")
    with visit(browser, rate(run, "page"), PHONE, beside=True, color_scheme="dark") as page:
        start(page, "<b>Bo</b>")
        page.wait_for_function("video.currentTime > 0 && video.videoWidth > 0")
        assert page.inner_text("#said") == page.inner_text("#rubric p") == MARKUP
        assert page.locator(".score").all_inner_texts() == ["25", "50", "75", "100"]
        assert fits(page)
        page.click("text=Fits fully")
        assert page.inner_text("#tally") == "<b>Bo</b> · 1 of 1 done"


def test_right_to_left_text_runs_so_and_every_screen_fits_the_narrowest_phone(browser):
    item = who(1, id="w" * 90, question=HEBREW, options=[HEBREW, "Bo"], transcript=f"Bo: hi\n{HEBREW}")
    with visit(
        browser, rate(write_items([item]), "page"), {"width": 320, "height": 568}, beside=True
    ) as page:
        start(page, "ש" * 60)
        page.keyboard.type(f"2{HEBREW}")
        for part in ("#question", ".label", "#words", "#tally bdi"):
            assert page.eval_on_selector(part, "(found) => getComputedStyle(found).direction") == "rtl"
        for control in ("#finish", "#switch", "#people button"):
            assert fits(page)
            page.click(control)
