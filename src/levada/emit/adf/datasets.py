"""A flow's files as the sources, sinks and datasets of a factory, all in one container."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple, cast

from levada.emit.adf.checks import BLANK_LINE, NO_BLANK_LINE, Checks
from levada.emit.adf.expressions import type_text
from levada.emit.adf.records import Declared
from levada.emit.adf.transformations import Field, Flow, Stream
from levada.emit.destinations import destination
from levada.emit.helpers import joined_fields, plain
from levada.emit.inputs import delimiter_of, require_readable
from levada.emit.job import Job, Output, refusal
from levada.emit.names import Names, word
from levada.emit.steps import Step
from levada.formats.lines import LONGEST_LINE, read_blocks
from levada.formats.parquet import Parquet
from levada.formats.text_lines import TextLines
from levada.frontends.adf.data.listing import wildcard_files
from levada.frontends.adf.script.printing import name_text, string_text
from levada.plan.build import call, transform_indexed
from levada.plan.expressions import Call, Column, Expr
from levada.plan.format import Part, Special
from levada.plan.job import Console, Folder, TableTarget
from levada.plan.relations import Item, Scan
from levada.plan.types import TEXT
from levada.runner.file_tree import FileTree
from levada.runner.inputs import scans_of
from levada.runner.paths import alternatives, fixed_part, is_local, split_url

CONTAINER = "lake"
PRINTED = "output"  # the folder for what a flow prints
_CODECS = {".gz": "gzip", ".bz2": "bzip2"}
_STRICT = ["allowSchemaDrift: false", "validateSchema: false"]
_AS_A_SINK_PRINTS = ("integer_text", "java.float_text")


class Dataset(NamedTuple):
    type: str
    folder: str
    file: str | None
    options: dict[str, Any]
    columns: Sequence[str] = ()


class Lake:
    """`root` is the folder here that the container stands for; None if the files are elsewhere."""

    def __init__(self, job: Job, flow: Flow) -> None:
        self._job = job
        self._flow = flow
        self._printed = Names()
        self.sources: dict[str, Dataset] = {}
        self.sinks: dict[str, Dataset] = {}
        self._wildcards: dict[str, list[str]] = {}
        self.new_folders: list[str] = []  # the sinks whose folders must not be there yet
        self.checks = Checks()
        self.checked: dict[str, Dataset] = {}
        sinks = [each.sink for each in job.outputs]
        paths = [path for sink in sinks for scan in scans_of(sink.rows) for path in scan.paths]
        scans = (scan for sink in sinks for scan in scans_of(sink.rows))
        paths += (search.folder for scan in scans for search in job.searches_of(scan))
        paths += (sink.target.path for sink in sinks if isinstance(sink.target, Folder))
        if len({split_url(path)[0] for path in paths}) > 1:
            hint = "bring them together with --map"
            raise refusal("a flow with files in several stores to ADF", sinks[0].span, hint)
        self.root = _common_folder(paths) if all(map(is_local, paths)) else None

    def _inside(self, path: str) -> PurePosixPath:
        if self.root is None:
            return PurePosixPath(split_url(path)[1].lstrip("/"))
        return PurePosixPath(os.path.relpath(path, self.root))

    def read(self, scan: Scan, label: str) -> Stream:
        if isinstance(format := scan.format, Declared):
            columns, options = dict.fromkeys(format.columns, "string"), dict(format.options)
            name = self._source(scan, label, format.type, options, columns, format.arguments)
            self._check(name, scan, format.tests, format.header)
            own = {column: Field(name, str(part)) for column, part in scan.items}
            return Stream(name, tuple(Field(name, each) for each in columns), own)
        require_readable(scan, self._job, tuple(_CODECS))
        parts = {part for _, part in scan.items}
        if Special.FILE_NAME in parts:
            raise refusal("the name of an input's file to ADF", scan.span)
        if isinstance(scan.format, Parquet):
            columns = {str(part): type_text(column.type) for column, part in scan.items}
            name = self._source(scan, label, "Parquet", {}, columns)
            own = {column: Field(name, str(part)) for column, part in scan.items}
            return Stream(name, tuple(dict.fromkeys(own.values())), own)
        files = [file for file in self._job.files_here(scan) if Path(file).is_file()]
        if any(Path(file).stat().st_size > LONGEST_LINE for file in files):
            what = (
                f"a file of over {LONGEST_LINE >> 20} MiB to ADF, which would skip its blank lines"
            )
            hint = "split it; or convert beside a sample, and deactivate the pipeline's check"
            raise refusal(what, scan.span, hint)
        blank = re.compile(BLANK_LINE.replace(r"\z", r"\Z").encode())
        if any(blank.search(each) for file in files for each in read_blocks(file, as_written=True)):
            raise refusal("an input with blank lines to ADF, which skips them", scan.span)
        if isinstance(scan.format, TextLines) and scan.format.skips_header:
            skipping = ["skipLines: 1"]
        else:
            skipping = []
        places = [part for part in parts if isinstance(part, int)]
        is_split, delimiter = len(places) == len(parts), delimiter_of(scan) or ""
        count = max(places) + 1 if is_split else 1
        columns = {f"Column_{place + 1}": "string" for place in range(count)}
        options = _text_options(delimiter if is_split else "")
        name = self._source(scan, label, "DelimitedText", options, columns, skipping)
        self._check(name, scan, [NO_BLANK_LINE], rowDelimiter="")
        fields = tuple(Field(name, each) for each in columns)
        if is_split:
            return Stream(
                name, fields, {column: fields[cast(int, part)] for column, part in scan.items}
            )
        line = Column.new("line", TEXT)
        items = [(column, _of_a_line(line, part, delimiter)) for column, part in scan.items]
        names = [word(column.name) for column, _ in items]
        return self._flow.shaped(
            Stream(name, fields, {line: fields[0]}), items, names, f"{label}_fields"
        )

    def _check(
        self,
        source: str,
        scan: Scan,
        tests: Sequence[tuple[str, str]],
        header: str | None = None,
        **marks: str,
    ) -> None:
        dataset, self.checks.flow.description = self.sources[source], self._flow.description
        codec = {key: value for key, value in dataset.options.items() if key == "compressionCodec"}
        args = [*_STRICT, *self._wildcards[source]]
        name = self.checks.add(source, args, ", ".join(scan.paths), tests, header)
        self.checked[name] = dataset._replace(
            type="DelimitedText", options=_text_options("") | codec | marks, columns=["Column_1"]
        )

    def _source(
        self,
        scan: Scan,
        label: str,
        type: str,
        options: dict[str, Any],
        columns: dict[str, str],
        more: Sequence[str] = (),
    ) -> str:
        patterns = [each for path in scan.paths for each in alternatives(path, scan.span)]
        files = self._job.files_here(scan)
        suffixes = (Path(path).suffix for path in files or patterns)
        codecs = {suffix if suffix in _CODECS else "" for suffix in suffixes}
        if len(codecs) > 1:
            raise refusal("an input of which only some files are compressed to ADF", scan.span)
        options = _compressed(options, codecs.pop())
        output = ", ".join(f"{name_text(name)} as {of}" for name, of in columns.items())
        args = [f"output({output})", *_STRICT, "ignoreNoFilesFound: false", *more]
        first, is_file, paths = self._inside(patterns[0]), _is_file(patterns[0]), []
        if len(patterns) == 1 and fixed_part(patterns[0]) == patterns[0] and is_file:
            dataset = Dataset(type, _folder(first.parent), first.name, options, list(columns))
        else:
            if any("\\" in each for each in patterns):
                raise refusal("a path with a backslash to ADF", scan.span)
            wildcards = list(map(self._wildcard, patterns))
            if not isinstance(scan.format, Declared):
                self._require_same_files(wildcards, files, scan)
            paths = [f"wildcardPaths:[{','.join(map(string_text, wildcards))}]"]
            dataset = Dataset(type, "", None, options, list(columns))
        name = self._flow.add([], "source", [*args, *paths], label)
        self.sources[name], self._wildcards[name] = dataset, paths
        return name

    def _wildcard(self, pattern: str) -> str:
        """Hadoop reads all that is below a match, and a data flow only what `**` reaches."""
        inside = self._inside(pattern)
        if inside.name == "*":
            return str(inside.with_name("**"))
        return str(inside if _is_file(pattern) else inside / "**")

    def _require_same_files(self, wildcards: list[str], files: list[str], scan: Scan) -> None:
        if self.root is None:
            return
        root = Path(self.root).absolute()
        found = Counter({file for each in wildcards for file in wildcard_files(root, each)})
        wanted = Counter(map(Path, files))
        for file in (*(wanted - found), *(found - wanted)):
            how = "not skip" if file not in wanted else "read once" if file in found else "skip"
            raise refusal(
                f"this input to ADF, which would {how} {self._inside(str(file))}", scan.span
            )

    def write(self, output: Output, root: Step, labels: Sequence[str], stream: Stream) -> None:
        sink, items = output.sink, list(root.items)
        args = [*_STRICT, *(["truncate: true"] * output.replaces)]
        label = word(PurePosixPath(sink.name).name)
        if isinstance(sink.target, Console):
            file = self._printed.fresh(label)
            csv = {"escapeChar": '"', "firstRowAsHeader": True, "quoteChar": '"'}
            dataset = Dataset(
                "DelimitedText", f"{PRINTED}/{file}", None, {"columnDelimiter": ",", **csv}
            )
            args.append(f"partitionFileNames:['{file}.csv']")
        elif isinstance(sink.target, Folder):
            dataset, items, labels = self._stored(output, items, labels)
        elif isinstance(sink.target, TableTarget) and sink.target.settle:
            # Running a Pinot job again replaces its segments.
            dataset = Dataset("Parquet", f"{PRINTED}/{label}", None, {"compressionCodec": "snappy"})
            args.append("truncate: true")
        else:
            raise refusal("an output to a table to ADF", sink.span)
        if root.order or isinstance(sink.target, Console):
            args.append("partitionBy('hash', 1)")
        scope = stream.scope
        given = [scope.get(value) for value in (plain(each) for _, each in items)]  # type: ignore[call-overload]
        if (
            given != [name_text(each) for each in labels]
            or len(given) != len(stream.fields)
            or list(labels) != [each.name for each in stream.fields]
        ):
            stream = self._flow.shaped(stream, items, labels, f"{label}_columns")
        name = self._flow.add([stream], "sink", args, f"write_{label}")
        self.sinks[name] = dataset
        if isinstance(sink.target, Folder) and not output.replaces:
            self.new_folders.append(name)

    def _stored(
        self, output: Output, items: list[Item], labels: Sequence[str]
    ) -> tuple[Dataset, list[Item], Sequence[str]]:
        place, span = destination(output, tuple(_CODECS)), output.sink.span
        folder = _folder(self._inside(place.folder))
        if place.extras:
            raise refusal(f"the file {place.extras[0][0]} beside an output to ADF", span)
        if place.is_parquet:
            return Dataset("Parquet", folder, None, {"compressionCodec": "snappy"}), items, labels
        delimiter, fields = joined_fields(plain(items[0][1])) or ("", [items[0][1]])
        options = _text_options(delimiter, place.compression)
        values = [_before_printing(each) for each in fields]
        given = output.sink.fields.names
        labels = list(
            map(Names().fresh, given if len(given) == len(values) else ["line"] * len(values))
        )
        if place.header is not None:
            labels = place.header.split(delimiter) if delimiter else [place.header]
            options["firstRowAsHeader"] = True
            if len({each.lower() for each in labels}) != len(values):
                raise refusal("a header that does not name each column to ADF", span)
        items = [(Column.new("field", value.type), value) for value in values]
        return Dataset("DelimitedText", folder, None, options), items, labels


def _text_options(delimiter: str, compression: str = "") -> dict[str, Any]:
    """No quotes, no escapes and no header."""
    marks = {"columnDelimiter": delimiter, "escapeChar": "", "quoteChar": ""}
    return _compressed({**marks, "firstRowAsHeader": False}, compression)


def _compressed(options: dict[str, Any], suffix: str) -> dict[str, Any]:
    return {**options, "compressionCodec": _CODECS[suffix]} if suffix in _CODECS else options


def _of_a_line(line: Column, part: Part, delimiter: str) -> Expr:
    if part is Special.LINE:
        return line
    pieces = call("split", line, delimiter)
    if isinstance(part, int):
        return call("null_if", call("element", pieces, part), "")
    return transform_indexed(pieces, lambda piece, _: call("null_if", piece, ""))


def _before_printing(field: Expr) -> Expr:
    value = plain(field)
    return (
        value.args[0] if isinstance(value, Call) and value.function in _AS_A_SINK_PRINTS else value
    )


def _is_file(pattern: str) -> bool:
    """Of a path that is not here, one with an extension is taken for a file's."""
    path = Path(pattern)
    if is_local(pattern) and (matches := FileTree({}).matches(pattern, None)):
        return any(map(Path.is_file, matches))
    return bool(path.suffix) or path.name.endswith("*")


def _folder(path: PurePosixPath) -> str:
    return "" if str(path) == "." else str(path)


def _common_folder(paths: Sequence[str]) -> str:
    """The working folder if it has all the paths, or else the deepest folder that has."""
    places = [Path(os.path.abspath(fixed_part(path))) for path in paths]  # noqa: PTH100
    if all(place.is_relative_to(Path.cwd()) for place in places):
        return "."
    return os.path.commonpath([place.parent for place in places])
