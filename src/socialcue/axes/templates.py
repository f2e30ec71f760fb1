"""The prompts: bundled Jinja templates, any of which a user may replace."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

from jinja2 import StrictUndefined, Template, TemplateError, meta
from jinja2.sandbox import SandboxedEnvironment

from socialcue.core.errors import InputError, suggestion
from socialcue.files.text import read_text

# Templates travel inside run folders, which people share.
_ENVIRONMENT = SandboxedEnvironment(undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
_ENVIRONMENT.globals.clear()  # No prompt needs them, and copying them is most of what rendering costs.
_ENVIRONMENT.policies["json.dumps_kwargs"] = {"ensure_ascii": False}


@cache
def bundled() -> dict[str, str]:
    """Read the bundled templates by name. Each axis keeps its own in its folder."""
    files = sorted(Path(__file__).parent.rglob("*.txt"), key=lambda file: file.name)
    return {file.stem: file.read_text(encoding="utf-8") for file in files}


def read_folder(folder: Path) -> dict[str, str]:
    templates = {path.stem.lower(): read_text(path) for path in sorted(folder.glob("[!.]*.txt"))}
    if not templates:
        names = ", ".join(f"{name}.txt" for name in bundled())
        raise InputError(f"{folder} is not a folder of prompts. It should hold some of: {names}.")
    return templates


def resolve(replacements: Mapping[str, str]) -> dict[str, str]:
    """All the templates of a run. A replacement may use only the fields that the bundled one does."""
    for name, text in replacements.items():
        if name not in bundled():
            raise InputError(f"There is no prompt {name!r} to replace. {suggestion(name, bundled())}")
        allowed = _fields(name, bundled()[name])
        if unknown := sorted(_fields(name, text) - allowed):
            raise InputError(
                f"The prompt {name}.txt uses {{{{ {unknown[0]} }}}}, which it is not given. "
                f"Its fields are: {', '.join(sorted(allowed))}."
            )
        if allowed and not _fields(name, text):
            fields = ", ".join("{{ " + field + " }}" for field in sorted(allowed))
            raise InputError(
                f"The prompt {name}.txt uses none of its fields, so every item would be asked the same. "
                f"Write them in double braces: {fields}."
            )
    return bundled() | dict(replacements)


def render(text: str, **values: object) -> str:
    try:
        return _compiled(text).render(values).strip()
    except Exception as error:  # A user's expression can raise anything.
        raise InputError(f"The prompt that starts {text[:40]!r} cannot be filled in: {error}.") from None


@cache
def _compiled(text: str) -> Template:
    return _ENVIRONMENT.from_string(text)


def _fields(name: str, text: str) -> set[str]:
    try:
        return meta.find_undeclared_variables(_ENVIRONMENT.parse(text))
    except TemplateError as error:
        raise InputError(
            f"The prompt {name}.txt, line {getattr(error, 'lineno', 1)}: {error.message}"
        ) from None
