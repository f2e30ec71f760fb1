"""Read a script's YAML as plain text values, and put its mistakes into words, each with its line."""

import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import yaml
from pydantic_core import ErrorDetails
from yaml.composer import Composer
from yaml.cyaml import CParser  # type: ignore[attr-defined]
from yaml.resolver import BaseResolver

from socialcue.core.errors import InputError, listing, suggestion
from socialcue.files.text import read_text

Location = tuple[str | int, ...]
ScriptProblem = tuple[Location, str]

_MOST_VALUES = 50_000
"""No script has so many values, but YAML aliases can multiply a small file without limit."""
_SHAPES = {
    "dict_type": "keys with values",
    "model_type": "keys with values",
    "tuple_type": "a list",
    "string_type": "text, in quotes if it starts with a bracket",
}
_FENCE = re.compile(r"^```.*", re.MULTILINE)
_NO_COMMENT = re.compile(r"\s+#\w")
"""YAML takes the end of `order #5` for a comment, which its writer did not mean."""
_THOUSANDS = re.compile(r"(?<=\d),\d{3}(?!\d)")
"""Inside brackets, YAML takes `$1,200` for two values."""


class _Loader(Composer, CParser, BaseResolver):
    """Only the C parser takes a question mark inside braces, and only Python survives endless nesting."""

    def __init__(self, text: str) -> None:
        CParser.__init__(self, text)
        Composer.__init__(self)
        BaseResolver.__init__(self)


class YamlDocument:
    """A YAML file as plain data, with the line of each value.

    Every scalar is text, so that `say: No` and `say: 10:30` are said as they are written.
    """

    def __init__(self, path: Path) -> None:
        self.path, self.lines = path, dict[Location, int]()
        # A script that is pasted from a page or a chat brings its hard spaces and its fence.
        text = _FENCE.sub("", read_text(path).replace("\xa0", " "))
        self._rows = text.split("\n")
        try:
            root = _Loader(text).get_single_node()
            self.data: Any = root and self._plain(root, ())
        except yaml.MarkedYAMLError as error:
            raise self._invalid(error) from None
        except (yaml.YAMLError, RecursionError):
            raise InputError(f"{path} is not a script. Give a plain YAML file.") from None

    def place(self, location: Location) -> str:
        """Name the file and the line of a value or, if the value is missing, of what should hold it."""
        while location and location not in self.lines:
            location = location[:-1]
        return f"{self.path}, line {self.lines.get(location, 1)}"

    def refuse(self, problems: Iterable[ScriptProblem]) -> None:
        """Raise one error that gives each problem with its line, if there are any."""
        found = list(dict.fromkeys(f"{self.place(where)}: {message}" for where, message in problems))
        if found:
            raise InputError(found[0] if len(found) == 1 else listing("The script has mistakes:", found))

    def _invalid(self, error: yaml.MarkedYAMLError) -> InputError:
        # An open quote or bracket is noticed only lines later.
        is_open = any(kind in (error.context or "") for kind in ("flow", "quoted", "simple key"))
        mark = error.context_mark if is_open else error.problem_mark
        remedy = "Indent with spaces, close each quote and bracket, "
        remedy += "and put quotes around text that holds a colon or a bracket."
        if "single document" in (error.context or ""):
            remedy = "A file holds one script, so remove the --- there."
        line = mark.line + 1 if mark else 1
        return InputError(f"{self.path}, line {line}: not valid YAML ({error.problem}). {remedy}")

    def _plain(self, node: yaml.Node, location: Location) -> Any:
        self.lines.setdefault(location, node.start_mark.line + 1)
        if len(self.lines) > _MOST_VALUES:
            raise InputError(f"{self.path} is too long for one script. Split it.")
        if isinstance(node, yaml.SequenceNode):
            return [self._plain(child, (*location, index)) for index, child in enumerate(node.value)]
        if not isinstance(node, yaml.MappingNode):
            self._refuse_cut_text(node, location)
            return " ".join(node.value.split())
        mapping = {}
        for key_node, child in node.value:
            key = " ".join(str(key_node.value).split())
            self.lines[(*location, key)] = key_node.start_mark.line + 1
            if key in mapping:
                raise InputError(f"{self.place((*location, key))}: {key!r} is given twice. Keep one.")
            mapping[key] = self._plain(child, (*location, key))
        return mapping

    def _refuse_cut_text(self, node: Any, location: Location) -> None:
        """Refuse text without quotes that YAML ends earlier than its writer may have meant."""
        if node.style:
            return
        row, end = "".join(self._rows[node.end_mark.line : node.end_mark.line + 1]), node.end_mark.column
        if _THOUSANDS.match(row, end):
            raise InputError(
                f"{self.place(location)}: the comma after {node.value!r:.60} would split a number in two. "
                "Put the whole text in quotes or, if these are two values, a space after the comma."
            )
        # After a single word, such as a voice's name, only a number is likelier text than a comment.
        if (comment := _NO_COMMENT.match(row, end)) and (" " in node.value or comment[0][-1].isdigit()):
            raise InputError(
                f"{self.place(location)}: the text from # on would be dropped as a comment. "
                "Put the whole text in quotes or, if it is a comment, a space after the #."
            )


def one_of(kind: str, known: Iterable[str]) -> Callable[[str], str]:
    """Make a check that a word is a known name, however it is capitalised or joined."""

    def check(word: str) -> str:
        name = word.strip().lower().replace(" ", "_").replace("-", "_")
        if name not in known:
            raise ValueError(f"unknown {kind} {word!r}. {suggestion(name, known)}")
        return name

    return check


def explained(detail: ErrorDetails, keys_under: Mapping[Any, Iterable[str]]) -> ScriptProblem:
    """Put a validation error into words. `keys_under` has the keys allowed under each key, and under None."""
    where, kind = detail["loc"], detail["type"]
    key = next(part for part in reversed(where) if isinstance(part, str))
    if kind == "extra_forbidden":
        parent = next((part for part in reversed(where[:-1]) if part in keys_under), None)
        hint = suggestion(key, keys_under[parent])
        if detail["input"] == "":
            hint += " Inside braces, text with a comma needs quotes."
        return where, f"unknown key {key!r}. {hint}"
    if kind == "missing":
        return where, f"{key!r} is missing. Add it."
    if kind == "value_error":
        return where, detail["msg"].removeprefix("Value error, ")
    if detail["input"] in ("", []):
        return where, f"{key!r} is empty. Fill it in, or remove it."
    if kind in _SHAPES:
        return where, f"{key!r} takes {_SHAPES[kind]}, not {detail['input']!r:.60}."
    # The rest read like "Input should be a valid number", with a type's name in front.
    return where, f"{key!r} {detail['msg'].partition(' ')[2].replace(' after validation', '')}."
