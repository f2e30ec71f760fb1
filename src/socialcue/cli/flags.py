"""The flags that commands share: how each value is read, its help, and how a command takes it."""

import inspect
import re
from collections.abc import Callable, Container, Iterable, Mapping
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple, TypeVar

import typer

from socialcue.core.console import log
from socialcue.files.text import loads, read_text

if TYPE_CHECKING:
    from socialcue.core.record import Record


def read_names(listed: str, flag: str) -> list[str]:
    return listed.lower().replace(",", " ").split()


def read_prompt(path: Path, flag: str) -> str | None:
    return read_text(path).strip() or None


def read_templates(folder: Path, flag: str) -> dict[str, str]:
    from socialcue.axes.templates import read_folder

    return read_folder(folder)


def read_params(pairs: Iterable[str], flag: str, like: str = "temperature=0") -> dict[str, Any]:
    """Read KEY=VALUE pairs. A value that is JSON is taken as such, and any other as text."""
    parsed: dict[str, Any] = {}
    for pair in pairs:
        key, equals, value = (part.strip() for part in pair.partition("="))
        if not key or not equals:
            raise typer.BadParameter(f"each must be KEY=VALUE, as in {like}.", param_hint=flag)
        _warn_if_repeated(flag, key, parsed)
        try:
            parsed[key] = loads({"True": "true", "False": "false", "None": "null"}.get(value, value))
        except ValueError:
            parsed[key] = value
        except RecursionError:
            raise typer.BadParameter(f"the value of {key!r} nests too deeply.", param_hint=flag) from None
    return parsed


def read_line(faults: Iterable[str], flag: str) -> dict[str, Any]:
    """Several may share a flag, as the signature writes them: `echo=-20,noise=15`."""
    pairs = (pair for listed in faults for pair in re.split(r",(?=\s*\w+\s*=)", listed))
    return read_params(pairs, flag, like="noise=15")


def read_headers(lines: Iterable[str], flag: str) -> dict[str, str]:
    parsed: dict[str, str] = {}
    for line in lines:
        name, _, value = line.partition(":" if ":" in line.partition("=")[0] else "=")
        if not name.strip() or not value.strip() or " " in name.strip() or not line.isascii():
            # The line is not repeated, since it may hold a secret.
            raise typer.BadParameter("a header must be NAME:VALUE, in ASCII.", param_hint=flag)
        name = next((known for known in parsed if known.lower() == name.strip().lower()), name.strip())
        _warn_if_repeated(flag, name, parsed)
        parsed[name] = value.strip()
    return parsed


def read_by_model(entries: Iterable[str], flag: str) -> dict[str, str]:
    """Read [MODEL=]VALUE entries. One that names no model is filed under the empty name."""
    parsed: dict[str, str] = {}
    for model, _, value in (entry.rpartition("=") for entry in entries):
        _warn_if_repeated(flag, model, parsed)
        parsed[model] = value
    return parsed


def read_prices(rates: Iterable[str], flag: str) -> dict[str, tuple[float, ...]]:
    return {model: _numbers(pair, flag, like="0.5,2") for model, pair in read_by_model(rates, flag).items()}


def read_windows(listed: str, flag: str) -> tuple[float, ...]:
    return _numbers(listed, flag, like="-1,2,5")


def _numbers(listed: str, flag: str, like: str) -> tuple[float, ...]:
    count = len(like.split(","))
    with suppress(ValueError):
        if len(numbers := tuple(map(float, listed.split(",")))) == count:
            return numbers
    raise typer.BadParameter(f"{listed!r} must be {count} numbers, as in {like}.", param_hint=flag)


