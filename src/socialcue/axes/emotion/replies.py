"""Get the reply to one delivery: ask a model for it, or call an agent and hear it out."""

from collections.abc import Iterator, Sequence

from socialcue.axes.choices import lettered
from socialcue.axes.emotion.records import CALL, CHOICE, FEELING, REPLY, EmotionItem, EmotionOutcome
from socialcue.axes.emotion.voice import Voice
from socialcue.axes.parts import AgentFacts, Asking, Calling, ItemContext, StepInCall
from socialcue.axes.reader import read_choice, read_utterance
from socialcue.axes.rules import rule_version
from socialcue.core.calls import PlannedCall, Script, ScriptStep
from socialcue.core.outcomes import status_of
from socialcue.core.questions import Question
from socialcue.core.settings import Settings
from socialcue.files.values import bare_words
from socialcue.media.sound import Samples
from socialcue.nets.embeddings import embed

_RULE_VERSION = rule_version(__file__)


async def _ask(item: EmotionItem, outcome: EmotionOutcome, context: ItemContext) -> EmotionOutcome:
    """Ask for the feeling and for a reply apart, so that the options cannot prompt the reply."""
    naming = Question(
        task="emotion",
        prompt=context.prompt(CHOICE, options=lettered(item.options)),
        cut=item.cut,
        question=item.person_question[0],
        options=item.options,
        hides_tone=True,
    )
    # It is the how axis's task, so a model that can reply there needs nothing new.
    replying = Question(
        task="how", prompt=context.prompt(REPLY), cut=item.cut, target="the listener", hides_tone=True
    )
    named, reply = await context.ask(CHOICE, naming), await context.ask(REPLY, replying, is_optional=True)
    choice = read_choice(named, item.options, naming.prompt)
    outcome = _tagged(item, outcome).with_part(
        CHOICE,
        status_of(named, choice is not None),
        gold=item.label,
        choice=choice,
        option_count=len(item.options),
    )
    if reply.finish in ("unasked", "withheld"):
        return outcome
    if not reply.arrived:
        return outcome.with_part(REPLY, status_of(reply))
    return await _with_words(outcome, REPLY, read_utterance(reply, replying.prompt), context)


def _plan(items: Sequence[EmotionItem], settings: Settings, agent: AgentFacts) -> Iterator[PlannedCall]:
    """Plan a call for each delivery, so that no reply can lean on an earlier one."""
    wait_s = settings.turn_rules.no_response_s
    for item in items:
        step = ScriptStep(
            media=item.media, cut=item.cut, turn_start_s=item.start_s, wait_s=wait_s, hears_reply=True
        )
        yield PlannedCall(id=item.id, script=Script(steps=(step,), template=CALL), items={item.id: 0})


def _listen(reply: Samples) -> dict[str, float] | None:
    voice = Voice.of(reply)
    return voice.model_dump() if voice else None


async def _read(
    item: EmotionItem, outcome: EmotionOutcome, step: StepInCall | None, context: ItemContext
) -> EmotionOutcome:
    outcome = _tagged(item, outcome)
    if step is None:
        return outcome
    voice = Voice(**step.played.sound) if step.played.sound else None
    return await _with_words(outcome.replace(voice=voice), CALL, read_utterance(step.reply), context)


def _tagged(item: EmotionItem, outcome: EmotionOutcome) -> EmotionOutcome:
    return outcome.replace(tags=outcome.tags | {FEELING: item.feeling})


async def _with_words(outcome: EmotionOutcome, part: str, said: str, context: ItemContext) -> EmotionOutcome:
    if not (words := bare_words(said)):
        return outcome.with_part(part, "unread", utterance="")
    meaning = await context.compute(
        "meaning", [_RULE_VERSION, words], lambda: embed([words])[0].astype(float).round(4).tolist()
    )
    return outcome.with_part(part, "answered", utterance=said, meaning=meaning and tuple(meaning))


ASKING = Asking(_ask, parts=lambda settings: (CHOICE, REPLY))
CALLING = Calling(CALL, _plan, _read, listen=_listen)
