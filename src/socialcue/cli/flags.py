"""The flags that commands share, in the groups of their help, each under the name of the field it sets."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, NamedTuple

from socialcue.cli import values


class Flag(NamedTuple):
    usage: str
    """The flag and, unless it is a switch or a choice, a name for its value."""
    kind: Any
    help: str
    default: object = None
    """Only shown. It lives in `Settings` or `Execution`, where a preset can change it."""
    read: Callable[[Any, str], object] = lambda value, flag: value


_SUITE = {
    "answers": Flag("--answers FILE", list[Path], "Labels for Social Genome's questions."),
    "media": Flag("--media DIR", Path, "Where the recordings are, if not where the suite says."),
    "all_items": Flag("--all-items", bool, "Also take the items that a benchmark's paper leaves out."),
}
_ASKING = {
    "axes": Flag(
        "--axes LIST",
        str,
        "Some of who,when,how,why,overlap.",
        default="all that the suite has and the route can do",
        read=values.names,
    ),
    "limit": Flag("--limit N", int, "Ask only a sample of N items, even over axes, kinds and recordings."),
    "seed": Flag("--seed N", int, "The seed of that sample.", default=0),
    "paper": Flag("--paper", bool, "Use SocialOmni's frame rate, size, temperature (0.3) and point timing."),
}
_TIMING = {
    "timing": Flag(
        "--timing",
        Literal["point", "sweep", "both", "live"],
        "point asks at the labelled moment, sweep on ever longer clips, and live calls the agent.",
        default="both, or live for an agent",
    ),
    "stride_s": Flag("--stride SECONDS", float, "The step between the clips of a sweep.", default=1),
    "tolerance_s": Flag("--tolerance SECONDS", float, "An entry this near the label is a hit.", default=0.2),
    "windows_s": Flag(
        "--windows S,S,S",
        str,
        "In seconds from the label: where a perfect entry starts and ends, and where a delayed one ends.",
        default="-1,2,5",
        read=values.windows,
    ),
    "turn_rules": Flag(
        "--turn-rule NAME=S", list[str], "A threshold of calls, such as no_response_s=12.", read=values.params
    ),
}
_INPUT = {
    "input": Flag(
        "--input",
        Literal["av", "audio", "video", "masked", "none"],
        "What to send. av is sound and picture, and masked is the sound with a black picture.",
        default="av",
    ),
    "with_transcript": Flag(
        "--with-transcript", Literal["heard", "given"], "Add text: recognised locally, or the item's own."
    ),
    "quality": Flag(
        "--quality", Literal["compact", "source"], "source sends frames at their own size.", default="compact"
    ),
    "fps": Flag("--fps N", float, "Frames a second of a compact clip.", default=5),
    "max_side": Flag("--max-side PIXELS", int, "The longer side of a compact clip.", default=640),
    "who_clip": Flag(
        "--who-clip", Literal["whole", "to-span"], "to-span ends a who clip with its span.", default="whole"
    ),
}
_SHIPPING = {
    "system": Flag("--system FILE", Path, "A system prompt.", read=values.text),
    "prompts": Flag(
        "--prompts DIR", Path, "Templates that replace ours, such as who.txt.", read=values.templates
    ),
    "params": Flag(
        "--param KEY=VALUE",
        list[str],
        "A model parameter, such as temperature=0 or max_tokens=2000.",
        read=values.params,
    ),
    "vary": Flag("--vary KEY=A,B,C", str, "A run for each value: it fills {KEY} in the URL or is a --param."),
    "max_cut_off": Flag(
        "--max-cut-off PERCENT",
        float,
        "With --vary, the most cut-offs, false starts and unanswered turns to allow. Default: 15.",
    ),
    "names": Flag("--name NAME", list[str], "The name to show, one for each --model. It can be changed."),
}
_JUDGING = {
    "judges": Flag(
        "--judge SPEC",
        list[str],
        "A language model to score replies. similarity gives only a diagnostic, and none nothing.",
        default="similarity",
    ),
    "rubric": Flag("--rubric FILE", Path, "Your own rules for the judges, as text.", read=values.text),
    "aspects": Flag("--aspects", bool, "Also judge relevance and social fit, apart."),
    "judge_scale": Flag(
        "--judge-scale", Literal["0-100", "25-100"], "Five levels, or the upper four.", default="0-100"
    ),
    "judge_context": Flag(
        "--judge-context",
        Literal["before", "full"],
        "Judges see the dialogue before the turn, or all of it.",
        default="before",
    ),
    "tagger": Flag("--tagger SPEC", str, "A model that tags untagged why steps."),
    "contradiction": Flag(
        "--contradiction", bool, "Find why steps that contradict the reference. Downloads 330 MB."
    ),
}
_JUDGE_CALLS = {
    "judge_params": Flag(
        "--judge-param KEY=VALUE", list[str], "A parameter of the judges.", read=values.params
    ),
    "judge_key_env": Flag(
        "--judge-key-env [MODEL=]NAME",
        list[str],
        "The environment variable with a judge's key.",
        read=values.by_model,
    ),
    "judge_headers": Flag("--judge-header NAME:VALUE", list[str], "An HTTP header.", read=values.headers),
    "judge_concurrency": Flag("--judge-concurrency N", int, "Calls in flight to each judge.", default=8),
    "judge_requests_per_minute": Flag("--judge-rpm N", float, "The most requests a minute to each judge."),
}
_RUNNING = {
    "concurrency": Flag("--concurrency N", int, "The most calls in flight.", "8, or 4 for a deployed agent"),
    "requests_per_minute": Flag("--rpm N", float, "The most requests a minute."),
    "timeout_s": Flag("--timeout SECONDS", float, "A longer call is given up and sent again.", default=300),
    "no_probe": Flag("--no-probe", bool, "Do not first check that a route hears and sees."),
    "no_recordings": Flag("--no-recordings", bool, "Do not keep the sound of live calls."),
    "fresh": Flag("--fresh", bool, "Ask again. The earlier replies stay in the store."),
    "dry_run": Flag("--dry-run", bool, "Show who would receive what, and the price. Call nothing."),
    "budget_usd": Flag("--budget USD", float, "Stop before the run has cost this much in all."),
    "prices": Flag(
        "--price [MODEL=]IN,OUT",
        list[str],
        "Dollars for a million input and output tokens.",
        read=values.prices,
    ),
    "key_env": Flag(
        "--key-env [MODEL=]NAME",
        list[str],
        "Send the key in this environment variable, also to your own URL.",
        read=values.by_model,
    ),
    "headers": Flag("--header NAME:VALUE", list[str], "An HTTP header; never stored.", read=values.headers),
    "ray": Flag("--ray ADDRESS", str, "Spread the work over Ray: local, or a cluster's address."),
    "ray_workers": Flag("--ray-workers N", int, "Ray workers, each with one model.", "as many as fit"),
    "ray_gpus": Flag("--ray-gpus N", float, "GPUs for each Ray worker.", default=0),
}

GROUPS = {
    "Suite": _SUITE,
    "What to ask": _ASKING,
    "Timing": _TIMING,
    "What the model gets": _INPUT,
    "The model as it ships": _SHIPPING,
    "Judging": _JUDGING,
    "Calling the judges": _JUDGE_CALLS,
    "Running": _RUNNING,
}
