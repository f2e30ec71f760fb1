"""What a run takes from the protocol of SocialOmni's leaderboard, beyond its settings."""

import re

from pydantic import Field, JsonValue

from socialcue.core.items import Item
from socialcue.core.record import Record

_ALIASES = {"qwen38omni": "qwen38omniflash", "qwen3omni30ba3binstruct": "qwen3omni"}


def judge_key(judge: str) -> str:
    """Name the model behind a judge, whatever its route, its address and its spelling.

    >>> judge_key("openrouter:google/gemini-2.5-pro") == judge_key("imported:gemini_2_5_pro")
    True
    """
    name = judge.lower().split("@")[0].split(":", 1)[-1].rsplit("/", 1)[-1]
    key = re.sub(r"[^a-z0-9]", "", name)
    return _ALIASES.get(key, key)


class PaperProtocol(Record):
    """A run keeps this whole, so that it resumes with the texts that it began with."""

    name: str
    commit: str | None = None
    """Of the authors' texts. None where they were not at hand, and socialcue's stand in."""
    prompts: dict[str, str] = Field(default_factory=dict)
    """The templates made from those texts, by name."""
    judged_against: dict[str, dict[str, str]] = Field(default_factory=dict)
    """The context and the reference that the authors' judges see, by the item's id."""
    judge_params: dict[str, dict[str, JsonValue]] = Field(default_factory=dict)
    """How the authors call each of their judges, by its `judge_key`."""

    def applied_to(self, item: Item) -> Item:
        fields = self.judged_against.get(item.id)
        return item.replace(**fields) if fields and fields.keys() <= type(item).model_fields.keys() else item
