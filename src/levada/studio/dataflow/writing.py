"""An edited model, laid over the file that it came from. What is unchanged keeps its bytes."""

import json
import re
from collections.abc import Iterator
from copy import deepcopy
from itertools import pairwise

from levada.errors import ParseError, SourceFile, Span
from levada.frontends.adf.script import parse_expression, parse_type
from levada.frontends.adf.script import syntax as s
from levada.frontends.adf.script.lexer import lexemes, unbraced
from levada.frontends.adf.script.printing import (
    name_text,
    parameters_text,
    statement_text,
    string_text,
)
from levada.studio.dataflow.reading import SECTIONS, UNPARSED, FlowFile
from levada.studio.json_text import rewritten
from levada.studio.problems import Json

_NOWHERE = Span(SourceFile("", ""), 0, 0)
_SECTION_OF = {"source": "sources", "sink": "sinks"}
# The functions that take a step's name as text, and the place of that argument.
_STREAM_PLACES = {
    **dict.fromkeys(("columns", "columnnames", "origincolumns"), 0),
    **dict.fromkeys(("byname", "bynames", "byorigin", "byorigins", "bypath"), 1),
    **dict.fromkeys(("hascolumn", "haspath"), 1),
}


def written(file: FlowFile, model: Json) -> str:
    if model == file.model:
        return file.source.text
    value = _with_script(file, _script(file, model))
    _bind(value["properties"]["typeProperties"], file.model["steps"], model["steps"])
    return rewritten(file.source, value)


def renamed(file: FlowFile, old: str, new: str) -> str:
    """With a step's name changed wherever the script means that step."""
    script = file.script
    changes = {
        (start, start + next(lexemes(script[start:])).end): name_text(new)
        for start in _mentions(file, old.lower())
    }
    for text in _quoted_streams(file):
        step, at, output = text.value.partition("@")
        if step.lower() == old.lower():
            changes[text.span.start, text.span.end] = string_text(new + at + output)
    for (start, end), name in sorted(changes.items(), reverse=True):
        script = script[:start] + name + script[end:]
    value = _with_script(file, script)
    for section in SECTIONS:
        for binding in value["properties"]["typeProperties"].get(section) or ():
            if str(binding.get("name")).lower() == old.lower():
                binding["name"] = new
    return rewritten(file.source, value)


def _mentions(file: FlowFile, name: str) -> set[int]:
    starts = {
        each.start
        for before, each in pairwise(file.lexemes)
        if before.text == "~>" and unbraced(each.text).lower() == name
    }
    for statement in file.tree.statements:
        streams = [(each.name, each.span) for each in statement.inputs]
        for part in (part for each in statement.arguments for part in s.walk(each)):
            if isinstance(part, s.Name | s.Call):
                stream = part.stream if isinstance(part, s.Name) else part.cache
                streams.append((stream or "", part.span))
        starts |= {span.start for text, span in streams if text.partition("@")[0].lower() == name}
    return starts


def _quoted_streams(file: FlowFile) -> Iterator[s.Text]:
    """As in `byName('id', 'Walks')` and `match(origin == 'Walks')`."""
    arguments = (each for statement in file.tree.statements for each in statement.arguments)
    for part in (part for each in arguments for part in s.walk(each)):
        if isinstance(part, s.Call) and part.name.lower() in _STREAM_PLACES:
            place = _STREAM_PLACES[part.name.lower()]
            yield from (e for e in part.arguments[place : place + 1] if isinstance(e, s.Text))
        elif isinstance(part, s.Call) and part.name == "match":
            for test in (inner for each in part.arguments for inner in s.walk(each)):
                match test:
                    case s.Binary(
                        _, s.Name("stream" | "origin", None), s.Text() as text
                    ) | s.Binary(_, s.Text() as text, s.Name("stream" | "origin", None)):
                        yield text


def _with_script(file: FlowFile, script: str) -> Json:
    value: Json = deepcopy(file.entry.value)
    properties = value.setdefault("properties", {}).setdefault("typeProperties", {})
    if properties.get("scriptLines") is None and "script" in properties:
        properties["script"] = script
    else:
        properties["scriptLines"] = script.split("\n") if script else []
    return value


def _bind(properties: Json, before: list[Json], after: list[Json]) -> None:
    old, new = ({step["name"].lower(): step for step in steps} for steps in (before, after))
    waiting = {
        name: step
        for name, step in new.items()
        if step["binding"] != old.get(name, {}).get("binding")
    }
    for section in SECTIONS:
        entries = []
        for entry in properties.get(section) or ():
            name = str(entry.get("name")).lower()
            is_same_step = name in old and name in new and old[name]["verb"] == new[name]["verb"]
            if is_same_step or name not in old:
                step = waiting.pop(name, None)
                entries.append({**step["binding"], "name": step["name"]} if step else entry)
        if section in properties:
            properties[section] = entries
    for step in waiting.values():
        section = properties.setdefault(_SECTION_OF.get(step["verb"], "transformations"), [])
        # ADF writes a step's name after its dataset.
        binding = {key: item for key, item in step["binding"].items() if key != "name"}
        section.append({**binding, "name": step["name"]})


