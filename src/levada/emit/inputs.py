"""What a script reads, in the few forms that DuckDB and Spark both read exactly."""

import re
from collections.abc import Iterable
from pathlib import Path

from levada.emit.job import Job, refusal
from levada.errors import LevadaError, Span
from levada.formats.lines import Lines, is_compressed, open_file
from levada.formats.parquet import Parquet
from levada.formats.text_lines import OFFSET, TextLines
from levada.plan.format import Format, Special
from levada.plan.job import Search
from levada.plan.relations import Scan
from levada.plan.types import BYTES, DataType, Map, contains

_SAMPLE = 2**20
_NOT_ALIKE = re.compile(r"\\|\(\?[^:]|&&|[*+?}]\+|\[[^\]]*\[")
LARGE_INPUT = 2**24  # bytes, from which converted code reads no file whole


def format_name(format: Format) -> str:
    """`JsonLines` as `json lines`."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", type(format).__name__.lstrip("_")).lower()


def require_readable(scan: Scan, job: Job, codecs: tuple[str, ...]) -> None:
    """Refuse a scan that is not of lines or of Parquet. `codecs` are the target's suffixes."""
    parts = [part for _, part in scan.items]
    if isinstance(cause := getattr(scan.format, "cause", None), LevadaError):
        raise cause  # its columns are in data that is not here
    if not scan.format.reads_files:
        raise refusal("an input that is a table", scan.span)
    if type(scan.format) is Parquet:
        require_plain_parquet((column.type for column in scan.columns), scan.span)
    elif type(scan.format) not in (Lines, TextLines):
        raise refusal(f"an input in the format `{format_name(scan.format)}`", scan.span)
    elif OFFSET in parts:
        raise refusal("the offset of a line in its file", scan.span)
    elif not all(is_utf8(sample) for sample in samples(scan, job, codecs)):
        raise refusal("an input that is not UTF-8", scan.span)
    if Special.FILE_PATH in parts:
        raise refusal("the path of an input's file", scan.span, "each system spells it its own way")


def require_plain_parquet(types: Iterable[DataType], span: Span | None) -> None:
    for type in types:
        if contains(type, lambda part: part == BYTES or isinstance(part, Map)):
            raise refusal(f"a Parquet column of type {type}", span)


def samples(scan: Scan, job: Job, codecs: tuple[str, ...]) -> Iterable[bytes]:
    """The first whole lines of each file that is on this machine."""
    files = job.files_here(scan)
    for path in (*scan.paths, *files):
        if is_compressed(path) and not path.endswith(codecs):
            raise refusal(f"an input that is compressed as {Path(path).suffix}", scan.span)
    for path in filter(lambda each: Path(each).is_file(), files):
        with open_file(path) as file:
            start = file.read(_SAMPLE)
        yield start if len(start) < _SAMPLE else start[: start.rfind(b"\n") + 1]


def parquet_columns(scan: Scan, job: Job) -> list[str]:
    """All that a data flow's input has today, as later ones would drift; none for other flows."""
    if job.path.suffix.lower() != ".json":
        return []
    import pyarrow.parquet as pq

    return sorted({name for file in job.files_here(scan) for name in pq.read_schema(file).names})


def search_arguments(search: Search, span: Span | None) -> list[str]:
    """What follows the folder in a script's `files_in`, as Python and RE2 read it alike."""
    regexes = [
        each.replace("(?!/)[^", "[^/").replace("(?!/)[", "[")
        for each in (search.wanted, search.unwanted)
    ]
    for regex in regexes:
        if _NOT_ALIKE.search(re.sub(r"\\[dw\W_]", "x", regex)):
            raise refusal(f"the pattern of files `{regex}`", span, "write it as a plain glob")
    return [search.shown, *regexes, search.ignored]


def is_utf8(data: bytes) -> bool:
    return data.decode(errors="ignore").encode() == data


def delimiter_of(scan: Scan) -> str | None:
    """None if no line is split."""
    assert isinstance(scan.format, Lines)
    if not any(isinstance(part, int) or part is Special.FIELDS for _, part in scan.items):
        return None
    if not scan.format.delimiter.isascii():
        raise refusal("a delimiter that is not ASCII", scan.span)
    return scan.format.delimiter.decode()