def _warn_if_repeated(flag: str, name: str, earlier: Container[str]) -> None:
    """Warn of a name that is given twice. Its value and URL are not shown, since they may hold a secret."""
    if name in earlier:
        log.warning("%s is given again. Only the last is used.", f"{flag} {name.partition('@')[0]}".strip())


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
        "Some of who,when,how,why,overlap,emotion.",
        default="all that the suite has and the route can do",
        read=read_names,
    ),
    "limit": Flag("--limit N", int, "Ask only a sample of N items, even over axes, kinds and recordings."),
    "seed": Flag("--seed N", int, "The seed of that sample, and of --line.", default=0),
    "paper": Flag("--paper", bool, "Follow SocialOmni's leaderboard: its cuts, media, sampling and prompts."),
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
        read=read_windows,
    ),
    "turn_rules": Flag(
        "--turn-rule NAME=S", list[str], "A threshold of calls, such as no_response_s=12.", read=read_params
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
    "line": Flag(
        "--line KEY=VALUE",
        list[str],
        "A fault of a live call's line: noise=DB (signal to noise), echo=DB, loss=PERCENT or gain=DB.",
        read=read_line,
    ),
    "who_clip": Flag(
        "--who-clip", Literal["whole", "to-span"], "to-span ends a who clip with its span.", default="whole"
    ),
}
_SHIPPING = {
    "system": Flag("--system FILE", Path, "A system prompt.", read=read_prompt),
    "prompts": Flag(
        "--prompts DIR", Path, "Templates that replace ours, such as who.txt.", read=read_templates
    ),
    "params": Flag(
        "--param KEY=VALUE",
        list[str],
        "A model parameter, such as temperature=0 or max_tokens=2000.",
        read=read_params,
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
    "rubric": Flag("--rubric FILE", Path, "Your own rules for the judges, as text.", read=read_prompt),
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
_JUDGE_REQUESTS = {
    "judge_params": Flag(
        "--judge-param KEY=VALUE", list[str], "A parameter of the judges.", read=read_params
    ),
    "judge_key_env": Flag(
        "--judge-key-env [MODEL=]NAME",
        list[str],
        "The environment variable with a judge's key.",
        read=read_by_model,
    ),
    "judge_headers": Flag("--judge-header NAME:VALUE", list[str], "An HTTP header.", read=read_headers),
    "judge_concurrency": Flag("--judge-concurrency N", int, "Requests in flight to each judge.", default=8),
    "judge_requests_per_minute": Flag("--judge-rpm N", float, "The most requests a minute to each judge."),
}
_RUNNING = {
    "concurrency": Flag(
        "--concurrency N", int, "The most requests or calls in flight.", "8, or 4 for a deployed agent"
    ),
    "requests_per_minute": Flag("--rpm N", float, "The most requests a minute."),
    "timeout_s": Flag(
        "--timeout SECONDS", float, "A longer request is given up and sent again.", default=300
    ),
    "no_probe": Flag("--no-probe", bool, "Do not first check that a route hears and sees."),
    "no_recordings": Flag("--no-recordings", bool, "Do not keep the sound of live calls."),
    "fresh": Flag("--fresh", bool, "Ask again. The earlier replies stay in the store."),
    "dry_run": Flag("--dry-run", bool, "Show who would receive what, and the price. Send nothing."),
    "budget_usd": Flag("--budget USD", float, "Stop before the run has cost this much in all."),
    "prices": Flag(
        "--price [MODEL=]IN,OUT",
        list[str],
        "Dollars for a million input and output tokens.",
        read=read_prices,
    ),
    "key_env": Flag(
        "--key-env [MODEL=]NAME",
        list[str],
        "Send the key in this environment variable, also to your own URL.",
        read=read_by_model,
    ),
    "headers": Flag("--header NAME:VALUE", list[str], "An HTTP header; never stored.", read=read_headers),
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
    "Requests to the judges": _JUDGE_REQUESTS,
    "Running": _RUNNING,
}


Filled = TypeVar("Filled", bound="Record")
Handler = Callable[..., None]

RunsOrSuite = Annotated[list[str], typer.Argument(metavar="RUN...|SUITE", help="Run folders, or one suite.")]
RunArgument = Annotated[Path, typer.Argument(metavar="RUN", help="A run folder.")]
_SUITE_HELP = "A suite.json or its folder, a sheet, a YAML script, a benchmark, demo, phone or meeting."
SuiteArgument = Annotated[str, typer.Argument(metavar="SUITE", help=_SUITE_HELP)]
Align = Annotated[
    Literal["start", "end"] | None,
    typer.Option(help="Which ends agree, where a call has a file for each party and their lengths differ."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON in place of tables.")]


def takes(*names: str) -> Callable[[Handler], Handler]:
    """Give a command these flags, or whole groups of them. Its `**flags` gets those that the user gave."""
    taken = {
        name: (group, flag)
        for group, flags in GROUPS.items()
        for name, flag in flags.items()
        if name in names or group in names
    }

    def with_flags(command: Handler) -> Handler:
        @wraps(command)
        def handle(**arguments: Any) -> None:
            for name, (_, flag) in taken.items():
                if (value := arguments.pop(name)) is not None:
                    arguments[name] = flag.read(value, flag.usage.split()[0])
            command(**arguments)

        *parameters, _ = inspect.signature(command).parameters.values()
        for name, (group, flag) in taken.items():
            spelling, _, metavar = flag.usage.partition(" ")
            shown = flag.default is not None and str(flag.default)
            option = typer.Option(
                None, spelling, help=flag.help, metavar=metavar, show_default=shown, rich_help_panel=group
            )
            parameters.append(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=option))
            handle.__annotations__[name] = flag.kind | None
        vars(handle)["__signature__"] = inspect.Signature(parameters)
        return handle

    return with_flags


def fill(record: type[Filled], flags: Mapping[str, Any], **others: object) -> Filled:
    """Make `Settings` or `Execution` from the flags that are named after its fields."""
    given = {name: value for name, value in {**flags, **others}.items() if value is not None}
    return record(**{name: given[name] for name in given.keys() & record.model_fields.keys()})
