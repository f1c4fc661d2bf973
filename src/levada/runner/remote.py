"""A job's changes on a cluster's store, such as HDFS: all are prepared, and then all appear.

An output is staged in a hidden workspace near its place, and renamed. Such a store has no locks,
so a commit is written down in each workspace, and the next run that passes by finishes it.
"""

import json
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from levada.engines.store import Store
from levada.errors import OutputExistsError, PathError, RunError, Span
from levada.plan.job import literal_pattern
from levada.runner.paths import fixed_part, is_hidden, split_url

SUCCESS = "_SUCCESS"
_PREFIX = ".levada-"
_INTENT = "intent.json"
_MOST_COPIED = 64 * 2**20


class _Change(NamedTuple):
    """Put the workspace's new content, or nothing, at `target`, if that is still as at `old`."""

    target: str
    workspace: str
    old: int | None  # its version

    def staged(self, url: str) -> str:
        """A workspace mirrors the whole store, so that any glob applies to it."""
        return f"{self.workspace}/new{split_url(url)[1]}"


class RemoteTransaction:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._changes: dict[str, _Change] = {}
        self._outputs: set[str] = set()
        self._recovered: set[str] = set()
        self._copies = tempfile.TemporaryDirectory(prefix="levada-")

    def files(self, pattern: str) -> list[str] | None:
        """Where the files under a glob really are, in order; None if it names nothing."""
        matches = self._matches(pattern, hidden=False)
        files = dict(file for match in matches for file in self._under(*match))
        return [files[url] for url in sorted(files, key=_names)] if matches else None

    def copies(self, pattern: str) -> list[str] | None:
        """The same files on this machine, for a front end that compiles from what they hold."""
        if (files := self.files(pattern)) is None:
            return None
        if sum(map(self._store.size, files)) > _MOST_COPIED:
            message = f"the flow takes its columns from {pattern}, which is too large to look into"
            raise PathError(message, hint="mount the store on every machine, and use --map")
        copies = [Path(tempfile.mkdtemp(dir=self._copies.name), _names(file)[-1]) for file in files]
        for file, copy in zip(files, copies, strict=True):
            copy.write_bytes(self._store.read(file))
        return list(map(str, copies))

    def require_absent(self, path: str, span: Span | None) -> None:
        if self._matches(literal_pattern(path), hidden=True):
            hint = "remove it first, or store somewhere else"
            raise OutputExistsError(f"the output {path} already exists", span, hint)

    def create(self, path: str, span: Span | None) -> str:
        """An empty folder, which will appear at `path`."""
        self.require_absent(path, span)
        url = self._store.qualified(path)
        staged = (self._covering(url) or self._begin(url)).staged(url)
        self._store.make_folder(staged)
        self._outputs.add(url)
        return staged

    def add_file(self, folder: str, name: str, content: bytes) -> None:
        self._store.write(f"{folder}/{name}", content)

    def delete(self, pattern: str, span: Span | None, folders: bool = True) -> bool:
        """Whether the pattern names anything."""
        matches = self._matches(pattern, hidden=True)
        for url, real in matches:
            if _is_within(self._store.home(url), url) or not split_url(url)[1].strip("/"):
                raise PathError(f"will not delete {url}: it holds the home folder", span)
            if not folders and self._store.files(real) != [real]:
                raise PathError(f"cannot delete {url}: it is a folder", span)
            self._outputs -= {output for output in self._outputs if _is_within(output, url)}
            for inner in [root for root in self._changes if _is_within(root, url)]:
                self._store.delete(self._changes.pop(inner).workspace)
            if self._covering(url):
                self._store.delete(real)
            elif self._store.exists(url):
                self._begin(url)
        return bool(matches)

    def due(self, deletes: Callable[[str], bool]) -> list[_Change]:
        """What a commit would change. A deletion that no output replaces must be picked."""
        due = [
            change
            for root, change in self._changes.items()
            if deletes(root) or any(_is_within(output, root) for output in self._outputs)
        ]
        for change in due:
            if self._store.version(change.target) not in (change.old, None):
                raise PathError(f"{change.target} was written by something else while this job ran")
        return due

    def commit(self, due: list[_Change]) -> None:
        outputs, self._outputs = sorted(self._outputs), set()
        for change in due:
            del self._changes[change.target]  # a failure must leave its workspace for recovery
        intent = json.dumps({"changes": due, "outputs": outputs}).encode()
        for change in due:
            self._store.write(f"{change.workspace}/draft", intent)
            self._store.rename(f"{change.workspace}/draft", f"{change.workspace}/{_INTENT}")
        for change in due:
            self._apply(change, outputs)

    def abandon(self) -> None:
        self._copies.cleanup()
        while self._changes:
            with suppress(RunError):  # the error that stopped the job matters more
                self._store.delete(self._changes.popitem()[1].workspace)

    def _apply(self, change: _Change, outputs: Iterable[str]) -> None:
        store, target, new = self._store, change.target, change.staged(change.target)
        old = f"{change.workspace}/old"
        if (
            change.old is not None
            and self._store.version(target) == change.old
            and not store.exists(old)
        ):
            store.rename(target, old)
        if store.exists(new) and not store.exists(target):
            store.make_folder(target.rpartition("/")[0])
            store.rename(new, target)
        # Where a rename is a copy, only this mark says that an output is whole.
        for output in () if store.exists(new) else outputs:
            if _is_within(output, target):
                store.write(f"{output}/{SUCCESS}", b"")
        store.delete(change.workspace)

    def _recover_near(self, url: str) -> None:
        for folder in [each for each in _upwards(url) if each not in self._recovered]:
            self._recovered.add(folder)
            pattern = f"{literal_pattern(folder)}/{_PREFIX}*/{_INTENT}"
            for found in self._store.own_contents(pattern):
                intent = json.loads(found)
                for change in (_Change(*each) for each in intent["changes"]):
                    if self._store.exists(change.workspace):
                        self._apply(change, intent["outputs"])

    def _begin(self, url: str) -> _Change:
        parent = next((each for each in _upwards(url)[1:] if self._store.exists(each)), None)
        workspace = f"{parent or split_url(url)[0]}/{_PREFIX}{os.urandom(8).hex()}"
        self._store.make_folder(workspace)
        change = self._changes[url] = _Change(url, workspace, self._store.version(url))
        return change

    def _covering(self, url: str) -> _Change | None:
        return next((each for root, each in self._changes.items() if _is_within(url, root)), None)

    def _matches(self, pattern: str, *, hidden: bool) -> list[tuple[str, str]]:
        """What a glob names as the job sees it, each with where it really is."""
        pattern = self._store.qualified(pattern)
        self._recover_near(fixed_part(pattern))
        found = {url: url for url in self._store.glob(pattern) if not self._covering(url)}
        matches = list(found.items())
        for change in self._changes.values():
            root, mirror = split_url(change.target)[0], change.staged("")
            if root == split_url(pattern)[0]:
                staged = self._store.glob(literal_pattern(mirror) + split_url(pattern)[1])
                matches += [(root + real.removeprefix(mirror), real) for real in staged]
        spelt = set(_names(pattern))

        def is_visible(url: str) -> bool:
            """As in Hadoop, only a glob's last name skips what is hidden."""
            if any(name.startswith(_PREFIX) for name in set(_names(url)) - spelt):
                return False
            return hidden or (last := url.rpartition("/")[2]) in spelt or not is_hidden(last)

        return [match for match in matches if is_visible(match[0])]

    def _under(self, url: str, real: str) -> Iterator[tuple[str, str]]:
        for file in self._store.files(real):
            rest = file.removeprefix(real)
            replaced = url == real and self._covering(file)
            if not replaced and not any(map(is_hidden, rest.split("/"))):
                yield url + rest, file


def _names(url: str) -> list[str]:
    return split_url(url)[1].split("/")


def _upwards(url: str) -> list[str]:
    """A place, and each folder above it."""
    root, names = split_url(url)[0], _names(url.rstrip("/"))
    return [root + "/".join(names[:length]) for length in range(len(names), 0, -1)]


def _is_within(url: str, folder: str) -> bool:
    return f"{url}/".startswith(f"{folder.rstrip('/')}/")
