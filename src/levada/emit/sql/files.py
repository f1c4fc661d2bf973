"""Reading and writing files in DuckDB."""

import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from posixpath import normpath

from levada.emit.destinations import Destination, destination
from levada.emit.inputs import (
    LARGE_INPUT,
    delimiter_of,
    parquet_columns,
    require_readable,
    search_arguments,
)
from levada.emit.job import Job, Output, refusal
from levada.emit.names import Names
from levada.emit.sql.expressions import SYNTAX, Writer, identifier
from levada.errors import Span
from levada.formats.lines import read_blocks
from levada.formats.parquet import Parquet
from levada.formats.text_lines import TextLines
from levada.plan.expressions import Column
from levada.plan.format import Part, Special
from levada.plan.job import Folder, Search, literal_pattern
from levada.plan.relations import Scan
from levada.plan.types import DATE, TIMESTAMP, DataType, List, Struct
from levada.runner.paths import alternatives, is_local

_CODECS = (".gz",)
_FILE_NAME = "parse_filename(filename)"
_FIRST_NEW: dict[DataType, str] = {DATE: "_day", TIMESTAMP: "_time"}


class Storage:
    """`preludes` are statements that must come before the query that is being written.

    `used` names what the script needs from the library.
    """

    def __init__(self, job: Job, writer: Writer) -> None:
        self._job = job
        self._writer = writer
        self._variables = Names()
        self._folders: set[PurePosixPath] = set()
        self.preludes: list[str] = []
        self.used: set[str] = set()

    def read(self, scan: Scan, label: str) -> tuple[str, dict[Column, str]]:
        """What to select from, and the code for each column."""
        require_readable(scan, self._job, _CODECS)
        files = self._listed(scan, label)
        if isinstance(scan.format, Parquet):
            return self._parquet(scan, files)
        reader = "stream_lines" if self._streams(scan) else "read_lines"
        skips = isinstance(scan.format, TextLines) and scan.format.skips_header
        arguments = f"{files}{', has_header := true' * skips}"
        if reader == "stream_lines":
            self._require_even_ends(scan, files, arguments)
        if isinstance(scan.format, TextLines) and scan.format.header:
            header = self._writer.string(scan.format.header.decode())
            wrong = f"(FROM {reader}({files}) LIMIT 1)\n  WHERE line <> {header}"
            if any(each.has_own_headers for each in self._job.searches_of(scan)):
                wrong = (
                    f"{reader}({files})\n  GROUP BY filename HAVING NOT bool_or(line = {header})"
                )
            self._stop("'the header has changed, and columns are read by their places'", wrong)
        delimiter = self._writer.string(delimiter_of(scan) or "")
        scope = {column: self._of_a_line(part, delimiter) for column, part in scan.items}
        return f"{self._use(reader)}({arguments})", scope

    def _require_even_ends(self, scan: Scan, files: str, arguments: str) -> None:
        """One pass proves most files that are not compressed, and spares them three more."""
        is_proved = "false"
        if not self._is_compressed(scan):
            self.preludes.append(f"SET VARIABLE is_proved = {self._use('adds_up')}({files});")
            is_proved = "getvariable('is_proved')"
        self._use("lines_ending")
        check = f"{self._use('require_even_ends')}({is_proved}, {arguments})"
        self.preludes.append(f"SET VARIABLE checked = (FROM {check});")

    def _parquet(self, scan: Scan, files: str) -> tuple[str, dict[Column, str]]:
        arguments = f"{files}, union_by_name = true, hive_partitioning = false"
        scope = {column: self._stored(column, part) for column, part in scan.items}
        if known := ", ".join(map(self._writer.string, parquet_columns(scan, self._job))):
            self._stop(
                "'the input has a new column, ' || column_name",
                f"(DESCRIBE FROM read_parquet({arguments}))\n  WHERE column_name NOT IN ({known})",
            )
        if old := [test for each, code in scope.items() for test in _old_times(code, each.type)]:
            self._stop(
                "_path || ' has a date in the old calendar of Hive and Spark 2'",
                f"read_parquet({arguments}, filename = '_path')\n"
                f"  JOIN {self._use('old_calendars')}({files}) _old USING (_path)\n"
                f"  WHERE {' OR '.join(old)}",
            )
        return f"read_parquet({arguments})", scope

    def _stop(self, message: str, rows: str) -> None:
        """The script stops before its query, if there are any of these rows."""
        check = f"  SELECT error({message})\n  FROM {rows}"
        self.preludes.append(f"SET VARIABLE checked = (\n{check}\n);")

    def _use(self, name: str) -> str:
        self.used.add(name)
        return name

    def _listed(self, scan: Scan, label: str) -> str:
        string, lists = self._writer.string, []
        if odd := next((file for file in self._job.files_here(scan) if "\\" in file), None):
            hint = "DuckDB's listings leave out a name with a backslash; rename it"
            raise refusal(f"a read of {odd} to SQL", scan.span, hint)
        self.used |= {"below", "as_glob"}
        searches = self._job.searches_of(scan)
        for pattern in () if searches else scan.paths:
            _require_local(pattern, scan.span)
            globs = (string(_glob(path)) for path in alternatives(pattern, scan.span))
            found = [f"{self._use('files_at')}({glob})" for glob in globs]
            lists.append(_each_once(found))
        files = " || ".join(lists)  # null, which no reader takes, if a pattern names nothing
        if searches:
            files = self._found(searches, scan.span)
        variable = self._variables.fresh(f"{label}_files")
        self.preludes.append(f"SET VARIABLE {variable} = {files};")
        return f"getvariable('{variable}')"

    def _found(self, searches: Sequence[Search], span: Span | None) -> str:
        calls = []
        for search in searches:
            folder = _glob(literal_pattern(search.folder))
            arguments = map(self._writer.string, (folder, *search_arguments(search, span)))
            calls.append(f"{self._use('files_in')}({', '.join(arguments)})")
        return _each_once(calls)

    def _stored(self, column: Column, part: Part) -> str:
        if not isinstance(part, str):
            return _FILE_NAME
        return f"CAST({identifier(part)} AS {self._writer.dialect.type_name(column.type)})"

    def _of_a_line(self, part: Part, delimiter: str) -> str:
        if isinstance(part, int):
            return f"{self._use('field')}(line, {delimiter}, {part})"
        if part is Special.FIELDS:
            return f"{self._use('split_fields')}(line, {delimiter})"
        return "line" if part is Special.LINE else _FILE_NAME

    def _streams(self, scan: Scan) -> bool:
        """DuckDB's CSV reader needs little memory, but can misread a file with a stray CR."""
        files = [file for file in self._job.files_here(scan) if Path(file).is_file()]
        is_compressed = self._is_compressed(scan)
        if not is_compressed and sum(Path(file).stat().st_size for file in files) < LARGE_INPUT:
            return False
        is_mixed = any(map(_has_mixed_ends, files))
        if is_mixed and is_compressed:
            raise refusal("a compressed input whose lines end in several ways, or in CR", scan.span)
        return not is_mixed

    def _is_compressed(self, scan: Scan) -> bool:
        return any(path.endswith(_CODECS) for path in (*scan.paths, *self._job.files_here(scan)))

    def write(self, output: Output, query: str) -> list[str]:
        place, string = destination(output, _CODECS), self._writer.string
        codec = "gzip" if place.compression else "none"
        options = f"FORMAT csv, HEADER false, QUOTE '', ESCAPE '', COMPRESSION {codec}"
        if place.file.endswith((".gz", ".zst")) == bool(place.compression):
            options = options.rpartition(",")[0]  # DuckDB goes by the name
        query, statements = self._headed(query, place), []
        if place.existing == "overwrite":  # the old rows go only once the new ones are there
            statements.append(f"CREATE OR REPLACE TEMP TABLE new_output AS\n{query};")
            query = "FROM new_output"
        _require_local(place.folder, output.sink.span)
        statements += self._made(place)
        file = string(f"{place.folder}/{place.file}")
        if place.existing == "append" and not place.is_named:  # each run adds a file
            stem, dot, suffix = place.file.partition(".")
            file = f"({string(f'{place.folder}/{stem}-')} || uuid() || {string(dot + suffix)})"
        options = "FORMAT parquet" if place.is_parquet else options
        statements.append(f"COPY (\n{_indented(query)}\n) TO {file} ({options});")
        marks = [("_SUCCESS", b"")] * isinstance(output.sink.target, Folder)
        for name, content in (*place.extras, *marks):
            text, file = string(content.decode()), string(f"{place.folder}/{name}")
            statements.append(f"COPY (SELECT encode({text})) TO {file} (FORMAT blob);")
        return statements

    def _headed(self, query: str, place: Destination) -> str:
        if place.header is None:
            return query
        header = self._writer.string(place.header)
        if place.heads_no_rows:
            return f"SELECT {header}\nUNION ALL (\n{_indented(query)}\n)"
        rows = f"WITH lines AS MATERIALIZED (\n{_indented(query)}\n)"
        return f"{rows}\nSELECT {header} WHERE EXISTS (FROM lines)\nUNION ALL\nFROM lines"

    def _made(self, place: Destination) -> list[str]:
        """Without an option, DuckDB refuses a folder that holds anything, as Hadoop does."""
        parents = [
            parent
            for parent in reversed(PurePosixPath(place.folder).parents)
            if parent.name not in ("", "..") and parent not in self._folders
            if not (parent.is_absolute() and Path(parent).exists())
        ]
        self._folders.update(parents)
        options = [(str(each), ", APPEND") for each in parents]
        how = "" if place.existing == "error" else f", {place.existing.upper()}"
        options.append((place.folder, how))
        source, string = self._use("empty_folder"), self._writer.string
        return [
            f"COPY {source} TO {string(each)} (PARTITION_BY part{how});" for each, how in options
        ]


