"""Pinot's JSON and CSV inputs as ADF's own datasets, every field declared as text."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from levada.emit.job import Job, refusal
from levada.emit.portable import with_portable_scans
from levada.formats.commons_csv import CommonsCsv
from levada.formats.json_records import JsonFields, is_gzip, json_objects, open_text
from levada.frontends.adf.script.printing import string_text
from levada.plan.build import call, fail_if, null
from levada.plan.expressions import Call, Column, Expr, Fault, PythonFunction, rewriter
from levada.plan.format import Format, Special
from levada.plan.relations import (
    Check,
    Plan,
    Project,
    Relation,
    Rule,
    Scan,
    map_expressions,
    rebuild,
)
from levada.plan.types import TEXT

_SAMPLE = 10_000
_UNUSUAL = "a record has a value that Pinot rejects, or converts by a rule that ADF lacks"


class Declared(Format):
    """A dataset's type and options, its source's further arguments, and its columns' names.

    On each run, every line must pass the `tests`, each a condition on `Column_1` and its fault;
    and every file must have the `header`.
    """

    type: str
    options: tuple[tuple[str, Any], ...]
    arguments: tuple[str, ...]
    columns: tuple[str, ...]
    tests: tuple[tuple[str, str], ...] = ()
    header: str | None = None


def with_declared_scans(plan: Plan, job: Job) -> Plan:
    quoted: dict[Column, bool] = {}  # of each JSON field, whether it holds strings

    def declare(node: Relation, inputs: Sequence[Relation]) -> Relation:
        if not (isinstance(node, Scan) and type(node.format) in (JsonFields, CommonsCsv)):
            return node.rebuilt(inputs)
        files = job.files_here(node)
        if not files or not all(Path(file).is_file() and not is_gzip(file) for file in files):
            raise refusal("records that are compressed, or not here, to ADF", node.span)
        if any(
            not isinstance(part, str) and part is not Special.FILE_PATH for _, part in node.items
        ):
            raise refusal("`continueOnError` to ADF", node.span)
        node = replace(node, paths=_wildcards(node, job))
        if isinstance(node.format, CommonsCsv):
            return _csv(node, node.format, files)
        kinds = _json_kinds(node, files)
        quoted.update((column, kinds.get(str(part), False)) for column, part in node.items)
        names = tuple(part for _, part in node.items if isinstance(part, str))
        form = ("documentForm: 'documentPerLine'",)
        tests = tuple(_json_tests({name: kinds.get(name, False) for name in names}))
        return replace(node, format=Declared("Json", (), form, names, tests))

    def from_text(expr: Expr) -> Expr:
        match expr:
            case Call("json_string", (Column() as field,)) if field in quoted:
                return field if quoted[field] else null(TEXT)
            case Call("json_integer", (Column() as field,)) if field in quoted:
                return null(expr.type) if quoted[field] else call("parse_int64", field)
        return expr

    plan = map_expressions(rebuild(_stopping_at_doubts(plan), declare), rewriter(from_text))
    return with_portable_scans(plan, job)


def _wildcards(scan: Scan, job: Job) -> tuple[str, ...]:
    if not (searches := job.searches_of(scan)):
        return scan.paths
    ((folder, _, wanted, _, unwanted, _),) = searches
    name = re.fullmatch(r"\.\*(/?)((?:\[\^/\]\*|\\[. -]|\w)*)", wanted)
    if unwanted or not name:
        hint = "pick them with one pattern such as glob:**/*.json"
        raise refusal("this choice of an input's files to ADF", scan.span, hint)
    glob = "*" * (not name[1]) + name[2].replace("[^/]*", "*").replace("\\", "")
    return (f"{Path(folder)}/**/{glob}",)


def _json_tests(is_text: Mapping[str, bool]) -> Iterator[tuple[str, str]]:
    """What `_json_kinds` found of today's records, for those of each run."""

    def lacks(regex: str, line: str = "Column_1") -> str:
        return f"!regexMatch({line}, {string_text(regex)})"

    yield lacks(r"^\s*[^\s{]|[^\s}]\s*$"), "has a line that is not one object"
    yield lacks(r'\\u00[2-7][0-9A-Fa-f][^"]*"\s*:'), "has a field's name with an escape"
    for name, holds_text in is_text.items():
        key = re.escape(f'"{name}"') + r"\s*:\s*"
        other, kind = (r'[^"n\s]', "a string") if holds_text else (r'["\[{]', "a number or null")
        yield (
            lacks(key + other),
            f"has a value of `{name}` that is not {kind}, unlike those at conversion",
        )
        rest = f"replace(Column_1, {string_text(json.dumps(name, ensure_ascii=False))}, '')"
        yield (
            f"{lacks(f'{key}.*{key}')} && {lacks(f'(?i){key}', rest)}",
            f"has `{name}` twice in a line, or in another letter case",
        )


