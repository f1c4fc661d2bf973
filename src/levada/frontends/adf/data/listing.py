"""The files that a source names: by its dataset, by wildcards, or by a list."""

import fnmatch
import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from levada.errors import PathError, did_you_mean
from levada.folders import HIDDEN_IN_SPARK, entries
from levada.frontends.adf.data.datasets import Dataset, store_path
from levada.frontends.adf.data.places import Lake, OneFile
from levada.plan.job import FlowContext, Search, literal_pattern

_WILDCARD = re.compile(r"[*?\[{]")
_ACTIVITYS_WILDCARD = re.compile(r"[*?]")
_MOST_ALTERNATIVES = 1000


class File(NamedTuple):
    """`name` is its path in the store, and `inner` the part below where the search began."""

    path: Path
    name: str
    inner: str

    @property
    def modified(self) -> datetime:
        return datetime.fromtimestamp(self.path.stat().st_mtime, UTC)


class Selection(NamedTuple):
    """`patterns` are paths in the store, and override the dataset's own.

    As Spark does, a data flow skips hidden files, and enters only a folder's `name=value` folders.
    An activity takes brackets and braces for part of a name.
    """

    patterns: tuple[str, ...] = ()
    after: datetime | None = None
    before: datetime | None = None
    recursive: bool | None = None  # None for a data flow
    may_be_empty: bool = False
    is_listed: bool = False  # the patterns are a list's lines: maybe none, and each must exist
    only_files: bool = False  # a folder that a pattern matches is not read
    base: str | None = None  # where a file's `inner` path starts, if not at the first wildcard
    deletes: bool = False  # then it stays out of linked folders, as `rm -r` does
    prefix: str = ""  # of a file's name in the store

    @property
    def is_activity(self) -> bool:
        return self.recursive is not None

    def enters(self, folder: Path) -> bool:
        return folder.is_dir() and not (self.deletes and folder.is_symlink())

    def takes(self, file: File) -> bool:
        early = self.after and file.modified < self.after
        late = self.before and file.modified >= self.before
        return not (early or late) and file.name.startswith(self.prefix)


def select_files(
    place: Lake | OneFile, dataset: Dataset, selection: Selection, context: FlowContext
) -> list[File]:
    if isinstance(place, OneFile):
        folder = dataset.folder if dataset.kind not in ("table", "other") else ""
        start = File(place.path, store_path(folder, place.path.name), "")
        searches: list[tuple[File, list[str]]] = [(start, [])]
    elif selection.patterns or selection.is_listed:
        searches = [
            _search(place, each, selection)
            for text in selection.patterns
            for each in (
                [text] if selection.is_activity or selection.is_listed else _choices(text, dataset)
            )
        ]
    else:
        searches = [_search(place, store_path(dataset.folder, dataset.file), selection)]
    found: dict[Path, File] = {}
    for start, steps in searches:
        context.matches(
            literal_pattern(str(start.path)), dataset.span
        )  # finishes a dead run's commit
        if selection.is_listed and not (steps or start.path.exists() or selection.may_be_empty):
            raise PathError(f"the listed file {start.path} does not exist", dataset.span)
        for match in _matches(start, steps, selection):
            if selection.only_files and match.path.is_dir():
                continue
            if selection.base is not None:
                match = match._replace(inner=store_path(match.name.removeprefix(selection.base)))
            found.update((file.path, file) for file in _under(match, selection))
    files = [file for file in found.values() if selection.takes(file)]
    if searches and not files and not selection.may_be_empty:
        start, steps = searches[0]
        wanted = start.path.joinpath(*steps)
        siblings = wanted.parent.iterdir() if wanted.parent.is_dir() and not wanted.exists() else ()
        when = " in the times given" if found else ""
        hint = did_you_mean(str(wanted), map(str, siblings))
        raise PathError(f"there is no file at {wanted}{when}", dataset.span, hint)
    is_by_name = not (selection.is_listed or selection.after or selection.before)
    is_fixed = all(start.path.is_file() for start, _ in searches)
    again = [] if is_fixed else [_as_regex(start.path, steps) for start, steps in searches]
    context.searched(
        [str(file.path) for file in files], again if is_by_name else None, dataset.span
    )
    return files


def wildcard_files(container: Path, pattern: str) -> set[Path]:
    """What one of a data flow's wildcard paths, with no braces, finds."""
    matches = _matches(File(container, "", ""), pattern.split("/"), Selection())
    return {file.path for match in matches for file in _under(match, Selection())}


