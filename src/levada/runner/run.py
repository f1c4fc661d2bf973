"""A real run: takes a front end's steps, and carries them out as late as it can.

Waiting until the flow has compiled means that a mistake on its last line costs no work.
"""

import operator
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, Self

from levada.engines import Engine, Output, open_engine
from levada.errors import PathError, Span, placed
from levada.plan.job import (
    Action,
    Commit,
    Delete,
    FileChanges,
    Folder,
    Print,
    Query,
    Sink,
    Step,
    TableLayout,
    TableTarget,
    View,
)
from levada.runner.file_changes import WaitingChanges
from levada.runner.inputs import input_files, scans_of, with_files
from levada.runner.modules import make_importable
from levada.runner.paths import fixed_part, forget_links, is_local, local, mapped, overlap
from levada.runner.progress import progress_bar
from levada.runner.report import Report
from levada.runner.sinks import Sinks, scratch_folder
from levada.runner.transaction import Transaction, shown
from levada.settings import Settings

if TYPE_CHECKING:
    import pyarrow as pa

    from levada.runner.remote import RemoteTransaction


class Run:
    """Use it in a `with`: compile a flow against it, then call `finish`.

    `acknowledge` is given what to call once the caller is sure to learn that all went well.
    """

    is_real = reads_data = True

    def __init__(
        self,
        settings: Settings,
        stdout: BinaryIO,
        engine: Engine | None = None,
        acknowledge: Callable[[Callable[[], None]], None] = operator.call,
    ) -> None:
        self.settings = settings
        self.report = Report()
        self.running: Sequence[Sink] = ()  # after a failure, the sinks that it stopped
        self._stdout = stdout
        self._given_engine = engine
        self._acknowledge = acknowledge
        self._has_finished = False
        self._queue: deque[Step] = deque()
        self._batch: list[Sink] = []
        self._transaction = Transaction(settings.map.values())
        self._changes = WaitingChanges()
        self._remote: RemoteTransaction | None = None
        self._cleanup = ExitStack()
        self._cleanup.push(self._close_receipts)
        make_importable(settings.py_files)
        forget_links()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        self._has_finished &= kind is None
        with self._cleanup:
            self._transaction.abandon()

    def _close_receipts(self, kind: object, *_: object) -> None:
        if kind or not self._has_finished:
            self._transaction.close_receipts(keep=True)
        elif self._transaction.has_receipts:
            self._acknowledge(self._transaction.close_receipts)

    def emit(self, step: Step) -> None:
        if isinstance(step, Sink) and isinstance(step.target, TableTarget):
            self._transaction.expect(self.locate(step.target.name))
        self._queue.append(step)

    def offer(
        self, name: str, view: Callable[[], View], typed: Callable[[], View] | None = None
    ) -> None:
        pass

    def stand_in(self, name: str, span: Span | None) -> View | None:
        return None

    def searched(self, *_: object) -> None:
        pass

    def unverified(self, reason: str, span: Span | None) -> None:
        pass

    def locate(self, path: str) -> str:
        return mapped(path, self.settings.map)

    def files(self, pattern: str) -> Sequence[str] | None:
        remote = self._remote_for(pattern)
        if not (remote or is_local(pattern)):
            return None
        if any(_may_change(step, pattern) for step in (*self._batch, *self._queue)):
            self._advance()
            self._prepare()
        if remote:
            return remote.copies(pattern)
        self._recover_near(pattern, None)
        return self._transaction.tree.files(pattern, None)

    def matches(self, pattern: str, span: Span | None) -> Sequence[Path]:
        self._transaction.recover_near(local(fixed_part(pattern), span))
        return self._transaction.tree.matches(pattern, span, hidden=True)

    def layout(self, name: str) -> TableLayout | None:
        from levada.runner.tables import layout

        return layout(self.locate(name), self.settings.warehouse)

    def table(self, name: str, span: Span | None) -> View:
        from levada.runner.tables import identity, table_view

        name = self.locate(name)
        targets = (step.target for step in (*self._batch, *self._queue) if isinstance(step, Sink))
        written = [each.name for each in targets if isinstance(each, TableTarget)]
        if (
            identity(name) in map(identity, map(self.locate, written))
            or self._transaction.has_tables
        ):
            self._advance()
            self._commit(deletes=lambda _: False)
        self._transaction.recover_near(Path(self.settings.warehouse).absolute())
        return table_view(name, self.settings.warehouse, span)

    def evaluate(self, view: View) -> "pa.Table":
        from levada.formats.arrow_file import ArrowFile, read_folder

        for scan in scans_of(view):
            for pattern in scan.paths:
                self.files(pattern)  # runs the steps that write there
        (rows,) = with_files([view], self._input_files)
        with ExitStack() as scratch:
            output = Output(rows, ArrowFile(), scratch_folder(scratch), shown=True)
            self._engine.run([output])
            return read_folder(output.folder)

    def query(self, query: Query) -> View:
        from levada.runner.queries import query_view

        return query_view(query, self.settings)

    def finish(self) -> Report:
        self._advance()
        self._prepare()
        self._changes.stage(self._transaction)
        self._commit(deletes=lambda _: True)
        self._has_finished = True
        return self.report

    @cached_property
    def _engine(self) -> Engine:
        if self._given_engine:
            return self._given_engine
        engine = open_engine(self.settings)
        self._cleanup.callback(engine.close)
        return engine

    def _remote_for(self, path: str) -> "RemoteTransaction | None":
        """The changes on the cluster's store, if a path is there and the engine reaches it."""
        if is_local(path):
            return None
        if not self._remote and (store := self._engine.store()):
            from levada.runner.remote import RemoteTransaction

            self._remote = RemoteTransaction(store)
            self._cleanup.callback(self._remote.abandon)
        return self._remote

    def _input_files(self, pattern: str, span: Span | None) -> list[str]:
        if not (remote := self._remote_for(pattern)):
            return input_files(self._transaction.tree, pattern, span)
        with placed(span):
            if (files := remote.files(pattern)) is None:
                raise PathError(f"the input {pattern} does not exist")
        return files

    def _advance(self) -> None:
        self._check_paths()
        while self._queue:
            match step := self._queue.popleft():
                case Sink():
                    self._add(step)
                case Commit():
                    self._commit(deletes=lambda _: False)
                case Delete():
                    self._delete(step)
                case FileChanges():
                    self._changes.add(step)
                case Print(text):
                    self._write(f"{text}\n".encode())
                case Action():
                    self._commit(deletes=partial(_needs_it_gone, step))
                    for output in step.perform() or ():
                        self._write(output)
                    forget_links()

    def _write(self, output: bytes) -> None:
        self._stdout.write(output)
        self._stdout.flush()

    def _check_paths(self) -> None:
        """Before any work: each input is there and each output is not, or a step sees to it."""
        earlier: list[Step] = list(self._batch)
        for step in self._queue:
            if isinstance(step, Sink):
                self.running = [step]
                for scan in scans_of(step.rows):
                    for pattern in scan.paths:
                        self._recover_near(pattern, scan.span)
                        if not any(_may_change(other, pattern) for other in earlier):
                            self._input_files(pattern, scan.span)
                if isinstance(step.target, Folder):
                    self._check_output(step.target.path, step.span, earlier)
            earlier.append(step)
        self.running = ()

    def _check_output(self, path: str, span: Span | None, earlier: Sequence[Step]) -> None:
        self._recover_near(path, span)
        if any(_may_change(step, path) for step in earlier if not isinstance(step, Sink)):
            return
        if remote := self._remote_for(path):
            remote.require_absent(path, span)
        else:
            self._transaction.require_absent(local(path, span), span)

    def _recover_near(self, pattern: str, span: Span | None) -> None:
        with placed(span):
            if self._remote_for(pattern):
                return  # it recovers wherever it looks
        local(pattern, span)
        self._transaction.recover_near(local(fixed_part(pattern), span))

    def _add(self, sink: Sink) -> None:
        patterns = [pattern for scan in scans_of(sink.rows) for pattern in scan.paths]
        if any(_may_change(other, pattern) for other in self._batch for pattern in patterns):
            self._prepare()
        self._batch.append(sink)

    def _delete(self, step: Delete) -> None:
        self._prepare()
        self._recover_near(step.pattern, step.span)
        if remote := self._remote_for(step.pattern):
            found = remote.delete(step.pattern, step.span, step.folders)
        else:
            paths = self.matches(step.pattern, step.span)
            for path in paths:
                self._delete_here(path, step)
            found = bool(paths)
        if step.must_exist and not found:
            raise PathError(f"cannot delete {step.pattern}: it does not exist", step.span)

    def _delete_here(self, path: Path, step: Delete) -> None:
        if not step.folders and not self._transaction.tree.real(path).is_file():
            raise PathError(f"cannot delete {shown(path)}: it is a folder", step.span)
        self._transaction.delete(path, step.span)
        if step.announced:
            self._write(b"Deleted %s\n" % bytes(path if step.pattern[0] == "/" else shown(path)))

    def _commit(self, deletes: Callable[[Path | str], bool]) -> None:
        self._prepare()
        due = self._remote.due(deletes) if self._remote else []
        self.report.tables += self._transaction.commit(deletes)
        if self._remote:
            self._remote.commit(due)

    def _prepare(self) -> None:
        """Run the waiting sinks together, into staged folders."""
        sinks = self.running = self._batch
        if not sinks:
            return
        self._batch = []
        views = with_files([sink.rows for sink in sinks], self._input_files)
        staging = Sinks(self.settings, self._stdout, self._transaction, self._remote_for)
        with ExitStack() as scratch:
            outputs = [staging.output(*pair, scratch) for pair in zip(sinks, views, strict=True)]
            with progress_bar(", ".join(sink.name for sink in sinks), self._engine.progress):
                self.report.add(tally := self._engine.run(outputs))
            for sink, output, rows in zip(sinks, outputs, tally.rows_out, strict=True):
                self.report.written[sink.name] += rows
                staging.deliver(sink, output)
        self.running = ()


def _may_change(step: Step, pattern: str) -> bool:
    match step:
        case Sink(target=Folder(path)) | Delete(path):
            return overlap(path, pattern)
        case Action(paths=paths):
            return paths is None or any(overlap(path, pattern) for path in paths)
    return False


def _needs_it_gone(action: Action, path: Path | str) -> bool:
    return _may_change(action, str(path))
