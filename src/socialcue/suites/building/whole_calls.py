"""Keep the caller's turns of a recorded call together, to be played again as one conversation."""

from collections import Counter
from collections.abc import Iterator

from socialcue.axes.when.records import WhenItem
from socialcue.core.items import TURN
from socialcue.recordings.conversation import Conversation
from socialcue.suites.building.when import live_items


def whole_call(
    conversation: Conversation, role: str, skipped: Counter[str], only_mistakes: bool
) -> Iterator[WhenItem]:
    """Yield each turn that can be played. `only_mistakes` ends the call at its last mistake."""
    turns = list(live_items(conversation, role, [], skipped))
    # A goodbye that nobody answered is no test, and an agent may rightly have hung up before it.
    if turns and turns[-1].tags.get(TURN) == "last":
        skipped["turns that ended a call, with no reply"] += 1
        turns.pop()
    while only_mistakes and turns and "mistake" not in turns[-1].tags:
        turns.pop()
    for number, item in enumerate(turns, 1):
        start_s, end_s = item.turn_start_s or 0, item.speech_end_s or 0
        lines = (line for line in conversation.lines_between(start_s, end_s) if line.speaker != role)
        words = " ".join(filter(None, (line.text_between(start_s, end_s) for line in lines)))
        tags = item.tags | {TURN: str(number)}
        yield item.replace(tags=tags, conversation=conversation.name, caller_words=words or None)
