"""The file system as a job sees it: with its staged outputs in place, and its deletions gone."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from levada.audit import announced
from levada.errors import Span
from levada.folders import entries
from levada.runner.paths import alternatives, is_hidden, local, name_matcher


class FileTree:
    def __init__(self, overlay: Mapping[Path, Path]) -> None:
        """`overlay` says where the new content of each replaced path is, if it has any."""
        self._overlay = overlay

    def real(self, path: Path) -> Path:
        holders = {path, *path.parents} if self._overlay else ()
        for root, staged in self._overlay.items():
            if root in holders:
                return staged / path.relative_to(root)
        return path

    def exists(self, path: Path) -> bool:
        return os.path.lexists(self.real(path)) or bool(self._staged_names(path))

    def matches(self, pattern: str, span: Span | None, *, hidden: bool = False) -> list[Path]:
        """The files and folders that a glob names. Wildcards skip hidden ones unless `hidden`."""
        if self.exists(whole := local(pattern, span)):
            return [whole]
        found: dict[Path, None] = {}
        for each in alternatives(pattern, span):
            # The working folder's own name is not part of the glob.
            paths = [Path("/") if each.startswith("/") else Path.cwd()]
            for name in filter(None, each.split("/")):
                paths = [match for path in paths for match in self._step(path, name, hidden)]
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
        real = self.real(path)
        if real.is_dir() or self._staged_names(path):
            for name in self._names(path):
                if not is_hidden(name):
                    yield from self._under(announced(path / name, span), span)
        elif os.path.lexists(real):
            yield real

    def _names(self, folder: Path) -> list[str]:
        real = self.real(folder)
        listed = (child.name for child in entries(real)) if real.is_dir() else ()
        return sorted({*listed, *self._staged_names(folder)})

    def _staged_names(self, folder: Path) -> list[str]:
        """The names in a folder that lead to a staged output."""
        depth = len(parts := folder.parts)
        below = (root for root in self._overlay if root.parts[:depth] == parts and root != folder)
        return [root.parts[depth] for root in below if self._overlay[root].exists()]
