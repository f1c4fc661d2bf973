"""Looking at a flow without running it: nothing is written, deleted or executed."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from levada.engines import Engine, Output, open_engine
from levada.errors import (
    DataError,
    PathError,
    Span,
    UnknownNameError,
    UnverifiableError,
    UsageError,
    did_you_mean,
)
from levada.formats.lines import Lines
from levada.plan.job import (
    Action,
    Commit,
    Console,
    Files,
    Folder,
    Query,
    Search,
    Sink,
    Step,
    TableLayout,
    TableTarget,
    View,
)
from levada.plan.relations import Limit
from levada.runner.file_tree import FileTree
from levada.runner.heads import Heads
from levada.runner.inputs import input_files, with_files
from levada.runner.modules import make_importable
from levada.runner.paths import is_local, mapped, reaches
from levada.runner.progress import progress_bar
from levada.settings import Settings

if TYPE_CHECKING:
    import pyarrow as pa

# Records of each large input.
_FIRST_TRY = 10_000
SAMPLE = 100_000


class Rows(NamedTuple):
    """A sample comes from the first records of large inputs, so its totals are too small."""

    table: "pa.Table"
    is_sample: bool = False


class Inspection:
    is_real = False

    def __init__(self, settings: Settings, *, connects: bool = True) -> None:
        """Unless it `connects`, it asks no database for a table's columns."""
        make_importable(settings.py_files)
        self.settings = settings
        self.reads_data = connects
        self.steps: list[Step] = []
        self.views: dict[str, Callable[[], View]] = {}
        self._typed_views: dict[str, Callable[[], View]] = {}
        self.doubts: list[tuple[str, Span | None]] = []
        self._tree = FileTree({})
        self._steps_before: dict[str, int] = {}  # each path's last mention

    def emit(self, step: Step) -> None:
        self.steps.append(step)

    def offer(
        self, name: str, view: Callable[[], View], typed: Callable[[], View] | None = None
    ) -> None:
        self.views.pop(name, None)
        self.views[name] = view
        self._typed_views[name] = typed or view

    def stand_in(self, name: str, span: Span | None) -> View | None:
        return None

    def searched(
        self, files: Sequence[str], searches: Sequence[Search] | None, span: Span | None
    ) -> None:
        pass

    def unverified(self, reason: str, span: Span | None) -> None:
        self.doubts.append((reason, span))

    def locate(self, path: str) -> str:
        self._steps_before[place := mapped(path, self.settings.map)] = len(self.steps)
        return place

    def files(self, pattern: str) -> Sequence[str] | None:
        return self._tree.files(pattern, None) if is_local(pattern) else None

    def matches(self, pattern: str, span: Span | None) -> Sequence[Path]:
        return self._tree.matches(pattern, span, hidden=True)

    def layout(self, name: str) -> TableLayout | None:
        from levada.runner.tables import layout

        return layout(self.locate(name), self.settings.warehouse)

    def table(self, name: str, span: Span | None) -> View:
        from levada.runner.tables import table_view

        name = self.locate(name)
        for sink in self.sinks:
            if isinstance(sink.target, TableTarget) and sink.target.name == name:
                raise UnverifiableError("this table is first written by the flow itself", span)
        if "://" in name and not name.startswith("kiji://") and not self.reads_data:
            raise UnverifiableError("a database's columns are known only when it is read", span)
        try:
            return table_view(name, self.settings.warehouse, span)
        except UnknownNameError as error:
            raise UnverifiableError(error.message, span, error.hint) from None

    def evaluate(self, view: View) -> "pa.Table":
        if not self.reads_data:
            raise UnverifiableError("this depends on the data", view.relation.span)
        try:
            return self.rows(view)
        except PathError as error:
            raise UnverifiableError(error.message, error.span, error.hint) from None

    def query(self, query: Query) -> View:
        from levada.runner.queries import query_view

        return query_view(query, self.settings, connects=self.reads_data)

    @property
    def sinks(self) -> list[Sink]:
        return [step for step in self.steps if isinstance(step, Sink)]

    def stages(self) -> Iterator[list[Sink] | Step]:
        """The sinks that run together, and the other steps between them."""
        batch: list[Sink] = []
        for step in (*self.steps, Commit()):
            if isinstance(step, Sink):
                batch.append(step)
                continue
            if batch and isinstance(step, Commit | Action):
                yield batch
                batch = []
            if not isinstance(step, Commit):
                yield step

    def sql(self, sinks: Sequence[Sink]) -> list[str]:
        views = with_files(
            [sink.rows for sink in sinks], lambda path, _: self.files(path) or [path]
        )
        outputs = [
            Output(view, sink.target.format, Path(sink.target.path))
            if isinstance(sink.target, Folder | Files)
            else Output(view, Lines(), Path(), shown=isinstance(sink.target, Console))
            for sink, view in zip(sinks, views, strict=True)
        ]
        with closing(open_engine(self.settings)) as engine:
            return engine.explain(outputs)

    def view(self, name: str | None, *, typed: bool = False) -> View:
        """A named step, or the last one."""
        if not self.views:
            raise UsageError("this flow has no steps")
        if name is not None and name not in self.views:
            hint = did_you_mean(name, self.views) or f"the steps are {', '.join(self.views)}"
            raise UnknownNameError(f"there is no step `{name}`", hint=hint)
        return (self._typed_views if typed else self.views)[name or next(reversed(self.views))]()

    def rows(self, view: View, limit: int | None = None) -> "pa.Table":
        """All of a view's rows, or the first. It reads no more of a large input than they need."""
        return self.first_rows(view, limit).table

    def first_rows(self, view: View, limit: int | None, *, may_sample: bool = False) -> Rows:
        """With `may_sample`, a large input is never read to its end."""
        (view,) = with_files([view], self._input_files)
        with closing(open_engine(self.settings)) as engine:

            def first(rows: View) -> "pa.Table":
                if limit is not None:
                    limited = Limit(rows.relation, limit, span=rows.relation.span)
                    rows = rows._replace(relation=limited)
                return _collected([rows], engine)[0]

            if limit is None or not (heads := Heads.of(view)).kept:
                return Rows(first(view))
            enough = heads.enough(limit)
            sizes = [_FIRST_TRY] if enough is not None and limit < _FIRST_TRY else []
            for records in sizes + ([SAMPLE] if may_sample or enough is not None else []):
                try:
                    table = first(heads.cut(records))
                except DataError:
                    if enough is not None:
                        raise
                    break  # such as an assertion on a total, which only the whole input can fail
                if enough is not None and len(table) >= enough:
                    return Rows(table)
                if may_sample and records == SAMPLE:
                    return Rows(table, is_sample=True)
            return Rows(first(view))

    def tables(self, views: Sequence[View], engine: Engine) -> list["pa.Table"]:
        return _collected(with_files(views, self._input_files), engine)

    def _input_files(self, pattern: str, span: Span | None) -> list[str]:
        """What is there now is not what the flow would read after its own output."""
        for step in self.steps[: self._steps_before.get(pattern, 0)]:
            target = step.target if isinstance(step, Sink) else None
            if isinstance(target, Folder) and reaches(pattern, target.path):
                hint = "look at the step that is stored there, or run the flow"
                raise UnverifiableError(
                    "this input is first written by the flow itself", span, hint
                )
        return input_files(self._tree, pattern, span)


def _collected(views: Sequence[View], engine: Engine) -> list["pa.Table"]:
    from levada.formats.arrow_file import ArrowFile, read_folder

    if bare := next((view for view in views if not view.columns), None):
        raise DataError("this step has no columns", bare.relation.span)
    with tempfile.TemporaryDirectory(prefix="levada-") as scratch:
        outputs = [
            Output(view, ArrowFile(), Path(tempfile.mkdtemp(dir=scratch)), shown=True)
            for view in views
        ]
        with progress_bar("preview", engine.progress):
            engine.run(outputs)
        return [read_folder(output.folder) for output in outputs]
