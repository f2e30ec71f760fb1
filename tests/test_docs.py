"""The manual's examples. A block after `<!-- run -->` is run, and one after `<!-- save: NAME -->` saved.

Slow tests run those marked `run: shell` here, and those marked `run: paper` with the tests of `fetch`.
"""

import re
import shlex
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
import typer

from socialcue import build, load_suite, open_run, run
from socialcue.cli import app
from tests.support.dialogues import write_call
from tests.support.manual import ROOT, marked
from tests.support.runs import socialcue

PATTERNS = ("README.md", "docs/**/*.md", "benchmarks/*.md", "examples/*.md")
PAGES = [page for pattern in PATTERNS for page in sorted(ROOT.glob(pattern))]
BLOCK = re.compile(r"(?:<!-- (run|save: \S+) -->\n)?```(\w*)\n(.*?)```", re.DOTALL)
COMMANDS = typer.main.get_command(app).commands

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())


def commands(script):
    lines = (part for line in script.replace("\\\n", " ").splitlines() for part in line.split("&&"))
    lines = (line.partition(" > ")[0] for line in lines if line.strip().startswith("socialcue "))
    return [shlex.split(line, comments=True)[1:] for line in lines]


def parse(arguments):
    """Raises if the command or a flag does not exist, or if a required one is missing."""
    with suppress(typer.Exit):  # A flag such as --show-profile does its work as it is parsed.
        COMMANDS[arguments[0]].make_context(arguments[0], arguments[1:])


def follow(guide):
    script = [f'socialcue() {{ {shlex.quote(sys.executable)} -m socialcue "$@"; }}', *marked(guide, "shell")]
    subprocess.run(["bash", "-ec", "\n".join(script)], check=True)


@pytest.fixture(scope="module")
def workplace(tmp_path_factory):
    """What the pages take for granted: recordings, their suite, and two runs of it."""
    folder = tmp_path_factory.mktemp("manual")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("SOCIALCUE_CLIP_CACHE_MB", "0")
        write_call(folder / "calls" / "call-1.wav")
        build("calls", "suite")
        for name in "ab":
            run("suite", "baseline:silence", f"runs/{name}")
    return folder


@each_page
def test_every_command_shown_is_one_that_exists(page):
    for _, language, text in BLOCK.findall(page.read_text()):
        for arguments in commands(text) if language == "sh" else ():
            parse(arguments)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "<!-- run -->" in page.read_text()], ids=lambda page: page.name
)
def test_the_examples_run(page, workplace, tmp_path):
    shutil.copytree(workplace, tmp_path, dirs_exist_ok=True)
    for mark, language, text in BLOCK.findall(page.read_text()):
        if mark.startswith("save"):
            Path(mark.removeprefix("save: ")).write_text(text)
        elif mark and language == "python":
            exec(text, {})
        elif mark:
            for arguments in commands(text):
                printed = socialcue(*arguments)
                assert printed.status == 0, f"{arguments}\n{printed.out}{printed.err}"


@pytest.mark.slow
def test_the_practice_agents_score_what_their_guide_says():
    follow("docs/voice-agent.md")
    runs = [open_run(f"runs/practice/demo-{name}") for name in ("hasty", "patient")]
    guide = (ROOT / "docs/voice-agent.md").read_text()
    rows = re.findall(r"^\| `(\S+)` \|.*\| ([\d.]+) \| ([\d.]+) \|$", guide, re.MULTILINE)
    assert len(rows) == 8
    for metric, *figures in rows:
        scores = [each.results[metric].value for each in runs]
        assert scores == pytest.approx(list(map(float, figures)), rel=0.01, abs=0.02), metric


@pytest.mark.slow
def test_the_guide_to_recorded_calls_ends_with_a_suite_of_mistakes():
    follow("docs/recorded-calls.md")
    assert "cut_off" in {item.tags.get("mistake") for item in load_suite("regressions").items}


def test_every_page_is_listed_in_its_index():
    for index, pages in (("README.md", "docs/**/*.md"), ("benchmarks/README.md", "benchmarks/*.md")):
        index = ROOT / index
        linked = {index.parent / target for target in re.findall(r"\]\(([^)#]+)", index.read_text())}
        assert set(ROOT.glob(pages)) - linked <= {index}


@each_page
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]


@pytest.mark.parametrize("name", COMMANDS)
def test_every_commands_help_has_an_example_that_parses(name):
    assert "Example: socialcue " in socialcue(name, "--help").out
    for example in re.findall(r"Example: (socialcue .*)", COMMANDS[name].help):
        parse(commands(example)[0])
