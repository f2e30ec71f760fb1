"""What both example agents must show when they are called, on one turn and one interruption."""

from concurrent.futures import ThreadPoolExecutor

from socialcue import open_run
from tests.support.recordings import write_recording
from tests.support.runs import overlap, values, when, write_items
from tests.support.speech import RATE, sentence, sequence

SETTINGS = {
    "hasty": {"wait": 0.3, "greeting": "on"},
    "patient": {"wait": 2.5, "greeting": "on", "interruptions": "off"},
    "smart": {"wait": "smart", "greeting": "off"},
}


def assert_settings_show(run):
    """`run(suite, out, **settings)` calls the agent. The turn is two sentences, 1.8 s apart."""
    samples, [(start_s, pause_s), (resumed_s, end_s)] = sequence(
        0.5, sentence("coffee"), 1.8, sentence("window"), 0.5
    )
    write_recording(write_items([]) / "spoken.wav", len(samples) / RATE, samples=samples)
    turn = {"media": "spoken.wav", "turn_start_s": start_s, "speech_end_s": end_s}
    opener, event = {"media": "spoken.wav", "end_s": pause_s}, {"start_s": resumed_s, "end_s": end_s}
    items = [when(0, at_s=end_s + 0.2, **turn), when(1, False, at_s=pause_s + 0.2, **turn)]
    suite = write_items([*items, overlap(2, "interruption", event=event, **opener)])
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda name: run(suite, name, **SETTINGS[name]), SETTINGS))
    hasty, patient, smart = (values(open_run(name)) for name in SETTINGS)
    rates = ("when.cut_off", "when.false_entry", "overlap.yields", "overlap.void")
    assert [hasty[name] for name in rates] == [100, 100, 100, 0]
    assert [patient[name] for name in rates] == [0, 0, 0, 0]
    assert hasty["overlap.stop_p50_s"] < 1.2
    assert 2.4 < patient["when.gap_p50_s"] < 4
    assert (smart["when.no_response"], smart["overlap.void"]) == (0, 0)
    for name, settings in SETTINGS.items():
        outcome = next(open_run(name).outcomes())
        assert (outcome.timeline.agent[0][1] < outcome.played.turn[0]) == (settings["greeting"] == "on"), name