def _each_once(lists: Sequence[str]) -> str:
    """The files in any of these lists, or null if there are none."""
    if not lists[1:]:
        return lists[0]
    every = f"SELECT nullif(list_concat({', '.join(lists)}), []) AS files"
    return f"(SELECT list_filter(files, lambda f, i: list_position(files, f) = i) FROM ({every}))"


def _old_times(value: str, type: DataType) -> list[str]:
    """A condition for each date and time inside a value, on the columns of `old_calendars`."""
    match type.storage:
        case List(element):
            tests = " OR ".join(_old_times("_item", element))
            return [f"list_bool_or(list_transform({value}, lambda _item: {tests}))"] * bool(tests)
        case Struct(fields):
            inner = (_old_times(f"({value}).{identifier(each.name)}", each.type) for each in fields)
            return [test for tests in inner for test in tests]
    return [f"{value} < _old.{_FIRST_NEW[type]}"] if type in _FIRST_NEW else []


def _require_local(path: str, span: Span | None) -> None:
    if not is_local(path):
        raise refusal("a path on a cluster to SQL", span, "give it a folder here with --map")


def _glob(pattern: str) -> str:
    """DuckDB's globs have no backslash, and spell a negated set as Unix does.

    They give paths with no `.` or `..` inside, whose depth must be the pattern's.
    """
    return normpath(re.sub(r"\\(.)", r"[\1]", pattern.replace("[^", "[!")))


def _indented(query: str) -> str:
    """A quoted name may hold a line end, which must stay as it is."""
    tokens = re.compile(rf"(?s)({SYNTAX.quoted})|\n")
    return "  " + tokens.sub(lambda found: found[1] or "\n  ", query)


def _has_mixed_ends(path: str) -> bool:
    ends = set()
    for block in read_blocks(path, as_written=True):
        both = block.count(b"\r\n") if b"\r" in block else 0
        counts = both, block.count(b"\r") - both, block.count(b"\n") - both
        ends |= {kind for kind, count in enumerate(counts) if count}
    return len(ends) > 1 or 1 in ends  # a lone CR counts, as the script's check stops at one
