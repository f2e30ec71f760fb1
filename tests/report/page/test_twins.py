"""Camera twins in the scores, in the report and on the review page."""

import re
from itertools import product
from pathlib import Path

import pytest

from socialcue import gate, write_report
from socialcue.report.rating import rate
from socialcue.suites import load_suite
from tests.support.browser import in_every_browser, visit
from tests.support.rating import press, saved, start
from tests.support.recordings import write_recording
from tests.support.runs import number_of, run_items, socialcue, when, who, write_items

PARTS = list(product(("the person at the left", "the person at the right"), ("Good morning", "<b>Bye</b>")))
SPEAKER, LISTENER = "A", "C"


def twins(pairs=2, parts=PARTS):
    """Even numbers show the speaker, who is always at the left."""
    for name in ("consistent", "inconsistent"):
        write_recording(Path(f"{name}.mp4"), 1 + (name == "consistent") / 5, fps=5, size=(64, 36))
    return [
        who(
            number,
            SPEAKER,
            media=str(Path(f"{shot}.mp4").absolute()),
            options=[f'{speaker} says "{words}"' for speaker, words in parts],
            option_parts=parts,
            span_s=(0.4, 0.9),
            twin=f"pair {number // 2}",
            recording="talk",
            tags={
                "factor": "camera",
                "consistency": shot,
                "face": f"place {number // 2}",
                "labels": "model-labelled",
            },
        )
        for number, shot in enumerate(("consistent", "inconsistent") * pairs)
    ]


def answering(with_speaker, with_listener):
    return lambda request: (with_speaker, with_listener)[number_of(request) % 2]


@pytest.mark.parametrize(
    ("answers", "follows", "gap", "passes"),
    [
        ((SPEAKER, SPEAKER), 0, 0, True),
        ((SPEAKER, LISTENER), 100, 100, False),
        ((SPEAKER, "D"), 100, 100, False),
        ((SPEAKER, "B"), 0, 100, True),
        ((LISTENER, SPEAKER), 0, -100, False),
        ((SPEAKER, "I cannot tell."), 0, 100, False),
    ],
    ids=["right", "follows", "follows with other words", "mishears", "avoids the face", "refuses"],
)
def test_following_the_camera_is_naming_the_listener_who_is_shown(answers, follows, gap, passes):
    run = run_items(twins(), answering(*answers))
    found = run.results["who.follows_camera"]
    assert (found.value, found.n, run.results["who.consistency_gap"].value) == (follows, 2, gap)
    assert gate(run, "who.follows_camera <= 10").passed == passes


def test_with_three_people_in_the_options_the_one_shown_is_not_known():
    run = run_items(twins(1, [*PARTS[:3], ("a third", "Bye")]), answering(SPEAKER, LISTENER))
    assert run.results["who.follows_camera"].value is None


def test_they_lead_the_result_and_play_side_by_side_unless_that_is_forbidden():
    run = run_items(twins(), answering(SPEAKER, LISTENER))
    printed = socialcue("score", run.folder).out
    assert re.findall(r"follows_camera|consistency_gap| accuracy", printed)[:3] == [
        "follows_camera",
        "consistency_gap",
        " accuracy",
    ]
    page = write_report(run, "report.html").read_text("utf-8")
    assert (
        page.index("Credits the silent face")
        < page.index("points when the speaker")
        < page.index("Knows who said what")
    )
    figure = page.partition('id="twins"')[2].partition("</figure>")[0]
    assert len(set(re.findall(r'<video[^>]* src="(data:video[^"]+)"', figure))) == 2
    assert "the person at the right says" in figure
    for options in ({"private": True}, {"clip_budget_mb": 0}):
        assert "data:video/" not in write_report(run, "report.html", **options).read_text("utf-8")


@pytest.mark.slow
@in_every_browser
def test_one_button_plays_both(browser):
    with visit(
        browser, write_report(run_items(twins(), answering(SPEAKER, LISTENER)), "report.html")
    ) as page:
        page.click("#twins button")
        page.wait_for_function("[...document.querySelectorAll('#twins video')].every((v) => v.played.length)")


@pytest.mark.slow
@in_every_browser
def test_one_click_settles_all_the_items_of_a_face(browser):
    with visit(browser, rate(write_items(twins(3)), "page"), beside=True) as page:
        start(page)
        page.press(".card:has-text('place 0') button:text('Right person')", "Enter")
        page.press(".card:has-text('place 1') button:text('Wrong person')", "Enter")
        assert "2 items: 2 kept" in page.inner_text("#face-list")
        page.focus("#faces h1")
        press(page, "Enter")
        assert "5 of 6" in page.text_content("#place")
        reviewed = load_suite(saved(page))
    labels = {item.id: item.tags["labels"] for item in reviewed.items}
    assert labels == dict.fromkeys(("w0", "w1", "w4", "w5"), "model-labelled")
    assert "wrong face" in reviewed.origin["rejected w2"]


@pytest.mark.slow
def test_a_wrong_face_takes_the_items_that_name_it_and_a_rejected_twin_its_partner(browser):
    pair = [item | {"tags": item["tags"] | {"face": "left"}} for item in twins(1)]
    asked = [
        when(number, target=f"the person at the {place}", recording="talk")
        for number, place in enumerate(("left", "top right"))
    ]
    with visit(browser, rate(write_items([*pair, *asked]), "page"), beside=True) as page:
        start(page)
        page.click("button:text('Wrong person')")
        assert [item.target for item in load_suite(saved(page)).items] == ["the person at the top right"]
        page.click("button:text('Right person')")
        assert page.inner_text("[aria-pressed=true]") == "Right person"
        assert len(load_suite(saved(page)).items) == 4
        page.click("#faces .primary")
        page.select_option("#jump", index=1)
        page.click("#go")
        assert "silent listener on purpose" in page.inner_text("#facts")
        page.check("input[value=reject]", force=True)
        assert [item.axis for item in load_suite(saved(page)).items] == ["when", "when"]
