"""The live runs of format 1, whose replies hold only the time at which data first came."""

from socialcue.axes.base import ItemContext
from socialcue.axes.reader import read_utterance
from socialcue.axes.when.entry import entered, listen_from_s, wait_s
from socialcue.axes.when.records import WhenItem, WhenOutcome
from socialcue.core.calls import Cut, Question
from socialcue.core.outcomes import status_of


async def replay(item: WhenItem, outcome: WhenOutcome, context: ItemContext) -> WhenOutcome:
    settings = context.settings
    end_s = max(item.turn_end_s or item.end_s or item.at_s + settings.windows_s[1], item.at_s)
    whole = Cut(start_s=item.start_s, end_s=end_s)
    question = Question(
        task="live",
        prompt=context.prompt("live", target=item.target),
        cut=item.cut_at(item.at_s + wait_s(settings)) if item.should_speak else whole,
        target=item.target,
        listen_from_s=round(listen_from_s(item) - item.start_s, 6),
    )
    reply = await context.ask("live", question)
    outcome = outcome.with_part("live", status_of(reply, True), lagged=reply.lagged)
    if not reply.arrived:
        return outcome
    offset_s = None if reply.entry_s is None else round(item.start_s + reply.entry_s - item.at_s, 3)
    if not item.should_speak:
        return outcome.replace(false_entry=offset_s is not None, offset_s=offset_s)
    said = None if offset_s is None else read_utterance(reply)
    return outcome.replace(entry_utterance=said, **entered(offset_s, settings))
