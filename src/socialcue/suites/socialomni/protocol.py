"""The protocol of SocialOmni's leaderboard. Its texts have no licence, so they are never bundled."""

import json
import re
from collections.abc import Iterable
from pathlib import Path

from pydantic import JsonValue

from socialcue.core.errors import InputError
from socialcue.core.protocol import PaperProtocol, judge_key
from socialcue.suites.github import PinnedFile
from socialcue.suites.socialomni.files import GITHUB, result_files

SAMPLING: dict[str, JsonValue] = {"top_p": 1, "max_tokens": 8192}
"""The authors set these for every model and judge, beside the temperature."""
JUDGES: dict[str, dict[str, JsonValue]] = {
    "gemini:gemini-3.8-flash": {},
    "dashscope:qwen3.8-omni-flash": {"enable_thinking": False},
    "openai:gpt-5.6-sol": {"reasoning_effort": "none"},
}
"""The leaderboard's judges, each with its own parameters."""
WITHOUT_TEXTS = PaperProtocol(
    name="socialomni-2026-09",
    judge_params={judge_key(judge): SAMPLING | params for judge, params in JUDGES.items()},
)

_FOLDER = "protocol"
# Two scripts hold the labels that join the texts to an item. They are searched, and never run.
_SCRIPTS = f"{GITHUB}/{{}}/evaluation/hosted-omni/{{}}"
_TARGET_LABEL = re.compile(rb'HOW \+ "\\n([^"]+)"')
_HEADING = re.compile(rb'"\\n\\n(\[[^"]+\])\\n"')
_JUDGED = ("{{ dialogue }}", "What should {{ target }} say?", "{{ reference }}", "{{ candidate }}")
_JUDGE_AGAIN = (
    "{{ prompt }}\n\nAn earlier answer to this could not be used. Write one of these numbers and nothing "
    'else: {{ levels | join(", ") }}.'
)


def text_files() -> dict[str, PinnedFile]:
    """List the files that hold the texts. One model's results repeat the prompts, rubric and contexts."""
    return {
        "prompts.json": result_files()["gemini25pro/candidates.json"],
        "judging.json": result_files()["gemini25pro/results.json"],
        "asking.txt": PinnedFile(
            _SCRIPTS.format("1933108b4efe016442d2ce6acc45e5c180abfd30", "evaluate.py"),
            lambda source: len(_TARGET_LABEL.findall(source)) == 1,
        ),
        "judging.txt": PinnedFile(
            _SCRIPTS.format("a28b88e4b2d32a4190791fceff2ced9a0b000aaa", "judge_eval.py"),
            lambda source: len(_HEADING.findall(source)) == len(_JUDGED),
        ),
    }


def fetch_texts(folder: Path) -> None:
    for name, file in text_files().items():
        file.download(folder / _FOLDER / name)


def read_protocol(folders: Iterable[Path]) -> PaperProtocol:
    """Return the protocol with the texts of the first of these folders that has them, or else with none."""
    files = text_files()
    places = (folder / _FOLDER for folder in folders)
    place = next((each for each in places if all((each / name).is_file() for name in files)), None)
    if place is None:
        return WITHOUT_TEXTS
    if changed := [place / name for name, file in files.items() if not file.is_at(place / name)]:
        raise InputError(
            f"{changed[0]} is not the file that SocialOmni's authors published: it is cut short, or was "
            f"edited. Delete {place}, and run the fetch command again. To change a prompt, use --prompts."
        )
    held = {name: (place / name).read_bytes() for name in files}
    asked, judging = (
        json.loads(held["prompts.json"])["configuration"]["prompts"],
        json.loads(held["judging.json"]),
    )
    how = [asked["how"], _TARGET_LABEL.findall(held["asking.txt"])[0].decode()]
    sections = zip(_HEADING.findall(held["judging.txt"]), _JUDGED, strict=True)
    prompts = {
        "who": _literal(asked["who"] + "\n") + "{{ question }}\n{{ options }}",
        "when": "{{ target }}".join(map(_literal, asked["when"].split("{target}"))),
        "how": _literal("\n".join(how)) + "{{ target }}",
        "judge": _literal(judging["provenance"]["rubric"])
        + "".join(f"\n\n{_literal(heading.decode())}\n{field}" for heading, field in sections),
        "judge_again": _JUDGE_AGAIN,
    }
    return WITHOUT_TEXTS.replace(
        commit=files["prompts.json"].address.split("/")[2],
        prompts=prompts,
        judged_against={
            record["item_id"]: {field: record[field] for field in ("context", "reference")}
            for record in judging["records"]
        },
    )


def _literal(text: str) -> str:
    """Write a text for a template, so that no brace in it is taken for a field."""
    return f"{{{{ {json.dumps(text, ensure_ascii=False)} }}}}"
