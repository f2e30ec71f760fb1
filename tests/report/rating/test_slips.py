"""No slip of the hand answers, passes or closes a question."""

import pytest

from socialcue.report.rating import rate
from tests.support.browser import PHONE, in_every_browser, visit
from tests.support.rating import APART, TURNS, answers_in, press, run_of, start
from tests.support.runs import who

pytestmark = pytest.mark.slow
# As a phone sends them that does not count taps.
TWO_TAPS = """([clientX, clientY]) => {
  const tap = () => new MouseEvent("click", { bubbles: true, cancelable: true, detail: 1, clientX, clientY });
  for (const each of [tap(), tap()]) document.elementFromPoint(clientX, clientY).dispatchEvent(each);
}"""


def place(page):
    return page.text_content("#place").partition(" of")[0]


@pytest.mark.parametrize("is_counted", [True, False])
def test_the_rest_of_a_double_click_does_not_reach_the_next_question(browser, is_counted):
    # The second question's many options lie where the first has its button.
    items = [who(1, options=["Ann", "Bo"]), who(2, options=list("ABCDEFGH"), axis="why")]
    with visit(browser, rate(run_of(items), "page"), PHONE, beside=True) as page:
        start(page)
        page.dblclick(".choice:has-text('Bo')")
        box = page.locator("#onward").bounding_box()
        x, y = box["x"] + 5, box["y"] + 5
        if is_counted:
            page.mouse.dblclick(x, y)
        else:
            page.evaluate(TWO_TAPS, [x, y])
        assert page.evaluate("([x, y]) => !!document.elementFromPoint(x, y).closest('.choice')", [x, y])
        assert (place(page), answers_in(page)) == ("Question 2", {"w1": ("B", "")})


def test_a_typed_reply_is_never_taken_for_keys(browser):
    with visit(browser, rate(run_of(APART), "page"), beside=True) as page:
        start(page)
        page.keyboard.type("12 be 1 or 2\n")
        page.dblclick(".choice:has-text('Yes')")
        page.keyboard.type("Bring 2\n1oops")
        press(page, "Escape", "2")
        assert sorted(answers_in(page).values()) == [("A", "2 be 1 or 2"), ("A", "Bring 2"), ("B", "")]


@in_every_browser
@pytest.mark.parametrize(
    ("keys", "answer"),
    [("12", ("B", "")), ("121Hi", ("A", "Hi")), ("121 beds", ("A", "21 beds")), ("12nd", ("A", "2nd"))],
)
def test_a_digit_changes_the_choice_unless_it_begins_a_reply(browser, keys, answer):
    with visit(browser, rate(run_of(APART), "page"), beside=True) as page:
        start(page)
        page.keyboard.type(keys)
        assert list(answers_in(page).values()) == [answer]


def test_each_click_on_back_counts_even_where_the_button_moves(browser):
    items = [who(number, options=list("ABCDEFGH")[: 2 * number], axis="why") for number in (1, 2, 3, 4)]
    with visit(browser, rate(run_of(items), "page"), beside=True) as page:
        start(page)
        press(page, "Enter", "Enter", "Enter")
        box = page.locator("#back").bounding_box()
        page.mouse.click(box["x"] + 9, box["y"] + 9, click_count=3)
        assert (place(page), page.inner_text("#tally")) == ("Question 1", "Zoë · 0 of 4 done")


@in_every_browser
def test_a_long_reply_opens_at_its_start_after_another_was_scrolled(browser):
    runs = [run_of(TURNS[:1], {1: f"{word} " * 400}, axes=["how"], out=word) for word in ("Yes", "No")]
    with visit(browser, rate(runs, "page"), {"width": 320, "height": 568}, beside=True) as page:
        start(page)
        page.evaluate("said.scrollTop = 500, scrollTo(0, 9999)")
        press(page, "1", "Enter")
        assert (place(page), page.evaluate("said.scrollTop")) == ("Reply 2", 0)
        header = page.locator("header").bounding_box()
        assert page.locator("#said").bounding_box()["y"] >= header["y"] + header["height"]


def test_typing_where_there_is_no_field_does_nothing(browser):
    with visit(browser, rate(run_of(APART), "page"), beside=True) as page:
        page.clock.install(time=0)
        page.clock.pause_at(60)
        start(page)
        page.keyboard.type("I need 2 beds\nand 1 cot\n")
        assert page.is_visible("#paused")
        assert (place(page), page.inner_text("#tally")) == ("Question 1", "Zoë · 0 of 6 done")
        page.clock.run_for(1000)
        press(page, "2")
        assert page.inner_text("#tally") == "Zoë · 1 of 6 done"


def test_a_held_key_acts_once(browser):
    with visit(browser, rate(run_of(APART), "page"), beside=True) as page:
        start(page)
        for key in ("1", "Enter"):
            for _ in range(4):
                page.keyboard.down(key)
            page.keyboard.up(key)
        assert (place(page), list(answers_in(page).values())) == ("Question 2", [("A", "")])


def test_the_keys_of_an_input_method_stay_with_it(browser):
    with visit(browser, rate(run_of(APART), "page"), beside=True) as page:
        start(page)
        press(page, "1")
        session = page.context.new_cdp_session(page)
        session.send("Input.imeSetComposition", {"text": "はい", "selectionStart": 2, "selectionEnd": 2})
        for key in ("2", "Escape", "Enter"):
            session.send(
                "Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": key, "windowsVirtualKeyCode": 229}
            )
        session.send("Input.insertText", {"text": "はい"})
        assert (place(page), list(answers_in(page).values())) == ("Question 1", [("A", "はい")])


def test_an_answer_closes_only_after_a_warning(browser):
    with visit(browser, rate(run_of([*TURNS, who(1, end_s=0.5)]), "page"), beside=True) as page:
        start(page)
        assert "Going on closes this answer" in page.inner_text("#closing")
        press(page, "2", "Enter", "b", "1")
        assert (page.is_visible("#closed"), page.is_visible("#closing")) == (True, False)
        press(page, "Enter", "Enter")
        assert page.inner_text("#threshold-title") == "Close question 2?"
        page.click("#not-yet")
        press(page, "2", "Enter")
        assert not page.is_visible("#closing")
        press(page, "2", "Enter", "b", "1", "Enter", "3", "Enter")
        assert "Gladly" not in page.inner_text("body")
        press(page, "Enter")
        assert "Gladly" in page.inner_text("body")
        press(page, "b", "4")
        assert [choice for choice, _ in answers_in(page).values()] == ["B", "B", "A", "C"]
