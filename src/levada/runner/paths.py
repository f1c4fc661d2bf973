"""Paths in flows: `--map`, and Hadoop's globs."""

import fnmatch
import os
import re
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

from levada.audit import announced
from levada.errors import PathError, Span

_MOST_ALTERNATIVES = 100_000
_WILDCARD = re.compile(r"[*?\[{\\]")
_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*://[^/]*|(?:hdfs|viewfs):")


def mapped(path: str, prefixes: Mapping[str, str]) -> str:
    """The path after the longest mapping that covers whole names of it."""
    for prefix in sorted(prefixes, key=len, reverse=True):
        stem = prefix.rstrip("/")
        if path == stem or path.startswith(f"{stem}/"):
            rest = path[len(stem) :].lstrip("/")
            path = f"{prefixes[prefix].rstrip('/')}/{rest}" if rest else prefixes[prefix]
            break
    return re.sub(r"^file:(//(?=/))?", "", path)


def is_local(path: str) -> bool:
    return not _SCHEME.match(path)


def split_url(url: str) -> tuple[str, str]:
    """The scheme and host, if there are any, and the path."""
    root = found[0] if (found := _SCHEME.match(url)) else ""
    return root, url.removeprefix(root)


def local(path: str, span: Span | None) -> Path:
    """The absolute form of a path or pattern, which must be on this machine."""
    if not is_local(path):
        folder = fixed_part(path).rpartition("/")[0]
        prefix = folder if "/" in folder.partition("://")[2] else fixed_part(path)
        hint = f"put the data in a folder here, and add --map {prefix}=./FOLDER"
        raise PathError(f"{path} is not on this machine", span, hint)
    if not path or "\0" in path:
        raise PathError(f"{path!r} is not a path", span)
    return announced(Path(os.path.normpath(Path(path).absolute())), span)


def fixed_part(pattern: str) -> str:
    """The folder, or the whole path, before a pattern's first wildcard."""
    found = _WILDCARD.search(pattern)
    return (pattern[: found.start()].rpartition("/")[0] or ".") if found else pattern


def overlap(one: str, other: str) -> bool:
    """Whether two patterns can name the same file. A cluster may be named in several ways."""
    here = os.getcwd()  # noqa: PTH109
    firsts, seconds = _places(one, here), _places(other, here)
    is_inside = any(first.startswith(seconds) for first in firsts)
    return is_inside or any(second.startswith(firsts) for second in seconds)


def reaches(pattern: str, path: str) -> bool:
    """Like `overlap`, but `*.csv` is known not to name `out`."""
    return overlap(pattern, path) and not all(
        _passes_by(each, path) for each in alternatives(pattern, None)
    )


def _passes_by(pattern: str, path: str) -> bool:
    folder = fixed_part(pattern)
    inner = os.path.relpath(path, folder).split("/")[0]
    matcher = name_matcher(os.path.relpath(pattern, folder).split("/")[0])
    if not matcher or inner in (".", ".."):
        return not overlap(pattern, path)
    return not matcher.match(inner)


def forget_links() -> None:
    """For when a link may have been made or changed since `overlap` last looked."""
    _places.cache_clear()


@lru_cache(maxsize=4096)  # a flow's inputs are each compared with all of its outputs
def _places(pattern: str, here: str) -> tuple[str, ...]:
    """As it is spelt and as its links lead, in text that starts with that of each folder above."""
    path = os.path.normpath(Path(here, split_url(fixed_part(pattern))[1] or "/"))
    if not is_local(pattern) or "\0" in path:
        return (f"remote:{path.rstrip('/')}/",)
    folder, name = os.path.split(path)
    spellings = {path, str(Path(os.path.realpath(folder), name)), os.path.realpath(path)}
    return tuple(f"local:{each.rstrip('/')}/" for each in spellings)


def is_hidden(name: str) -> bool:
    return name.startswith(("_", "."))


def alternatives(pattern: str, span: Span | None) -> list[str]:
    """The pattern with each choice of its `{a,b}` groups, which may nest and hold slashes."""
    done, pending = [], [pattern]
    while pending:
        text = pending.pop()
        if not (group := re.search(r"(?<!\\)\{([^{}]*)\}", text)):
            done.append(text)
            continue
        pending += (
            text[: group.start()] + each + text[group.end() :] for each in group[1].split(",")
        )
        if len(done) + len(pending) > _MOST_ALTERNATIVES:
            raise PathError(f"a glob can have at most {_MOST_ALTERNATIVES:,} alternatives", span)
    return sorted(set(done))


def name_matcher(pattern: str) -> re.Pattern[str] | None:
    """One name of a glob as a regular expression; None if it has no wildcard."""
    if not _WILDCARD.search(pattern):
        return None
    plain = re.sub(r"\\(.)", r"[\1]", pattern.replace("[^", "[!"))
    return re.compile(fnmatch.translate(plain))
