"""Leaving `visit` also asserts that there was no console error and no network request."""

import shutil

import pytest

from socialcue import Execution, Settings, api
from socialcue.report.page import write_report
from tests.support import feelings
from tests.support.browser import LAPTOP, in_every_browser, visit
from tests.support.called import LINES, live_run, observed_run
from tests.support.recordings import write_recording
from tests.support.runs import run_items, when, who, write_items
from tests.support.simulated import made_up_items, made_up_run

pytestmark = pytest.mark.slow
MARKUP = '</script><img src="x.png"><!-- & "quoted" | {{ 1 }}'


COUNT_CHIMES = """() => {
  const [start, chimes] = [OscillatorNode.prototype.start, (window.chimes = [])];
  OscillatorNode.prototype.start = function () {
    chimes.push(document.querySelector("audio, video").currentTime);
    start.call(this);
  };
}"""
NARROWEST = {"width": 320, "height": 568}


def listed(page):
    return page.locator("#cases summary").all_text_contents()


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


def shows(page, **filters):
    """Waits until the form holds these filters and no others, and gives the failures listed."""
    wanted = "JSON.stringify(Object.fromEntries([...new FormData(filters)].filter(([, value]) => value)))"
    page.wait_for_function(f"(given) => {wanted} === JSON.stringify(given)", arg=filters)
    return page.inner_text("#tally"), listed(page)


@in_every_browser
def test_filters_last_through_a_reload_a_link_and_back(browser, six_models):
    path = write_report(six_models[:2], "report.html")
    with visit(browser, path) as page:
        everything = shows(page)
        page.click('a[data-model="model-1"][data-axis="who"]')
        by_link = shows(page, model="model-1", axis="who")
        page.locator("[name=search]").press_sequentially("who-1")
        searched = shows(page, model="model-1", axis="who", search="who-1")
        assert len({everything[0], by_link[0], searched[0]}) == 3
        link = page.evaluate("location.href")
        page.click("nav >> text=Who")
        page.reload()
        assert shows(page, model="model-1", axis="who", search="who-1") == searched
        page.evaluate("history.go(-2)")
        assert shows(page, model="model-1", axis="who") == by_link
        page.evaluate("history.back()")
        assert shows(page) == everything
        page.evaluate("history.forward()")
        assert shows(page, model="model-1", axis="who") == by_link
        other = page.context.new_page()
        other.goto(link)
        assert shows(other, model="model-1", axis="who", search="who-1") == searched
        assert 0 <= other.locator("#failures").bounding_box()["y"] < LAPTOP["height"] / 2
        other.evaluate("location.hash = '#failures?model=a+%26+%D7%90%23&nonsense'")
        assert shows(other, model="a & א#")[1] == []


@in_every_browser
def test_a_call_plays_from_where_its_timeline_is_clicked(browser):
    with visit(browser, write_report([live_run()], "report.html")) as page:
        assert page.locator("#scores thead").is_visible()
        card = page.locator("#when .case").first
        entry = card.locator(".response.line").bounding_box()
        assert card.locator(".agent .speech").first.bounding_box()["x"] == pytest.approx(entry["x"], abs=3)
        page.wait_for_function("document.querySelector('#when audio').readyState > 1")
        card.locator(".track").scroll_into_view_if_needed()
        card.locator(".caller .speech").last.click(position={"x": 1, "y": 5})
        page.wait_for_function("document.querySelector('#when audio').ended")
        assert card.locator("audio").evaluate("call => call.played.start(0)") == pytest.approx(1.8, abs=0.1)
        track, playhead = (card.locator(part).bounding_box() for part in (".track", ".playhead"))
        assert playhead["x"] == pytest.approx(track["x"] + track["width"], abs=8)


@in_every_browser
def test_recorded_calls_open_on_their_worst_moment_and_a_call_leads_to_its_own(browser):
    with visit(browser, write_report([observed_run()], "report.html")) as page:
        page.wait_for_function("document.querySelector('#listen audio')?.readyState > 1")
        told = page.get_attribute("#listen .timeline", "aria-label")
        assert told == "Caller's turn ends. Agent cuts in, at -2 s."
        page.click('#listen a:text("slow.wav")')
        assert shows(page, model="observed", call="slow.wav")[0] == "2 of 3 failures"


@in_every_browser
def test_a_failure_has_a_link_and_is_found_by_the_guides_word(browser):
    with visit(browser, write_report([live_run("baseline:stops-at-sound")], "report.html")) as page:
        for words, kind in (("cut-off", "Cut the caller off"), ("false stop", "False stop")):
            page.fill("[name=search]", words)
            assert page.locator("#cases .kind").all_text_contents() == [kind]
        page.click("#cases summary")
        link = page.locator("#cases >> text=Link to this failure").evaluate("link => link.href")
        other = page.context.new_page()
        other.goto(link)
        other.wait_for_selector("#cases .case[open] audio")
        assert listed(other) == listed(page)


