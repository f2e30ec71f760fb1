import pytest
from hypothesis import given, settings, strategies as st

from socialcue.recordings.words import ends_sentence, is_substantive, phrases, sentences, word_count


@pytest.mark.parametrize(
    "text",
    [
        "Mm-hmm.",
        "Uh-huh, yeah, okay.",
        "Oh really?",
        "I see, that's right.",
        "Ja, genau.",
        "嗯，好的。",
        "はい、なるほど",
    ],
)
def test_an_acknowledgement_is_not_substantive(text):
    assert not is_substantive(text)


@pytest.mark.parametrize(
    "text",
    [
        "Your username.",
        "yeah my debit card",
        "Das geht nicht.",
        "我的卡丢了。",
        "カードをなくしました",
        "मेरा कार्ड खो गया",
    ],
)
def test_a_short_reply_with_content_is_substantive(text):
    assert is_substantive(text)


def test_sentences_end_at_stops_but_not_at_titles_numbers_or_trailing_off():
    assert list(sentences("Dr. Li paid 3.50... for it. Why?")) == ["Dr. Li paid 3.50... for it. ", "Why?"]
    assert list(sentences("你好。我的卡丢了！")) == ["你好。", "我的卡丢了！"]
    assert ends_sentence('He said "go." ')


def test_a_long_sentence_is_divided_at_a_comma():
    assert phrases("one two three four, five six seven eight nine ten", 8) == [
        "one two three four, ",
        "five six seven eight nine ten",
    ]


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.text("ab ,.?我的。ก่", max_size=120).map(str.strip))
def test_pieces_are_short_and_lose_no_text(text):
    pieces = [piece for sentence in sentences(text) for piece in phrases(sentence, 4)]
    assert "".join(pieces) == text
    assert all(word_count(piece) <= 4 for piece in pieces)
