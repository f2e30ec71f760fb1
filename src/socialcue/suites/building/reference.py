"""What the target really replied, and the dialogue around it, for the judges."""

from itertools import takewhile

from socialcue.axes.when.records import WhenItem
from socialcue.recordings.conversation import Conversation, Floor
from socialcue.recordings.words import is_substantive, plain

_REFERENCE_S = 20.0
_CONTEXT_S = 60.0


def with_reply(item: WhenItem, conversation: Conversation, reply: Floor) -> WhenItem:
    """Add the start of the reply, up to any words that are lost in crosstalk, and the dialogue around it."""
    known = takewhile(lambda line: line.text and line.start_s < reply.start_s + _REFERENCE_S, reply.lines)
    reference = " ".join(line.text for line in known)
    if not is_substantive(reference):
        return item
    speakers = {**conversation.cast, str(reply.speaker): item.target}
    dialogue = [
        (line, f"{speakers.get(line.speaker or '', line.speaker or 'someone')}: {line.text}")
        for line in conversation.lines_between(item.at_s - _CONTEXT_S, item.at_s + _CONTEXT_S)
        if line.text
    ]
    # People repeat themselves, and an earlier saying of the reply would hand it to the judge twice.
    said = plain(reference)
    before = (text for line, text in dialogue if line.end_s <= reply.start_s and said not in plain(line.text))
    return item.replace(
        reference=reference.strip(),
        context="\n".join(before) or None,
        full_context="\n".join(text for _, text in dialogue),
    )
