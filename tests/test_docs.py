"""The manual's examples. A block after `<!-- run -->` is run, and one after `<!-- save: NAME -->` saved."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
import typer

from socialcue import build, run
from socialcue.cli import app
from tests.support.dialogues import write_call
from tests.support.runs import socialcue

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(?:<!-- (run|save: \S+) -->\n)?```(\w*)\n(.*?)```", re.DOTALL)
COMMANDS = typer.main.get_command(app).commands

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def commands(script):
    lines = (part for line in script.replace("\\\n", " ").splitlines() for part in line.split("&&"))
    return [shlex.split(line, comments=True)[1:] for line in lines if line.strip().startswith("socialcue ")]


def parse(arguments):
    """Raises if the command or a flag does not exist, or if a required one is missing."""
    COMMANDS[arguments[0]].make_context(arguments[0], arguments[1:])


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
