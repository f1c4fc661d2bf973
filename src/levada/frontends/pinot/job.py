"""A job spec: its template, and the files that it names."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from datetime import UTC, datetime, timedelta
from itertools import chain, filterfalse
from pathlib import Path

from levada.errors import (
    ParameterError,
    PathError,
    SourceFile,
    Span,
    UnsupportedError,
    did_you_mean,
)
from levada.frontends.configs import Entry, yaml_config
from levada.frontends.pinot.segments import InputFile
from levada.plan.java.regex import compiled
from levada.plan.job import FlowContext, Search, literal_pattern

_KEYS = (
    "executionFrameworkSpec", "jobType", "inputDirURI", "searchRecursively",
    "includeFileNamePattern", "excludeFileNamePattern", "outputDirURI", "overwriteOutput",
    "segmentCreationJobParallelism", "pinotFSSpecs", "recordReaderSpec", "tableSpec",
    "segmentNameGeneratorSpec", "pinotClusterSpecs", "pushJobSpec", "cleanUpOutputDir",
    "failOnEmptySegment", "authToken", "tlsSpec", "createMetadataTarGz",
)  # fmt: skip
_PUSHES = ("TarPush", "UriPush", "MetadataPush")
_TEMPLATE = re.compile(r"\\([\\$])|\$\{([^}]*)\}|\$([^\W\d]\w*)|(<%)")
# What other tools leave among data files.
_NOT_DATA = re.compile(
    r"_(SUCCESS|temporary|delta_log|levada|(common_|spark_)?metadata|(started|committed)_\d+)"
    r"|\.(DS_Store|git.*|ipynb_checkpoints|pig_schema|pig_header|levada-.*|_.*|.*\.(crc|swp))"
)
_GLOB = {"**": ".*", "*": "[^/]*", "?": "[^/]", "{": "(?:", "}": ")"}


def read_job(source: SourceFile, values: Mapping[str, str], now: int) -> Entry:
    spec = yaml_config(source, _rendered(source, values, now))
    for key in spec.mapping():
        if key not in _KEYS:
            raise spec.at(key).error(f"a job spec has no `{key}`", did_you_mean(str(key), _KEYS))
    only_pushes = [f"Segment{push}" for push in _PUSHES]
    kinds = ("SegmentCreation", *(f"SegmentCreationAnd{push}" for push in _PUSHES), *only_pushes)
    if spec.need("jobType").choice(kinds) in only_pushes:
        message = "this job pushes segment archives, which Levada cannot read"
        raise UnsupportedError(message, spec.at("jobType").span, "use SegmentCreationAndTarPush")
    return spec


def _rendered(source: SourceFile, values: Mapping[str, str], now: int) -> str:
    today = datetime.fromtimestamp(now // 1000, UTC).date()
    known = {"today": str(today), "yesterday": str(today - timedelta(1)), **os.environ, **values}

    def fill(found: re.Match[str]) -> str:
        name, span = (found[2] or found[3] or "").strip(), Span(source, *found.span())
        if found[1] or name in known:
            return found[1] or known[name]
        if not name.isidentifier():
            hint = r"a template here takes names only; write \$ for a dollar sign"
            raise UnsupportedError(f"the Groovy `{found[0]}` is not supported", span, hint)
        raise ParameterError(
            f"`{name}` has no value", span, f"add -values {name}=VALUE, or -p to `run`"
        )

    return _TEMPLATE.sub(fill, source.text)


def input_files(spec: Entry, context: FlowContext) -> list[InputFile]:
    """In the order that Pinot numbers them."""
    folder = spec.need("inputDirURI")
    here = context.locate(folder.text())
    is_remote = "://" in here
    if is_remote or (shown := context.files(literal_pattern(here))) is None:
        problem = "is not on this machine" if is_remote else "does not exist"
        hint = f"if the data is elsewhere, add --map {folder.text().rstrip('/')}=./FOLDER"
        raise PathError(f"the input {here} {problem}", folder.span, hint)
    hidden = (context.files(literal_pattern(place)) or () for place in _hidden_under(here))
    found = list(chain(shown, *hidden))
    # Patterns see the path that Pinot would see, and not where it was mapped to.
    written = re.sub(r"^[\w+.-]+:(//[^/]*)?", "", folder.text()) or "/"
    top, seen_top = (Path(os.path.normpath(Path(path).absolute())) for path in (here, written))
    included, excluded = (spec.at(f"{which}FileNamePattern") for which in ("include", "exclude"))
    wanted, unwanted = _matcher(included, True), _matcher(excluded, False)
    deep = spec.at("searchRecursively").flag(True)
    files = []
    for path in found:
        below = Path(path).relative_to(top)
        seen = str(seen_top / below)
        if (deep or len(below.parts) <= 1) and wanted(seen) and not unwanted(seen):
            files.append(InputFile(path, seen))
    if not files:
        example = found and str(seen_top / Path(found[0]).relative_to(top))
        advice = f"a pattern must match the whole path, such as {example}" if example else None
        raise PathError(f"no file in {here} matches the job's patterns", included.span, advice)
    shallow = "" if deep else f"{re.escape(str(seen_top))}/.*/.*"
    others = "|".join(filter(None, (_regex(excluded), shallow)))
    chosen = _regex(included) or ".*"
    search = Search(here, str(seen_top), chosen, _NOT_DATA.pattern, others, has_own_headers=True)
    context.searched([file.path for file in files], [search] if top.is_dir() else [], folder.span)
    return sorted(files, key=lambda file: file.written)


def _regex(entry: Entry) -> str:
    syntax, _, pattern = entry.text().partition(":")
    return _glob_regex(pattern) if syntax.lower() == "glob" else pattern


def _hidden_under(folder: str) -> Iterator[str]:
    """Pinot reads what Hadoop hides, such as `_extra.json`."""
    for parent, folders, files in os.walk(folder, followlinks=True):
        folders[:] = filterfalse(_NOT_DATA.fullmatch, folders)
        names = (*folders, *filterfalse(_NOT_DATA.fullmatch, files))
        yield from (f"{parent}/{name}" for name in names if name.startswith(("_", ".")))


def _matcher(entry: Entry, otherwise: bool) -> Callable[[str], bool]:
    if entry.value is None:
        return lambda _: otherwise
    if entry.text().partition(":")[0].lower() not in ("glob", "regex"):
        raise entry.error(
            f"{entry.label} must start with `glob:` or `regex:`", "try glob:**/*.json"
        )
    try:
        regex = compiled(_regex(entry))
    except ValueError as error:
        raise entry.error(f"bad {entry.label}: {error}") from None
    return lambda path: bool(regex.fullmatch(path))


def _glob_regex(glob: str) -> str:
    pieces, in_group = [], False
    for piece in re.findall(r"\*\*|\\.|\[[^\]]+\]|.", glob):
        in_group = piece == "{" or (in_group and piece != "}")
        if len(piece) > 2:
            pieces.append("(?!/)" + piece.replace("[^", r"[\^").replace("[!", "[^"))
        elif piece == "," and in_group:
            pieces.append("|")
        else:
            pieces.append(_GLOB.get(piece) or re.escape(piece[-1]))
    return "".join(pieces)
