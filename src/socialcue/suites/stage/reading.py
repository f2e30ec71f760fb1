"""Read YAML scripts into scenes, one for each variant, and report every mistake with its line."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from socialcue.core.errors import InputError, listing, suggestion
from socialcue.files.text import read_text
from socialcue.suites.stage.script import EVERYONE, RECORDS, SHORTEST_ASKED_PAUSE_S, Scene, ScriptLine

Location = tuple[str | int, ...]
ScriptProblem = tuple[Location, str]
_MOST_VALUES = 50_000
"""Far more than any script has. Aliases can multiply a small file without limit."""


@dataclass
class YamlDocument:
    """Every scalar is text, so that `say: No` and `say: 10:30` are said as they are written."""

    path: Path
    data: Any = None
    lines: dict[Location, int] = field(default_factory=dict)

    def place(self, location: Location) -> str:
        """The file and line of a value or, if it is missing, of what should hold it."""
        while location and location not in self.lines:
            location = location[:-1]
        return f"{self.path}, line {self.lines.get(location, 1)}"


def read_yaml(path: Path) -> YamlDocument:
    document = YamlDocument(path)
    try:
        if root := yaml.compose(read_text(path), yaml.BaseLoader):
            document.data = _plain(root, (), document)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(
            f"{path}, line {line}: not valid YAML ({error.problem}). Indent with spaces, "
            "and put quotes around text that holds a colon."
        ) from None
    except (yaml.YAMLError, RecursionError):
        raise InputError(f"{path} is not a scene script. Give a plain YAML file.") from None
    return document


def _plain(node: yaml.Node, location: Location, document: YamlDocument) -> Any:
    document.lines.setdefault(location, node.start_mark.line + 1)
    if len(document.lines) > _MOST_VALUES:
        raise InputError(f"{document.path} is too long for one scene. Split it.")
    if isinstance(node, yaml.SequenceNode):
        return [_plain(child, (*location, index), document) for index, child in enumerate(node.value)]
    if not isinstance(node, yaml.MappingNode):
        return " ".join(node.value.split())
    mapping = {}
    for key_node, child in node.value:
        key = " ".join(str(key_node.value).split())
        document.lines[(*location, key)] = key_node.start_mark.line + 1
        if key in mapping:
            raise InputError(f"{document.place((*location, key))}: {key!r} is given twice. Keep one.")
        mapping[key] = _plain(child, (*location, key), document)
    return mapping


_SHAPES = {"dict_type": "keys with values", "model_type": "keys with values", "tuple_type": "a list"}


Scenes = dict[str | None, Scene]
"""A script's, by variant. A script without twins has one scene, under None."""


def read_scripts(source: Path) -> dict[Path, Scenes]:
    paths = [source]
    if source.is_dir():
        paths = sorted(path for path in source.glob("[!.]*") if path.suffix.lower() in (".yaml", ".yml"))
    if not paths:
        raise InputError(f"{source} holds no scene script. Give a .yaml file, or a folder of them.")
    scripts, problems = {}, []
    for path in paths:
        if (first := next(each for each in paths if each.stem.lower() == path.stem.lower())) != path:
            problems.append(f"{path} and {first} would name the same scene. Rename one.")
        try:
            scripts[path], found = _read_script(read_yaml(path))
        except InputError as error:
            found = [str(error)]
        problems += found
    if problems:
        raise InputError(problems[0] if len(problems) == 1 else listing("Nothing was staged:", problems))
    return scripts


def _read_script(document: YamlDocument) -> tuple[Scenes, list[str]]:
    if faults := list(_outline_problems(document.data)) or list(_twin_problems(document.data)):
        return {}, [f"{document.place(where)}: {message}" for where, message in faults]
    scenes, problems = {}, []
    for variant in _variants(document.data) or [None]:
        lines = {
            number: _in_variant(line, variant)
            for number, line in enumerate(document.data["lines"])
            if line.get("only", variant) == variant
        }
        try:
            scenes[variant] = Scene.model_validate(document.data | {"lines": lines})
            found = list(broken_rules(scenes[variant]))
        except ValidationError as error:
            found = [_explained(detail) for detail in error.errors()]
        problems += [f"{_place(document, where, variant)}: {message}" for where, message in found]
    return scenes, list(dict.fromkeys(problems))


def _variants(data: Any) -> list[Any]:
    """The first line with twins names them all."""
    return next((list(line["twins"]) for line in data["lines"] if "twins" in line), [])


def _outline_problems(data: Any) -> Iterator[ScriptProblem]:
    """What would keep the script from being split into its variants."""
    if not isinstance(data, dict):
        yield (), "not a scene script, which has a 'cast' and a list of 'lines'."
    elif not isinstance(data.get("lines"), list):
        for key in (key for key in data if key not in Scene.model_fields):
            yield (key,), f"unknown key {key!r}. {suggestion(key, Scene.model_fields)}"
        yield ("lines",), "a script needs a list of 'lines', each of which starts with '- speaker:'."
    else:
        for number, line in enumerate(data["lines"]):
            if not isinstance(line, dict):
                yield ("lines", number), "a line needs the keys 'speaker' and 'say'."
            elif not isinstance(twins := line.get("twins", {}), dict) or not all(
                isinstance(changes or {}, dict) for changes in twins.values()
            ):
                yield ("lines", number, "twins"), "give each twin's name and keys, as in 'far: {shot: wide}'."


