"""The gate and the meeting scores, on the example Pipecat bot in real time."""

import pytest

import socialcue
from tests.catalogue import real_bot
from tests.support.recordings import needs_shared
from tests.support.services.pipecat import needs_pipecat

pytestmark = [pytest.mark.slow, needs_pipecat]


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        # These faults are a second wide or more, so a busy machine need not make a whole call again.
        patch.setattr("socialcue.core.limits.LAG_S", 0.5)
        return real_bot.call_everything(tmp_path_factory.mktemp("bots"), is_brief=True)


def test_the_trusted_bot_gets_through_every_stage(runs):
    rules = ["when.unmet<=0", "when.cut_off<=0", "when.dropped<=0", "when.no_response<=0"]
    assert socialcue.gate(runs["trusted"], rules)


@pytest.mark.parametrize("name", list(real_bot.VERSIONS)[1:])
def test_the_gate_catches_a_fault_and_names_its_turn(runs, name):
    version, gate = real_bot.VERSIONS[name], socialcue.gate(runs[name], against=runs["trusted"])
    failed = [each.name for each in gate.conditions if not each.passed]
    assert f"{version.metric}[turn={version.turn}] is not significantly worse" in failed
    if not version.line:
        assert sum(each.startswith(f"{version.metric}[") for each in failed) == 1, failed


def test_the_bot_that_listens_for_its_name_beats_answering_everyone_and_no_one(runs):
    missed, intruded = (runs["meeting"].results[f"when.{name}"] for name in ("no_response", "false_entry"))
    # Either baseline, and any toss of a coin between them, gets 100 from these two together.
    assert missed.value + intruded.value <= 75


@needs_shared("meetings")
def test_it_mostly_stays_out_of_real_meetings_in_which_nobody_names_it(runs):
    run = runs["real"]
    assert run.results.complete
    assert run.results["when.false_entry"].n >= 20
    assert run.results["when.false_entry"].value <= 50
