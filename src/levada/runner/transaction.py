"""A job's changes to files and tables: all are prepared, and then all appear."""

import json
import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from levada.errors import AlreadyWrittenError, LevadaError, OutputExistsError, PathError, Span
from levada.runner.additions import AddedFiles, take_dead_runs_files
from levada.runner.file_tree import FileTree
from levada.runner.workspace import (
    TABLE_RECORD,
    Destination,
    Slot,
    Swap,
    TableReport,
    Workspace,
    finish,
    identity,
    is_workspace,
    record_intent,
    recover,
    settle_table,
    workspaces_of,
)

if TYPE_CHECKING:
    from levada.tables.receipts import Receipt

_ONLY_IF_TWICE = "run again only if its rows should be written twice"


class Transaction:
    def __init__(self, urls: Iterable[str] = ()) -> None:
        """`urls` may be those of databases to which a dead run's commit has yet to be made."""
        # For each path that changes: its workspace, and the file that was there.
        self._changes: dict[Path, tuple[Workspace | Slot, int | None]] = {}
        self._shared: dict[Path, Workspace] = {}  # those with slots, by the folder they are in
        self._slots = count()
        self._needed_folders: set[Path] = set()
        self._tables: list[Workspace] = []
        self._known: dict[str, Destination] = {}
        self._first_put: Span | None = None
        self._receipts: list[Receipt | AddedFiles] = []  # of commits that were begun
        self._recovered: set[Path] = set()
        self._finished_tables: set[str] = set()
        for url in urls:
            self.expect(url)

    def expect(self, table: str) -> None:
        if "#" in table and "://" in table:
            from levada.tables.targets.address import Address

            with suppress(LevadaError):
                self._known.setdefault(Address.parse(table).label, Destination(table))

    @property
    def tree(self) -> FileTree:
        return FileTree({root: workspace.new for root, (workspace, _) in self._changes.items()})

    def recover_near(self, path: Path) -> None:
        """Deal with what dead runs left wherever a workspace for this path could be."""
        for near in (path, Path(os.path.realpath(path))):
            while near not in self._recovered:
                self._recovered.add(near)
                self._finished_tables.update(each["table"] for each in recover(near, self._known))
                near = near.parent

    def require_absent(self, path: Path, span: Span | None) -> None:
        if self.tree.exists(path):
            hint = "remove it first, or store somewhere else"
            raise OutputExistsError(f"the output {shown(path)} already exists", span, hint)

    def create(self, path: Path, span: Span | None) -> Path:
        """An empty folder, which will appear at `path`."""
        self.require_absent(path, span)
        path = self.tree.direct(path)
        try:
            if self.tree.real(path) == path:
                self._begin(path)
            (folder := self.tree.real(path)).mkdir(parents=True)
        except OSError as error:
            raise PathError(f"cannot write {shown(path)}: {error.strerror}", span) from None
        return folder

    def delete(self, path: Path, span: Span | None) -> None:
        path = self.tree.direct(path)
        if any(
            kept.is_relative_to(path) for kept in (Path.cwd(), Path.home(), Path.home().resolve())
        ):
            raise PathError(f"will not delete {path}: it holds the working or home folder", span)
        if (real := self.tree.real(path)) != path:
            shutil.rmtree(real) if real.is_dir() else real.unlink()
            return
        for inner in [root for root in self._changes if root.is_relative_to(path)]:
            self._changes.pop(inner)[0].remove()
        if identity(path) is not None:
            try:
                self._begin(path)
            except OSError as error:
                raise PathError(f"cannot delete {shown(path)}: {error.strerror}", span) from None

    def _begin(self, path: Path) -> None:
        parent = next(folder for folder in path.parents if folder.exists())
        self._changes[path] = Workspace(parent), identity(path)

    def scratch(self, folder: Path, span: Span | None) -> Path:
        """An empty folder, from which `put` can move files to anywhere under another."""
        with _writing(folder, span):
            return self._slot(folder).path

    def put(self, file: Path, path: Path, span: Span | None) -> None:
        """Move a file out of a scratch folder, to appear at `path` in place of any there."""
        if any(map(is_workspace, path.parts)):
            raise PathError(f"cannot write {shown(path)}: its name is reserved", span)
        with _writing(path, span):
            if not (root := self._changed_root(path)):
                if not (above := _nearest(path.parent)).is_dir():
                    raise PathError(f"cannot write into {shown(above)}: it is a file", span)
                if path.is_dir() or path in self._needed_folders:
                    raise PathError(f"cannot write {shown(path)}: it is a folder", span)
                self._changes[root := path] = self._slot(file.parent), identity(path)
                self._needed_folders.update(path.parents)
                self._first_put = self._first_put or span
            staged = self._changes[root][0].new / path.relative_to(root)
            staged.parent.mkdir(parents=True, exist_ok=True)
            file.rename(staged)

    def clear(self, folder: Path, span: Span | None) -> None:
        """Leave a folder empty, if there is one."""
        if self.tree.exists(folder):
            if self.tree.real(folder).is_file():
                raise PathError(f"cannot write into {shown(folder)}: it is a file", span)
            self.delete(folder, span)
            if self._changed_root(folder):
                self.tree.real(folder).mkdir(parents=True)

    def remove(self, path: Path, span: Span | None) -> None:
        """Like `delete`, for any number of files. One that this job has written stays."""
        if self._changed_root(path):
            return
        if path.is_dir():
            self.delete(path, span)
            return
        with _writing(path, span):
            self._changes[path] = self._slot(path.parent), identity(path)

    def _changed_root(self, path: Path) -> Path | None:
        return next((each for each in (path, *path.parents) if each in self._changes), None)

    def _slot(self, near: Path) -> Slot:
        outside = next(
            (each.parent for each in (near, *near.parents) if is_workspace(each.name)), near
        )
        if (folder := _nearest(outside)) not in self._shared:
            self._shared[folder] = Workspace(folder)
        return Slot(self._shared[folder], next(self._slots))

    @property
    def has_tables(self) -> bool:
        return bool(self._tables)

    def create_for_table(self, name: str, warehouse: str, span: Span | None) -> Path:
        """An empty folder for a table's new rows, on the warehouse's file system."""
        from levada.runner.tables import label
        from levada.tables.receipts import Receipt
        from levada.tables.writing import was_interrupted

        table, root = label(name, warehouse), Path(warehouse).absolute()
        self.expect(name)
        self.recover_near(root)
        interrupted = False
        if not (known := self._known.get(table)) or not known.receipt:
            self._known[table] = Destination(name, receipt := Receipt())
            interrupted = was_interrupted(name, _flow(span), receipt, warehouse=warehouse)
        if interrupted or table in self._finished_tables:
            message = f"an interrupted run has already written to {table}"
            raise AlreadyWrittenError(message, span, _ONLY_IF_TWICE)
        self._tables.append(workspace := Workspace(_nearest(root)))
        workspace.new.mkdir()
        return workspace.new

    def add_table(self, folder: Path, record: Mapping[str, Any], span: Span | None) -> None:
        """Note the prepared write of the rows in a folder that `create_for_table` gave."""
        draft = folder.with_name("draft")
        draft.write_text(json.dumps({**record, "flow": _flow(span)}), encoding="utf-8")
        draft.rename(folder.with_name(TABLE_RECORD))

    def commit(self, deletes: Callable[[Path], bool]) -> list[TableReport]:
        """Make the new outputs appear. A deletion that none replaces waits, unless it is picked."""
        due = {
            root: change
            for root, change in self._changes.items()
            if change[0].new.exists() or deletes(root)
        }
        for root, (_, old) in due.items():
            if identity(root) not in (old, None):
                raise PathError(f"{shown(root)} was written by something else while this job ran")
        swaps = [Swap(str(root), str(space.path), old) for root, (space, old) in due.items()]
        tables = [workspace.path for workspace in self._tables]
        used = set(workspaces_of(swaps))
        for folder in [each for each, space in self._shared.items() if space.path not in used]:
            self._shared.pop(folder).remove()
        self._note_added_files(due)
        held = (receipt for _, receipt in self._known.values() if receipt)
        self._receipts += [receipt for receipt in held if receipt not in self._receipts]
        return self._commit(due, swaps, tables)

    def _note_added_files(self, due: Mapping[Path, tuple[Workspace | Slot, int | None]]) -> None:
        slots = ((root, space, old) for root, (space, old) in due.items() if type(space) is Slot)
        if not (put := {root: old for root, slot, old in slots if slot.new.exists()}):
            return
        earlier = take_dead_runs_files(flow := _flow(self._first_put), self._shared)
        if kept := [file for file in earlier if due.keys().isdisjoint((file, *file.parents))]:
            message = f"an interrupted run has already written {shown(kept[0])}"
            raise AlreadyWrittenError(message, self._first_put, _ONLY_IF_TWICE)
        if added := [root for root, old in put.items() if old is None]:
            self._receipts.append(AddedFiles(flow, next(iter(self._shared.values())), added))

    def _commit(
        self, due: Iterable[Path], swaps: list[Swap], tables: list[Path]
    ) -> list[TableReport]:
        if not swaps and len(tables) <= 1:
            # One table's commit is atomic by itself, and a failed one should stay undone.
            reports = [settle_table(table, self._known, commit=True) for table in tables]
            while self._tables:
                self._tables.pop().remove()
            return [report for report in reports if report]
        # These workspaces now belong to the commit: a failure must leave them for recovery.
        spaces = [*self._shared.values(), *(self._changes.pop(root)[0] for root in due)]
        owned = [*self._tables, *(each for each in spaces if isinstance(each, Workspace))]
        self._tables, self._shared = [], {}
        try:
            try:
                return finish(record_intent(swaps, tables), self._known)
            finally:
                for workspace in owned:
                    workspace.release()
        except (KeyboardInterrupt, OSError):
            for workspace in owned:
                recover(workspace.path.parent, self._known)
            raise

    def abandon(self) -> None:
        while self._changes:
            self._changes.popitem()[1][0].remove()
        while self._shared:
            self._shared.popitem()[1].remove()
        while self._tables:
            workspace = self._tables.pop()
            settle_table(workspace.path, self._known, commit=False)
            workspace.remove()
        for _, receipt in self._known.values():
            if receipt and receipt not in self._receipts:
                receipt.close(keep=False)

    @property
    def has_receipts(self) -> bool:
        return bool(self._receipts)

    def close_receipts(self, *, keep: bool = False) -> None:
        """One that is kept tells the flow's next run that this one added rows, and then failed."""
        while self._receipts:
            self._receipts.pop().close(keep=keep)


def _flow(span: Span | None) -> str:
    """The same for two runs of a flow, from whichever folder."""
    return Path(span.source.path).name if span else ""


def _nearest(path: Path) -> Path:
    return next(each for each in (path, *path.parents) if each.exists())


@contextmanager
def _writing(path: Path, span: Span | None) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise PathError(f"cannot write {shown(path)}: {error.strerror}", span) from None


def shown(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