def _twin_problems(data: Any) -> Iterator[ScriptProblem]:
    variants = _variants(data)
    for number, line in enumerate(data["lines"]):
        if "twins" in line and "factor" not in data:
            yield ("lines", number, "twins"), "twins need a 'factor' at the top, which names what they vary."
        # A misspelt name would otherwise become one more variant.
        named: list[tuple[Location, Any]] = [(("twins", name), name) for name in line.get("twins", {})]
        named += [(("only",), line["only"])] if "only" in line else []
        for keys, name in named:
            if name not in variants:
                hint = suggestion(str(name), variants) if variants else "No line has twins."
                yield ("lines", number, *keys), f"unknown twin {name!r}. {hint}"


def _in_variant(line: dict[str, Any], variant: str | None) -> Any:
    shared = {key: value for key, value in line.items() if key not in ("twins", "only")}
    return _merged(shared, line.get("twins", {}).get(variant) or {})


def _merged(base: Any, changes: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(changes, dict)):
        return changes
    return base | {key: _merged(base.get(key), value) for key, value in changes.items()}


def _place(document: YamlDocument, where: Location, variant: str | None) -> str:
    """A value that a twin changes is on the twin's line."""
    in_twin = (*where[:2], "twins", variant or "", *where[2:])
    only_in_twin = in_twin[:5] in document.lines and where[:3] not in document.lines
    return document.place(in_twin if only_in_twin or (where[2:] and in_twin in document.lines) else where)


def _explained(detail: ErrorDetails) -> ScriptProblem:
    where, kind = detail["loc"], detail["type"]
    key = next(part for part in reversed(where) if isinstance(part, str))
    if kind == "extra_forbidden":
        record = next((RECORDS[part] for part in reversed(where[:-1]) if part in RECORDS), Scene)
        hint = suggestion(key, [*record.model_fields, *(("twins", "only") if record is ScriptLine else ())])
        if detail["input"] == "":
            hint += " Inside braces, text with a comma needs quotes."
        return where, f"unknown key {key!r}. {hint}"
    if kind == "missing":
        return where, f"{key!r} is missing. Add it."
    if kind == "value_error":
        return where, detail["msg"].removeprefix("Value error, ")
    if kind in _SHAPES:
        return where, f"{key!r} takes {_SHAPES[kind]}, not {detail['input']!r:.60}."
    # The rest read like "Input should be a valid number", with a type's name in front.
    return where, f"{key!r} {detail['msg'].partition(' ')[2].replace(' after validation', '')}."


def broken_rules(scene: Scene) -> Iterator[ScriptProblem]:
    yield from _shared_traits(scene)
    yield from list(_misnamed(scene)) or _unanswerable(scene)


def _shared_traits(scene: Scene) -> Iterator[ScriptProblem]:
    owners: dict[str, str] = {}
    for name, character in scene.cast.items():
        colour = character.wears.split()[0]
        for key, trait in (("voice", f"the voice {character.voice}"), ("wears", f"the colour {colour}")):
            if (owner := owners.setdefault(trait, name)) != name:
                yield ("cast", name, key), f"{owner} already has {trait}. Choose another, to tell them apart."


def _misnamed(scene: Scene) -> Iterator[ScriptProblem]:
    for number, line in scene.lines.items():
        names: dict[Location, str | None] = {
            ("speaker",): line.speaker,
            ("to",): None if line.to == EVERYONE else line.to,
            ("over", "speaker"): line.over.speaker if line.over else None,
            ("when", "target"): line.when.target if line.when else None,
        }
        for keys, name in names.items():
            where = ("lines", number, *keys)
            if name is not None and name not in scene.cast:
                yield where, f"unknown speaker {name!r}. {suggestion(name, scene.cast)}"
            elif name == line.speaker and keys != ("speaker",):
                yield where, f"{name} is the one who says this line. Name someone else."


def _unanswerable(scene: Scene) -> Iterator[ScriptProblem]:
    seen: set[str] = set()
    seen_speaking: set[str] = set()
    for number, line in scene.lines.items():
        shown = frozenset.union(*scene.shown(number))
        seen |= shown
        seen_speaking |= shown & {line.speaker}
        if line.who and line.speaker not in seen_speaking:
            message = f"{line.speaker} has not been seen speaking, so no viewer could place the voice."
            yield ("lines", number, "who"), f"{message} Give them an earlier line on screen."
        if line.who and all(other.say == line.say for other in scene.lines.values()):
            yield ("lines", number, "who"), "a who question takes its wrong words from another line. Add one."
        if line.when and line.when.target not in seen:
            message = f"{line.when.target} has not been on screen yet."
            yield ("lines", number, "when", "target"), f"{message} Show them in this line or an earlier one."
        if line.when and line.silence_after_s < SHORTEST_ASKED_PAUSE_S:
            message = f"a when question needs a pause_s of at least {SHORTEST_ASKED_PAUSE_S}."
            yield ("lines", number, "pause_s"), message
