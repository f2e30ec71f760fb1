import pytest

from socialcue.axes.why.tagger import keyword_tags


@pytest.mark.parametrize(
    ("text", "tags"),
    [
        ("She rolls her eyes and leans back.", "visual"),
        ("He is crying.", "visual"),
        ("He tells her that the train has left.", "verbal"),
        ('She says "I can see you smiling, so stop shouting".', "verbal"),
        ("There is a long pause before he replies.", "vocal"),
        ("He speaks very quickly.", "vocal"),
        ('Her voice cracks when she says "fine".', "vocal"),
        ('He whispers "do not tell her" and winks.', "visual verbal vocal"),
        ("Crossed arms often signal defensiveness.", "external"),
        ("Her crossed arms are a sign of defensiveness.", "visual external"),
        ("His sigh indicates relief.", "vocal external"),
        ("On the other hand, it sounds like a plan.", ""),
    ],
)
def test_the_key_free_tagger(text, tags):
    assert keyword_tags(text) == tuple(tags.split())