def _script(file: FlowFile, model: Json) -> str:
    script, (head, *extents) = file.script, file.tree.extents
    ends = [end for _, end in file.tree.extents]
    old: dict[str, tuple[Json, s.Statement | None, str, str]] = {
        step["name"]: (step, statement, script[after:start], script[start:end])
        for step, statement, (start, end), after in zip(
            file.model["steps"], file.tree.statements, extents, ends, strict=False
        )
    }
    gaps = {name: gap for name, (_, _, gap, _) in old.items()}
    left = _left_behind(gaps, {step["name"] for step in model["steps"]})
    indent = "\t" if script.count(",\n\t") > script.count(",\n ") else " " * 5  # by ADF's version
    text = script[: head[1]]
    if model["parameters"] != file.model["parameters"]:
        printed = parameters_text(list(map(_parameter, model["parameters"])))
        text = script[: head[0]] + _commented(
            printed, script[slice(*head)], file.model["parameters"]
        )
    for step in model["steps"]:
        was, tree, gap, statement = old.get(step["name"], ({}, None, "\n", ""))
        if any(step[key] != was.get(key) for key in ("verb", "inputs", "outputs", "args")):
            printed = statement_text(_statement(step, _as_written(file, was, tree)), indent)
            statement = _commented(printed, statement, was.get("args", []))
        gap = left.pop(step["name"], "") + gap
        text += (gap or "\n" if text else gap.lstrip()) + statement
    return text + "".join(left.values()) + script[ends[-1] :]


def _left_behind(gaps: dict[str, str], kept: set[str]) -> dict[str, str]:
    """The comments above steps that are gone, by the next step that is not."""
    left, waiting = {}, ""
    for name, gap in gaps.items():
        if name in kept:
            left[name], waiting = waiting, ""
        else:
            waiting += gap.rstrip()
    return left | {"": waiting}


def _commented(printed: str, old: str, fields: list[Json]) -> str:
    """With the old text's comments above it, but for those that it has or that a field showed."""
    shown = json.dumps(fields)
    edges = [0, *(at for each in lexemes(old) for at in (each.start, each.end)), len(old)]
    gaps = (old[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
    comments = (each for gap in gaps for each in re.findall(r"(?s)/\*.*?\*/", gap))
    lost = [c for c in comments if c not in printed and json.dumps(c)[1:-1] not in shown]
    return "\n".join([*lost, printed])


def _as_written(file: FlowFile, step: Json, tree: s.Statement | None) -> dict[str, s.Expression]:
    """A step's options and clauses, whose spacing differs from one version of ADF to the next."""
    pairs = zip(step["args"], tree.arguments, strict=True) if tree else ()
    return {
        _key(argument): _verbatim(file.script[slice(*file.extent(each))])
        for argument, each in pairs
        if argument["kind"] != "assign"
    }


def _key(argument: Json) -> str:
    return json.dumps(argument, sort_keys=True)


def _statement(step: Json, known: dict[str, s.Expression]) -> s.Statement:
    inputs = tuple(s.StreamName(name, _NOWHERE) for name in step["inputs"])
    arguments = tuple(known.get(_key(each)) or _argument(each) for each in step["args"])
    outputs = None if step["outputs"] is None else tuple(step["outputs"])
    return s.Statement(inputs, step["verb"], arguments, step["name"], outputs, _NOWHERE)


def _parameter(parameter: Json) -> s.Parameter:
    default = _expression(parameter) if parameter["text"].strip() else None
    type = parse_type(SourceFile("", parameter["type"]))
    return s.Parameter(parameter["name"], type, default, _NOWHERE)


def _argument(argument: Json) -> s.Expression:
    name = argument["name"]
    match argument["kind"]:
        case "clause":
            return s.Call(name, tuple(map(_argument, argument["items"])), None, _NOWHERE)
        case "typed":
            type = parse_type(SourceFile("", argument["text"]))
            return s.Typed(name, type, tuple(argument.get("formats", ())), _NOWHERE)
        case "assign":
            return s.Assign(s.Name(name, None, _NOWHERE), _expression(argument), _NOWHERE)
        case "naming":
            return s.Assign(_expression({"text": name}), _expression(argument), _NOWHERE)
        case "local":
            return s.Local(name, _expression(argument), _NOWHERE)
        case "option":
            return s.Option(name, _expression(argument), _NOWHERE)
    return _expression(argument)


def _expression(leaf: Json) -> s.Expression:
    """As the user wrote it. Whatever that is, it cannot reach outside its own argument."""
    if "text" not in leaf:
        return _literal(leaf["value"])
    try:
        parse_expression(SourceFile("", leaf["text"]))
    except ParseError:
        return s.Call(UNPARSED, (_literal(leaf["text"]),), None, _NOWHERE)
    return _verbatim(leaf["text"].strip())


def _literal(value: str | list[str]) -> s.Expression:
    if isinstance(value, list):
        return s.Array(tuple(map(_literal, value)), _NOWHERE)
    return s.Text(value, False, _NOWHERE)


def _verbatim(text: str) -> s.Expression:
    return s.Number(text, _NOWHERE)  # the one node that is printed as it stands