def test_a_calls_failures_go_by_gravity(browser, monkeypatch):
    monkeypatch.setitem(LINES, "slow", [*LINES["slow"], ("caller", 20, 24), ("agent", 23, 26)])
    with visit(browser, write_report([observed_run()], "report.html")) as page:
        page.click('#listen a:text("slow.wav")')
        assert page.locator("#cases .kind").all_text_contents() == [
            "Cut the caller off",
            "Delayed",
            "Delayed",
        ]


@pytest.mark.parametrize(
    ("browser", "media", "player"),
    [("chromium", "talk.mp4", "video"), ("firefox", "talk.wav", "audio")],
    indirect=["browser"],
)
def test_an_interruption_is_opened_and_played_by_keyboard(browser, media, player):
    write_recording(write_items([]) / "talk.mp4", 6)
    item = when(1, media=media, sweep_from_s=4, reference="Yes.", context="שלום, מה נשמע?")
    settings = {"timing": "sweep", "windows_s": (-0.5, 2, 5)}
    run = run_items([item], lambda request: "מצוין!" if request.task == "how" else "Yes", **settings)
    with visit(browser, write_report([run], "report.html")) as page:
        page.focus("[name=search]")
        for key in ("Tab", "Tab", "Enter"):
            page.keyboard.press(key)
        page.wait_for_function(f"document.querySelector('{player}')?.readyState > 1")
        page.evaluate(COUNT_CHIMES)
        assert (page.inner_text("mark"), page.locator("mark.is-due").count()) == ("מצוין!", 0)
        directions = "cells => cells.map((cell) => getComputedStyle(cell).direction)"
        assert page.eval_on_selector_all("#cases dd", directions)[:3] == ["ltr", "rtl", "ltr"]
        page.keyboard.press("Tab")
        page.keyboard.press("Space")
        page.wait_for_selector("mark.is-due")
        page.wait_for_function(f"document.querySelector('{player}').ended")
        assert page.eval_on_selector(player, "clip => clip.duration") == pytest.approx(5, abs=0.15)
        assert page.evaluate("chimes") == [pytest.approx(4.3, abs=0.4)]
        parts = (".timeline .track", ".playhead", player, "mark")
        track, playhead, clip, words = (page.locator(part).bounding_box() for part in parts)
        assert playhead["x"] == pytest.approx(track["x"] + track["width"], abs=8)
        assert 0 < words["y"] - clip["y"] - clip["height"] < 30
        assert (
            page.get_attribute(".timeline", "aria-label") == "Labelled moment to speak. It entered, at -1 s."
        )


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


@pytest.mark.parametrize(
    ("browser", "viewport", "scheme"),
    [("chromium", LAPTOP, "light"), ("chromium", NARROWEST, "dark"), ("firefox", NARROWEST, "light")],
    indirect=["browser"],
)
def test_with_everything_open_nothing_is_hidden_to_the_side(browser, six_models, viewport, scheme):
    tagged = [
        item.replace(tags=item.tags | {"Long_tag" * 9: "Long_value" * (8 + number % 2)})
        for number, item in enumerate(made_up_items(16, 12, 4))
    ]
    long = made_up_run("long", tagged, f"vllm:{'Long_name' * 9}")
    path = write_report([*six_models[:4], long, live_run(), observed_run()], "report.html")
    with visit(browser, path, viewport, color_scheme=scheme) as page:
        page.eval_on_selector_all("details", "all => all.forEach((each) => (each.open = true))")
        page.wait_for_function("document.querySelectorAll('#cases .body').length === 25")
        page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
        assert page.evaluate("document.documentElement.scrollWidth") <= viewport["width"]
        is_cut = "(each) => each.scrollWidth > each.clientWidth + 1"
        cut = f"all => all.filter({is_cut}).map((each) => each.ariaLabel)"
        assert page.eval_on_selector_all("nav .page, .scroller", cut) == []
        if viewport == NARROWEST:
            assert "who.accuracy" in page.locator("#scores tbody td").first.inner_text()
        paper = page.evaluate("getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]")
        assert (int(paper) < 128) == (scheme == "dark")


def test_on_a_phone_every_delivery_of_a_twin_keeps_its_player(browser):
    feelings.write_deliveries(["ann"])
    run = api.run("suite", feelings.model(), "run", Settings(judges=()), Execution(probe=False))
    with visit(browser, write_report([run], "report.html"), NARROWEST) as page:
        page.wait_for_selector(".twin .stacked")
        assert page.locator(".twin audio:visible").count() == len(feelings.FEELINGS)


@in_every_browser
@pytest.mark.parametrize("axes", [("when",), ("when", "overlap")])
def test_a_call_that_went_well_plays_whether_or_not_another_failed(browser, axes):
    run = live_run(params={"silence_s": 1.6}, axes=axes)
    with visit(browser, write_report([run], "report.html")) as page:
        assert len(listed(page)) == len(axes) - 1
        page.click("#faultless summary")
        page.click("#faultless .case summary >> text=Agent replies after 1.6 s")
        page.wait_for_function("document.querySelector('#faultless audio')?.readyState > 1")
        assert page.locator("#faultless .agent .speech").count()
