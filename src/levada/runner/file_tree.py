"""The file system as a job sees it: with its staged outputs in place, and its deletions gone."""

import os
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import filterfalse
from pathlib import Path

from levada.audit import announced
from levada.errors import PathError, Span
from levada.folders import entries
from levada.runner.paths import alternatives, is_hidden, local, name_matcher
from levada.runner.workspace import is_workspace

_MOST_LINKS = 40  # in one path, after which the system takes it for a loop


class FileTree:
    def __init__(self, overlay: Mapping[Path, Path]) -> None:
        """`overlay` says where the new content of each replaced path is, if it has any."""
        self._overlay = overlay
        self._folder = cache(self._followed)  # as each of a folder's files would ask again

    def direct(self, path: Path) -> Path:
        """The one spelling of a path that goes through no link, though it may end in one."""
        return self._folder(path.parent) / path.name

    def real(self, path: Path) -> Path:
        return (self._staged(self.direct(path)) if self._overlay else None) or path

    def _content(self, path: Path) -> Path:
        """Like `real`, but of a link it is what that leads to."""
        real = self.real(path)
        is_link = self._overlay and real.is_symlink()
        return (self._staged(self._followed(path)) or path) if is_link else real

    def _staged(self, path: Path) -> Path | None:
        root = next((each for each in (path, *path.parents) if each in self._overlay), None)
        return root and self._overlay[root] / path.relative_to(root)

    def _followed(self, path: Path) -> Path:
        """A link that the job has deleted or replaced leads nowhere else."""
        at, names, links = Path("/"), list(path.parts), 0
        while names:
            name = names.pop(0)
            at = at.parent if name == ".." else at / name
            if links < _MOST_LINKS and os.path.islink(at) and not self._staged(at):  # noqa: PTH114
                at, names, links = at.parent, [*at.readlink().parts, *names], links + 1
        return at

    def exists(self, path: Path) -> bool:
        return os.path.lexists(self.real(path)) or bool(self._staged_names(path))

    def matches(self, pattern: str, span: Span | None, *, hidden: bool = False) -> list[Path]:
        """The files and folders that a glob names.

        Unless `hidden`, a wildcard skips hidden ones: as in Hadoop, only in the glob's last name.
        """
        if self.exists(whole := local(pattern, span)):
            return [whole]
        found: dict[Path, None] = {}
        for each in alternatives(pattern, span):
            # The working folder's own name is not part of the glob.
            paths = [Path("/") if each.startswith("/") else Path.cwd()]
            names = list(filter(None, each.split("/")))
            for depth, name in enumerate(names, 1):
                takes_all = hidden or depth < len(names)
                paths = [match for path in paths for match in self._step(path, name, takes_all)]
            found.update(dict.fromkeys(filter(self.exists, paths)))
        return [announced(path, span) for path in sorted(found)]

    def files(self, pattern: str, span: Span | None) -> list[str] | None:
        """Where the files under a glob really are, in order; None if it names nothing."""
        matches = self.matches(pattern, span)
        files = (file for match in matches for file in self._under(match, span))
        return list(map(str, files)) if matches else None

    def _step(self, folder: Path, name: str, hidden: bool) -> list[Path]:
        if not (matcher := name_matcher(name)):
            return [folder.parent if name == ".." else folder / name]
        names = (each for each in self._names(folder) if hidden or not is_hidden(each))
        return [folder / each for each in names if matcher.match(each)]

    def _under(self, path: Path, span: Span | None) -> Iterator[Path]:
        real = self._content(path)
        if real.is_file():
            yield real
        elif real.is_dir() or self._staged_names(path):
            for name in self._names(path):
                if not is_hidden(name):
                    yield from self._under(announced(path / name, span), span)
        elif os.path.lexists(real):
            yield real
        elif self.real(path).is_symlink():
            raise PathError(f"{path} is a link to what the flow has deleted", span)

    def _names(self, folder: Path) -> list[str]:
        real = self._content(folder)
        listed = (child.name for child in entries(real)) if real.is_dir() else ()
        return sorted({*filterfalse(is_workspace, listed), *self._staged_names(folder)})

    def _staged_names(self, folder: Path) -> list[str]:
        """The names in a folder that lead to a staged output."""
        if not self._overlay:
            return []
        depth = len(parts := (folder := self._folder(folder)).parts)
        below = (root for root in self._overlay if root.parts[:depth] == parts and root != folder)
        return [root.parts[depth] for root in below if self._overlay[root].exists()]
