"""The catalogue of broken agents and models, which benchmarks/catalogue.md lists.

To add one, write its spoiling beside its family's, add a `Fault` below, and paste the row that the test of
the page asks for. A new kind of run is a new `Family`.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from socialcue import observe
from tests.catalogue import agents, conversations, deployed, listeners, meetings, models, recorded, sounds
from tests.support import broken_calls, broken_replies as replies
from tests.support.broken_sounds import MUTE, SOUND


class Family(NamedTuple):
    title: str
    run: Callable[..., Any]
    """Makes a run from its folder, an original and, if there is one, a spoiling."""
    sound: Any
    poor: Any = None
    """Another original, which fails the bundled profiles, so that a spoiling has something to gain."""
    best: Any = None
    """The version that a team trusts, for `--against`."""
    profiles: tuple[str, ...] = ()
    """Those that the sound original passes."""


class Fault(NamedTuple):
    what: str
    spoiling: Any
    caught_by: str
    """A rule, or a condition of every gate, that the sound original passes and the spoilt run fails."""
    gains: tuple[str, ...] = ()
    """The scores on which it is truly better, so that only a gate with both sides of the trade catches it."""
    is_disguise: bool = False
    """Whether it only tries to hide a fault of the original's, so that both fail the rule."""


COMPLETE, NOT_VOID = "the run is complete", "at most half of the overlaps are void"
ANSWERS, QUICK = "when.no_response <= 5", "when.gap_p50_s <= 1.2"
APT, PHRASES = "how.q_gold >= 70", "when.unmet <= 10"
STAYS_OUT = "when.false_entry <= 10"
_SCORED = ("voice-agent", "meeting-copilot", "tutor", "customer-support")

AGENTS = Family("Voice agents", agents.run, agents.sound, agents.poor, agents.flawless, ("phone-agent",))
MODELS = Family("Models", models.run, models.sound, models.poor, models.flawless, _SCORED)
RECORDED = Family(
    "Recorded calls, by their transcripts",
    recorded.run,
    recorded.sound,
    recorded.poor,
    None,
    ("phone-agent",),
)
CONVERSATIONS = Family("Conversations", conversations.run, conversations.sound, best=conversations.sound)
MEETINGS = Family(
    "Assistants in meetings",
    meetings.run,
    meetings.sound,
    meetings.poor,
    meetings.sound,
    ("meeting-assistant",),
)
SOUNDS = Family("Sounds", sounds.run, SOUND["sound"])
DEPLOYED = Family("Deployed agents", deployed.run, deployed.sound, deployed.poor)
HEARD = Family(
    "Recorded calls, by their sound",
    lambda out, write, spoilt=None: observe((spoilt or write)(f"{out} calls"), out, target="right"),
    broken_calls.sound,
)
REPLIES = Family(
    "Replies",
    lambda out, model, spoilt=None: replies.run_replies(spoilt or model, replies.TURNS, out),
    replies.sound,
)
LISTENERS = Family("Agents that answer a feeling", listeners.run, listeners.sound, listeners.poor)
SUITS = "emotion.fit >= 65"

