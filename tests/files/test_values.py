import math
from contextlib import suppress

import pytest
from hypothesis import given, settings, strategies as st

from socialcue.files.values import parse_bool, parse_number, parse_seconds


@pytest.mark.parametrize(
    "text",
    [
        "83.5",
        "83,5",
        " 83.50 ",
        "1:23.5",
        "01:23,5",
        "00:01:23,500",
        "83.5 s",
        "1m 23.5s",
        "83500 ms",
        "８３．５",
    ],
)
def test_one_time_in_many_spellings(text):
    assert parse_seconds(text) == 83.5


@pytest.mark.parametrize(
    "text", ["", "soon", "1:75", "1:61:00", "00:01:23:12", "nan", "1e999", "1.2.3", "-1"]
)
def test_what_is_not_a_time_is_quoted_back(text):
    with pytest.raises(ValueError, match=f"^'{text}' is (not a time|negative)"):
        parse_seconds(text)


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("1,234.5", 1234.5),
        ("1.234,5", 1234.5),
        ("1\u202f234,5", 1234.5),
        ("1,234", 1.234),
        ("−2", -2),
        (".5", 0.5),
    ],
)
def test_numbers(text, number):
    assert parse_number(text) == number


def test_yes_and_no():
    assert [parse_bool(text) for text in ("Yes", "TRUE", "1", "n", "FALSCH", "0")] == [True] * 3 + [False] * 3
    with pytest.raises(ValueError, match="Write yes or no"):
        parse_bool("maybe")


@settings(derandomize=True, deadline=None)
@given(st.integers(0, 10**8))
def test_a_clock_time_is_the_same_float_as_its_seconds(milliseconds):
    seconds, fraction = divmod(milliseconds, 1000)
    clock = f"{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02},{fraction:03}"
    assert parse_seconds(clock) == milliseconds / 1000


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.text("0123456789:.,-e hms²٣"))
def test_any_text_is_a_sound_time_or_a_value_error(text):
    with suppress(ValueError):
        assert 0 <= parse_seconds(text) < math.inf
