import numpy as np
import pytest

from socialcue.nets.embeddings import embed


def test_a_paraphrase_is_closer_than_another_topic():
    said, paraphrase, other = embed(
        ["She looks sad.", "The woman seems unhappy.", "The train leaves at six."]
    )
    assert said @ paraphrase > 0.5 > 0.2 > said @ other


def test_a_vector_does_not_depend_on_its_batch():
    texts = [
        "",
        "Half an emoji \ud83d",
        "word " * 2000,
        *(f"Step {n} of {'many ' * (n % 3)}" for n in range(400)),
    ]
    together = embed(texts)
    assert np.linalg.norm(together, axis=1) == pytest.approx(1, abs=1e-5)
    for row in (0, 1, 2, 3, 200, 402):
        assert embed([texts[row]])[0] == pytest.approx(together[row], abs=1e-5)


def test_no_texts_give_no_rows():
    assert embed([]).shape == (0, 384)