def _as_regex(start: Path, steps: Sequence[str]) -> Search:
    """What `_matches` and then `_under` give a data flow."""
    if start.is_file():
        return Search(str(start.parent), "", f"/{re.escape(start.name)}", HIDDEN_IN_SPARK.pattern)
    names = ("(?:/[^/]+)*" if step == "**" else f"/{_name_regex(step)}" for step in steps)
    inside = "(?:/[^/]*=[^/]*)*/[^/]+"
    return Search(
        str(start),
        "",
        f"{''.join(names)}(?:{inside})?" if steps else inside,
        HIDDEN_IN_SPARK.pattern,
    )


def _name_regex(step: str) -> str:
    def spelt(piece: str) -> str:
        if len(piece) > 2:
            return re.sub(r"^\[[!^]", "[^/", piece)
        return {"*": "[^/]*", "?": "[^/]"}.get(piece) or re.escape(piece)

    return "".join(map(spelt, re.findall(r"\[[!^]?[^\]]+\]|.", step)))


def listed_paths(file: Path, folder: str, dataset: Dataset) -> tuple[str, ...]:
    """The paths that a text file lists, one a line, from a folder of the store."""
    try:
        lines = file.read_text(encoding="utf-8-sig").splitlines()
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", "it is not UTF-8 text")
        raise PathError(f"cannot read the list of files {file}: {cause}", dataset.span) from None
    return tuple(store_path(folder, line.strip()) for line in lines if line.strip())


def children(folder: Path) -> list[Path]:
    """Without the workspaces of running flows."""
    return sorted(each for each in entries(folder) if not each.name.startswith(".levada-"))


def _choices(pattern: str, dataset: Dataset) -> list[str]:
    done, pending = [], [pattern]
    while pending:
        if group := re.search(r"(?<!\[)\{([^{}]*)\}", text := pending.pop(0)):
            pending += (
                text[: group.start()] + each + text[group.end() :]
                for each in group[1].split(",")
                if each
            )
        else:
            done.append(text)
        if len(done) + len(pending) > _MOST_ALTERNATIVES:
            raise PathError(f"a wildcard path has over {_MOST_ALTERNATIVES} choices", dataset.span)
    return done or [pattern]


def _search(lake: Lake, pattern: str, selection: Selection) -> tuple[File, list[str]]:
    """Where a pattern's wildcards begin, and its names from there."""
    names = store_path(pattern).split("/")
    wildcard = _ACTIVITYS_WILDCARD if selection.is_activity else _WILDCARD
    fixed = next((at for at, name in enumerate(names) if wildcard.search(name)), len(names))
    if lake.local(pattern).exists():
        fixed = len(names)
    start = "/".join(names[:fixed])
    return File(lake.local(start), start, ""), names[fixed:]


def _matches(at: File, steps: Sequence[str], selection: Selection) -> Iterator[File]:
    if not steps:
        yield at
    elif at.path.is_dir():
        step, rest = steps[0], steps[1:]
        if step == "**" and rest:
            yield from _matches(at, rest, selection)
        glob = step.replace("[", "[[]") if selection.is_activity else step.replace("[^", "[!")
        for child in _children(at, selection.is_activity or not _WILDCARD.search(step)):
            if step != "**":
                if fnmatch.fnmatchcase(child.path.name, glob):
                    yield from _matches(child, rest, selection)
            elif selection.enters(child.path):
                yield from _matches(child, steps, selection)
            elif not (rest or child.path.is_dir()):
                yield child


def _children(folder: File, hidden: bool) -> Iterator[File]:
    for path in children(folder.path):
        if hidden or not HIDDEN_IN_SPARK.fullmatch(path.name):
            yield File(
                path, f"{folder.name}/{path.name}", f"{folder.inner}/{path.name}".lstrip("/")
            )


def _under(at: File, selection: Selection) -> Iterator[File]:
    recursive = selection.recursive
    if at.path.is_file():
        yield at._replace(inner=at.inner or at.path.name)
    elif at.path.is_dir():
        for child in _children(at, hidden=selection.is_activity):
            enters = "=" in child.path.name if recursive is None else recursive
            if not child.path.is_dir() or (enters and selection.enters(child.path)):
                yield from _under(child, selection)
    elif at.path.is_symlink() and not selection.deletes:
        raise PathError(f"{at.path} is a broken link")