def _stopping_at_doubts(plan: Plan) -> Plan:
    """Levada works out an unusual record in Python. A data flow can only stop at it."""
    records: set[Column] = set()

    def usual(expr: Expr) -> Expr:
        match expr:
            case Call("case", (_, Call("field", (record, _)), guess)) if record in records:
                return guess
        return expr

    def visit(node: Relation, inputs: Sequence[Relation]) -> Relation:
        values = list(map(rewriter(usual), node.expressions))
        for place, value in enumerate(values):
            match value:
                case Call("case", (doubt, Call(PythonFunction("pinot_record")), *_)):
                    records.add(node.columns[place])
                    values[place] = null(value.type)
                    rule = Rule(Fault(_UNUSUAL, node.span, fatal=True), doubt, null(TEXT))
                    inputs = [Check(inputs[0], (rule,), span=node.span)]
        return node.rebuilt(inputs, values)

    return rebuild(plan, visit)


def _json_kinds(scan: Scan, files: Sequence[str]) -> Mapping[str, bool]:
    """Read as text, `"1"` and `1` look alike, so a field's kind is fixed by its first values."""
    names = {part for _, part in scan.items}
    folded = {str(name).lower() for name in names}
    kinds: dict[str, bool] = {}
    for file in files:
        records = list(islice(json_objects(file), _SAMPLE))
        with open_text(file) as text:
            lines = list(islice(filter(str.strip, text), len(records)))
        if len(lines) != len(records) or not all(_is_an_object(line) for line in lines):
            raise refusal("JSON with other than one object a line to ADF", scan.span)
        for name, value in (item for _, record in records for item in (record or {}).items()):
            if name not in names and name.lower() in folded:
                raise refusal(f"the field `{name}` to ADF, which ignores letter case", scan.span)
            if name in names and value is not None:
                is_text = isinstance(value, str)
                if isinstance(value, list | dict) or kinds.setdefault(name, is_text) != is_text:
                    what = f"the field `{name}`, which is nested or changes its type, to ADF"
                    raise refusal(what, scan.span)
    return kinds


def _is_an_object(line: str) -> bool:
    return line.startswith("{") and line.rstrip().endswith("}")


def _csv(scan: Scan, format: CommonsCsv, files: Sequence[str]) -> Relation:
    if format != CommonsCsv(format.delimiter):
        raise refusal("a CSV reader's options, other than its delimiter, to ADF", scan.span)
    header, *others = (tuple(map(str, format.fields_in(file))) for file in files)
    if any(other != header for other in others) or len({*map(str.lower, header)}) < len(header):
        raise refusal("files whose headers differ, or repeat a name, to ADF", scan.span)
    marks = {"columnDelimiter": format.delimiter, "escapeChar": '"', "quoteChar": '"'}
    options = (*marks.items(), ("firstRowAsHeader", True))
    cells = {column: Column.new(column.name, TEXT) for column, part in scan.items if part in header}
    items = tuple((cells[column], part) for column, part in scan.items if column in cells)
    with open_text(files[0]) as text:
        first = text.readline().rstrip("\r\n").removeprefix("\ufeff")
    declared = Declared("DelimitedText", options, ("multiLineRow: true",), header, header=first)

    def value(cell: Column) -> Expr:
        # Pinot trims a cell unless it is quoted, and ADF does not tell which it was.
        message = f"a value of `{cell.name}` has spaces around it, which Pinot may trim"
        return fail_if(call("regexp_search", cell, r"^\s|\s\z"), cell, message, scan.span)

    values = ((c, value(cells[c]) if c in cells else null(c.type)) for c, _ in scan.items)
    return Project(replace(scan, format=declared, items=items), tuple(values), span=scan.span)
