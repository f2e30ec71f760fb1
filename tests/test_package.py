import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

import socialcue
from tests.support.dialogues import write_call
from tests.support.runs import who, write_items

ROOT = Path(__file__).parents[1]


def python(*arguments, **options):
    return subprocess.run(
        [sys.executable, *map(str, arguments)], check=True, capture_output=True, text=True, **options
    )


def test_help_imports_no_heavy_library():
    imported = python("-X", "importtime", "-m", "socialcue", "--help").stderr
    modules = {line.rpartition("|")[2].strip() for line in imported.splitlines()}
    assert "typer" in modules
    assert not modules & {"numpy", "pydantic", "av", "scipy", "jinja2", "asyncio"}


def test_a_run_imports_no_library_for_scoring_before_its_first_request():
    suite, model = write_items([who(0)]), "vllm:qwen@http://127.0.0.1:9/v1"
    command = ["-m", "socialcue", "run", suite, "--model", model, "--out", "run", "--dry-run"]
    modules = {
        line.rpartition("|")[2].strip() for line in python("-X", "importtime", *command).stderr.splitlines()
    }
    assert "httpx2" in modules
    assert not modules & {"scipy.special", "yaml", "rapidfuzz", "chardet", "PIL", "socialcue.transcripts"}


def test_every_public_name_loads():
    assert [getattr(socialcue, name).__name__ for name in socialcue.__all__] == socialcue.__all__


@pytest.fixture(scope="module")
def archives(tmp_path_factory):
    """The wheel is built from the source archive, so it proves both."""
    folder = tmp_path_factory.mktemp("dist")
    python("-m", "build", "--outdir", folder, ROOT)
    return next(folder.glob("*.whl")), next(folder.glob("*.tar.gz"))


@pytest.mark.slow
def test_the_archives_hold_all_of_the_package_and_nothing_of_this_machine(archives):
    wheel, source = archives
    package = (path for path in (ROOT / "src").rglob("*") if path.is_file() and path.suffix != ".pyc")
    with zipfile.ZipFile(wheel) as packed, tarfile.open(source) as archived:
        assert {path.relative_to(ROOT / "src").as_posix() for path in package} <= set(packed.namelist())
        assert not [name for name in archived.getnames() if "/tools/" in name]
    assert wheel.stat().st_size < 8_000_000


@pytest.mark.slow
@pytest.mark.parametrize("way", ["wheel", "git"])
def test_it_works_outside_the_checkout(way, archives, tmp_path):
    python(
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--target",
        "site",
        archives[0] if way == "wheel" else f"git+{ROOT.as_uri()}",
    )
    write_call(tmp_path / "calls" / "call.wav")
    script = "import sys; sys.path.insert(0, 'site'); from socialcue import cli; "
    script += f"assert cli.__file__.startswith({str(tmp_path)!r}); cli.main()"
    python("-c", script, "build", "calls", "--out", "suite")
    python("-c", script, "run", "suite", "--model", "local", "--out", "runs/local")
    python(
        "-c",
        script,
        "run",
        "demo",
        "--model",
        "baseline:silence",
        "--model",
        "baseline:random",
        "--limit",
        "6",
        "--out",
        "demo",
    )
    assert socialcue.open_run("runs/local").results.complete
    assert Path("demo/report.html").stat().st_size > 10_000