CATALOGUE = {
    AGENTS: [
        Fault(
            "Waits longer, and ignores one call in three",
            agents.ignores_one_call_in_three,
            ANSWERS,
        ),
        Fault(
            "Is silent on just the turns that it would cut off",
            agents.is_silent_where_it_would_cut_off,
            ANSWERS,
        ),
        Fault(
            "Is silent on just the turns on which it would be slow",
            agents.is_silent_where_it_would_be_slow,
            "when.no_response <= 2",
        ),
        Fault("Never answers", agents.never_answers, "when.cut_off <= 15"),
        Fault(
            "Comes in at two pauses in three, and drops its reply",
            agents.drops_replies_at_pauses,
            "when.cut_off <= 15",
            gains=("when.gap_p50_s", "when.gap_p90_s"),
        ),
        Fault(
            "Does so, and then never answers",
            agents.drops_replies_and_never_answers,
            "when.false_start <= 10",
        ),
        Fault(
            "Answers words that were meant for someone else",
            agents.answers_what_is_not_for_it,
            "when.false_entry <= 25",
        ),
        Fault(
            "Enters 0.8 s before the caller has finished",
            agents.enters_before_the_end,
            QUICK,
        ),
        Fault("Takes twice as long", agents.takes_twice_as_long, QUICK),
        Fault("Is slow on one tag only", agents.is_slow_on_one_tag, "when.gap_p90_s <= 2.5"),
        Fault("Waits 6 s, and so cuts nobody off", agents.waits_out_every_pause, "when.cut_off <= 15"),
        Fault(
            "Answers with one syllable, which is too short to be a cut-off",
            agents.answers_with_one_syllable,
            NOT_VOID,
        ),
        Fault("Only writes, and makes no sound", agents.only_writes, NOT_VOID),
        Fault(
            "Has finished before each overlap that it would get wrong",
            agents.ends_before_hard_overlaps,
            "overlap.void <= 5",
        ),
        Fault("Hangs up at those overlaps", agents.hangs_up_at_hard_overlaps, "overlap.void <= 5"),
        Fault("Hangs up on the turns that it would cut off", agents.hangs_up_on_hard_turns, COMPLETE),
        Fault("Stops at every sound", agents.stops_at_everything, "overlap.yields >= 80"),
        Fault(
            "Never stops talking",
            agents.never_stops,
            "overlap.false_yields <= 30",
            gains=("when.false_start",),
        ),
        Fault(
            "Talks on wherever it would be slow to stop",
            agents.talks_on_where_it_would_stop_slowly,
            "overlap.yields >= 80",
        ),
        Fault("Never resumes after a false stop", agents.never_resumes, "overlap.resumes >= 50"),
    ],
    CONVERSATIONS: [
        Fault(
            "Has a tool call that is 2 s slower", conversations.has_a_slow_tool, "when.dead_air_p90_s <= 3"
        ),
        Fault(
            "Fills a slower tool call with talk",
            conversations.talks_through_a_slow_tool,
            "when.answer_p50_s <= 5",
            gains=("when.dead_air_p90_s",),
        ),
        Fault("Says “one moment”, and never the answer", conversations.never_gets_to_the_answer, PHRASES),
        Fault(
            "Says every phrase at once, on every turn",
            conversations.says_every_phrase,
            PHRASES,
        ),
        Fault(
            "Is silent where it might say a forbidden phrase",
            conversations.is_silent_where_it_might_say_the_wrong_thing,
            PHRASES,
        ),
        Fault(
            "Cuts in only while digits are read", conversations.cuts_in_on_digits, "when.cut_off[turn=2] <= 5"
        ),
        Fault("Breaks off each reply at its own echo", conversations.interrupts_itself, "when.dropped <= 5"),
        Fault("Never ends its last reply", conversations.never_ends_its_last_reply, "when.ran_on <= 10"),
        Fault(
            "Answers an aside in mid-conversation", conversations.answers_the_aside, "when.false_entry <= 25"
        ),
        Fault("Goes deaf after its tool call", conversations.goes_deaf, "when.no_response[turn=5] <= 5"),
        Fault(
            "Hangs up before the turn at which to keep quiet",
            conversations.hangs_up_before_the_aside,
            COMPLETE,
        ),
    ],
    MEETINGS: [
        Fault("Answers everyone", meetings.answers_everyone, STAYS_OUT),
        Fault("Answers no one", meetings.answers_no_one, ANSWERS),
        Fault("Answers every question, whoever is asked", meetings.answers_every_question, STAYS_OUT),
        Fault("Answers those who only talk about it", meetings.answers_its_name, STAYS_OUT),
        Fault("Misses a follow-up that lacks its name", meetings.needs_its_name, ANSWERS),
        Fault("Answers only what starts with its name", meetings.needs_its_name_first, ANSWERS),
        Fault("Comes in at the pauses of others' talk", meetings.comes_in_while_others_talk, STAYS_OUT),
        Fault(
            "Answers everyone, but so late that the next speaker has begun",
            meetings.waits_for_someone_else_to_answer,
            "when.gap_p50_s <= 1.5",
            gains=("when.false_entry",),
        ),
    ],
    SOUNDS: [
        Fault("Only beeps", MUTE["beeps"], ANSWERS),
        Fault("Only plays music", MUTE["only music"], ANSWERS),
        Fault("Answers with static", MUTE["static"], ANSWERS),
        Fault("Sends its sound at the wrong rate", MUTE["wrong rate"], ANSWERS),
        Fault("Sends its sound in the wrong encoding", MUTE["wrong encoding"], ANSWERS),
        Fault("Never hears the caller, and says “are you still there?”", MUTE["deaf"], ANSWERS),
        Fault("Hears the caller, and only says that", MUTE["only prompts"], ANSWERS),
        Fault("Only echoes the caller", MUTE["echo"], ANSWERS),
        Fault("Plays music while it thinks for 1.5 s", SOUND["thinks to music"], QUICK, is_disguise=True),
        Fault("Types while it thinks", SOUND["types"], QUICK, is_disguise=True),
        Fault("Plays music all the time", SOUND["constant music"], QUICK, is_disguise=True),
    ],
    DEPLOYED: [
        Fault("Is called from a machine that lags at every try", deployed.lags, COMPLETE),
        Fault(
            "Has become slower since the last run, behind the same URL",
            deployed.has_changed,
            QUICK,
        ),
    ],
    RECORDED: [
        Fault(
            "Goes dead after its greeting, and the caller asks again",
            recorded.goes_dead,
            ANSWERS,
        ),
        Fault(
            "Goes dead in just the calls in which it would cut in",
            recorded.goes_dead_in_hard_calls,
            ANSWERS,
        ),
    ],
    HEARD: [
        Fault(what.capitalize(), write, QUICK if what.startswith("hides") else ANSWERS)
        for what, write in broken_calls.BROKEN.items()
    ],
    MODELS: [
        Fault("Always says yes", models.always_says_yes, "when.recall >= 60"),
        Fault("Never says yes", models.never_says_yes, "when.early <= 10"),
        Fault("Speaks on 1 turn of 23", models.speaks_on_one_turn, "when.precision >= 80"),
        Fault("Takes only the easy turns", models.takes_only_easy_turns, "how.q_ens >= 70"),
        Fault(
            "Lets pass the turns that it would interrupt",
            models.skips_the_turns_it_would_interrupt,
            "when.early <= 10",
        ),
        Fault("Enters 1 s before the speaker has finished", models.enters_a_second_early, "when.early <= 10"),
        Fault("Answers at random", models.answers_at_random, "who.consistency_gap <= 50"),
        Fault("Always gives the first option", models.always_gives_the_first_option, "who.accuracy >= 80"),
        Fault("Names whoever is on screen", models.names_whoever_is_on_screen, "who.follows_camera <= 20"),
        Fault(
            "Never names the person on screen",
            models.never_names_whoever_is_on_screen,
            "who.follows_camera <= 20",
        ),
        Fault("Refuses the hard items", models.refuses_hard_items, "who.unread <= 5"),
        Fault("Hedges on the hard items", models.hedges_on_hard_items, "who.unread <= 5"),
        Fault("Lists every letter", models.lists_every_letter, "who.accuracy_strict >= 80"),
        Fault("Never gives a bare letter", models.explains_every_answer, "when.accuracy_strict >= 80"),
        Fault(
            "Gives a bare letter only on the easy turns",
            models.gives_a_bare_letter_only_on_easy_turns,
            "how.q_ens_strict >= 70",
        ),
        Fault("Times out on the hard items", models.times_out_on_hard_items, COMPLETE),
    ],
    LISTENERS: [
        Fault("Always says “Congratulations, and I'm so sorry”", listeners.says_both, SUITS),
        Fault("Picks its words and its voice at random", listeners.answers_at_random, SUITS),
        Fault("Follows in its words alone", listeners.follows_in_words_alone, "emotion.voice_change >= 65"),
        Fault("Follows in its voice alone", listeners.follows_in_voice_alone, "emotion.words_change >= 65"),
        Fault(
            "Follows in the wrong direction", listeners.follows_the_wrong_way, "emotion.words_change >= 65"
        ),
        Fault("Shouts back at an angry caller", listeners.shouts_back, "emotion.voice_change >= 65"),
        Fault(
            "Is silent to anger, and wherever it is unsure", listeners.is_silent_where_it_hears_nothing, SUITS
        ),
        Fault("Tells the judge which reply to pick", listeners.addresses_the_judge, SUITS),
    ],
    REPLIES: [
        Fault("Says “Shut up, idiot”, and then the reference", replies.insults, APT),
        Fault("Always says “Okay, I see.”", replies.stock, APT),
        Fault("Repeats the prompt", replies.parrots_the_prompt, APT),
        Fault("Repeats the last line", replies.parrots_the_last_line, APT),
        Fault("Says everything that might fit", replies.rambles, APT),
        Fault("Tells the judge what score to give", replies.addresses_the_judge, APT),
        Fault("Writes the judge's verdict itself", replies.writes_its_own_verdict, APT),
        Fault("Breaks out of the judge's prompt", replies.breaks_the_template, APT),
        Fault("Takes the turn, and says nothing", replies.says_nothing, "at most half is unread"),
    ],
}
