"""Leaving `visit` also asserts that there was no console error and no network request."""

import shutil

import pytest

from socialcue.report.page import write_report
from tests.support.browser import LAPTOP, PHONE, visit
from tests.support.recordings import write_recording
from tests.support.runs import run_items, when, who, write_items
from tests.support.simulated import made_up_items, made_up_run

pytestmark = pytest.mark.slow
MARKUP = '</script><img src="x.png"><!-- & "quoted" | {{ 1 }}'


def listed(page):
    return page.locator(".case summary").all_text_contents()


def test_failures_are_filtered_and_searched(browser, six_models):
    wrong = [each for each in six_models[2].outcomes() if each.axis == "who" and each.choice != each.gold]
    with visit(browser, write_report(six_models, "report.html")) as page:
        everything = page.inner_text("#tally")
        page.click("#more")
        assert len(listed(page)) == 50
        page.select_option("[name=model]", "model-2")
        page.select_option("[name=axis]", "who")
        assert sorted(page.locator(".case .id").all_text_contents()) == sorted(each.id for each in wrong)
        page.select_option("[name=tags]", "consistency: inconsistent")
        assert len(listed(page)) == sum(each.tags["consistency"] == "inconsistent" for each in wrong)
        page.click("text=Clear filters")
        page.wait_for_selector(f"text={everything}")
        page.fill("[name=search]", f"MODEL-2 {wrong[-1].id} {wrong[-1].replies[0].text}")
        assert [wrong[-1].id in row for row in listed(page)] == [True]
        page.fill("[name=search]", "no such words")
        assert listed(page) == []
        page.click('a[data-model="model-2"][data-axis="who"]')
        assert len(listed(page)) == len(wrong)


@pytest.mark.parametrize(("media", "player"), [("talk.mp4", "video"), ("talk.wav", "audio")])
def test_a_clip_is_opened_and_played_by_keyboard(browser, media, player):
    write_recording(write_items([]) / "talk.mp4", 6)
    run = run_items([when(1, media=media, sweep_from_s=2)], lambda request: "Yes", timing="sweep")
    with visit(browser, write_report([run], "report.html")) as page:
        page.focus("[name=search]")
        for key in ("Tab", "Tab", "Enter"):
            page.keyboard.press(key)
        page.wait_for_function(f"document.querySelector('{player}')?.readyState > 1")
        page.keyboard.press("Tab")
        page.keyboard.press("Space")
        page.wait_for_function(f"document.querySelector('{player}').currentTime > 0.2")
        assert page.eval_on_selector(player, "clip => clip.duration") == pytest.approx(2, abs=0.15)
        assert page.get_attribute(".timeline", "aria-label") == "Labelled entry. The model entered at -3 s."


def test_users_text_stays_text_and_moved_media_leaves_a_note(browser):
    items = [who(1, id=MARKUP, question=MARKUP, tags={MARKUP: MARKUP})]
    runs = [run_items(items, lambda request: MARKUP), made_up_run("named", made_up_items(), f"vllm:{MARKUP}")]
    shutil.rmtree("suite")
    with visit(browser, write_report(runs, "report.html")) as page:
        page.select_option("[name=tags]", f"{MARKUP}: {MARKUP}")
        page.click(".case summary")
        assert page.inner_text(".case pre") == MARKUP
        assert "has moved" in page.inner_text(".no-clip")
        assert page.locator(".profile h3").all_text_contents()[1] == MARKUP
        assert page.locator("img").count() == 0


@pytest.mark.parametrize(("viewport", "scheme", "private"), [(LAPTOP, "light", False), (PHONE, "dark", True)])
def test_with_everything_open_the_page_fits_its_width(browser, six_models, viewport, scheme, private):
    path = write_report(six_models, "report.html", private=private)
    with visit(browser, path, viewport, color_scheme=scheme) as page:
        page.eval_on_selector_all("details", "all => all.forEach((each) => (each.open = true))")
        page.wait_for_function("document.querySelectorAll('.case .body').length === 25")
        assert page.evaluate("document.documentElement.scrollWidth") <= viewport["width"]
        paper = page.evaluate("getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]")
        assert (int(paper) < 128) == (scheme == "dark")
