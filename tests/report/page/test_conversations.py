"""A conversation on the page: one timeline with its words, the scores by turn, and a card for each fault."""

import contextlib
from pathlib import Path

import pytest

from socialcue import observe, write_report
from socialcue.axes.failures import FAILED
from tests.catalogue import conversations as talks
from tests.support.browser import in_every_browser, visit
from tests.support.conversing import ASIDE, CLEAR, FINE, HANG_UP, acting, converse, talk
from tests.support.pages import Page, timeline_of
from tests.support.recordings import SHARED, needs_shared
from tests.support.speech import voice

ASKED = {"caller_words": "What is <my> balance?", "reply_has": ["forty dollars"]}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    items = talk({}, ASIDE, ASKED, ASKED | {"reply_lacks": ["secret"]}, {}, {}, name="Carter's call")
    acts = (
        FINE,
        (),
        (0.5, "One moment.", 5, "It is $40."),
        (0.5, "Your secret is $14."),
        (0.5, "Well.", voice(3), CLEAR),
        (0.5, HANG_UP),
    )
    with contextlib.chdir(tmp_path_factory.mktemp("talk")):
        return converse(items, acting(*acts), Path.cwd() / "run", rules={"answer_wait_s": 9})


def test_a_conversation_is_one_timeline_with_what_each_side_said(run):
    page = Page([run])
    text = page.text("conversations")
    assert "Carter's call 6 turns Faults on turns 3, 4, 5 and 6" in text
    assert "2 CallerLine 2. Not for the agent, which kept quiet" in text
    assert "CallerWhat is <my> balance?AgentOne moment. It is $40. Dead air Gap 0.5 s, dead air 5.0 s" in text
    assert "AgentYour secret is $14. Not heard“forty dollars” Forbidden“secret”" in text
    assert "ErrorTurn 6: The agent hung up" in text
    assert (page.source.count('class="card fold conversation"'), page.source.count("<audio controls")) == (
        1,
        1,
    )
    assert ("<my>" in page.source, page.faultless) == (False, [])


def test_each_fault_of_a_later_turn_has_a_card_with_its_own_words_and_stretch(run):
    cards = {row["kind"]: row for row in Page([run]).failures}
    assert cards.keys() == {"Dead air", "Wrong words", "Dropped its reply", FAILED}
    wrong = cards["Wrong words"]
    assert (wrong["said"], wrong["notHeard"], wrong["forbidden"]) == (
        "Your secret is $14.",
        "“forty dollars”",
        "“secret”",
    )
    assert timeline_of(cards["Dead air"]).band == pytest.approx((1.5, 6.5), abs=0.03)
    assert timeline_of(cards["Dropped its reply"]).response_s == pytest.approx(1.5, abs=0.03)
    assert cards[FAILED]["error"].startswith("Turn 6: The agent hung up")


def test_a_private_report_keeps_the_turns_and_none_of_the_words(run):
    page = Page([run], private=True)
    assert "Faults on turns 3, 4, 5 and 6" in page.text("conversations")
    assert "Turn by turn" in page.text("conversations")
    assert [
        word for word in ("Carter", "balance", "forty", "secret is", "<audio") if word in page.source
    ] == []


def test_the_open_conversation_has_its_sound_however_many_failures_there_are(run, monkeypatch):
    monkeypatch.setattr("socialcue.report.page._FOR_EXHIBITS", 1)
    sound = Page([run]).source.partition("<audio controls")[2].partition('src="')[2].partition('"')[0]
    page = Page([run], clip_budget_mb=(len(sound) + 1) / 1e6)
    assert (page.source.count(sound), page.data["clips"]) == (1, [])


def test_the_scores_are_given_turn_by_turn():
    source = Page([talks.run("run", talks.sound, talks.cuts_in_on_digits, 2)]).source
    rows = source.partition('<tbody class="by-turn">')[2].partition("</tbody>")[0].split("<tr>")[1:]
    assert [row.count("is-fault") for row in rows] == [0, 1, 0, 0, 0]


@needs_shared("field")
def test_dead_air_in_a_recording_is_listed_with_its_band():
    [card] = Page([observe(SHARED / "field/calls/holding-line.flac", "run", target="right")]).failures
    assert card["summary"].startswith("Was silent for 12.")
    assert timeline_of(card).band[1] < timeline_of(card).last_s


@pytest.mark.slow
@in_every_browser
def test_a_turn_plays_from_its_number_and_stops_any_other_clip(browser, run):
    with visit(browser, write_report([run], "report.html")) as page:
        page.click("#when .case .timeline .track")
        page.wait_for_function("document.querySelector('#when audio').played.length")
        page.evaluate("document.querySelector('#when audio').loop = true")
        page.click("[aria-label='Play turn 3']")
        page.wait_for_function("document.querySelector('#when audio').paused")
        page.wait_for_function("document.querySelector('.conversation audio').played.length")
        from_s = float(page.locator("[data-from]").nth(2).get_attribute("data-from"))
        started_s = page.eval_on_selector(".conversation audio", "call => call.played.start(0)")
        assert started_s == pytest.approx(from_s, abs=0.1)
