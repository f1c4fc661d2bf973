"""A job is steps and effects, not one query: what a front end hands over, and what it may ask."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, NamedTuple, Protocol

from levada.errors import Span
from levada.plan.expressions import Column
from levada.plan.format import Format
from levada.plan.relations import Relation
from levada.plan.types import DataType
from levada.settings import Settings

if TYPE_CHECKING:
    import pyarrow as pa


class View(NamedTuple):
    """Some columns of a relation, under the names that a user sees."""

    relation: Relation
    columns: tuple[Column, ...]
    names: tuple[str, ...]


class Folder(NamedTuple):
    """A new folder of part files. `extras` are further files in it, by name."""

    path: str
    format: Format
    extras: tuple[tuple[str, bytes], ...] = ()


class Files(NamedTuple):
    """Files to add to a folder. They replace those of the same names, or if it `clears`, all.

    `name` gives each its path in the folder, from the one that the format wrote it under. If they
    are written `whole`, the format gets all of the rows as one part. If they are this sink's
    `alone`, it is an error for an earlier one to have written them.
    """

    path: str
    format: Format
    name: Callable[[str], str]
    whole: bool = False
    clears: bool = False
    alone: bool = False


class TableTarget(NamedTuple):
    """A table, by its name in the warehouse or as `URL#name`. It evolves to take the rows.

    The other fields are those of `levada.tables.Options`. The further mode `empty` takes no rows,
    and removes those of a table that exists.
    """

    name: str
    mode: str = "append"
    key: tuple[str, ...] = ()
    also_remove: tuple[tuple[str | int, ...], ...] = ()
    frozen: bool = False
    partition_by: tuple[str, ...] = ()
    declared: "pa.Schema | None" = None
    properties: Mapping[str, str] = MappingProxyType({})
    expected: Mapping[str, str] = MappingProxyType({})
    # For a write that depends on its own rows. Given the target, the folder of Parquet files that
    # the engine wrote and the table's properties, it gives the final target and notes for the user.
    settle: "Callable[..., tuple[TableTarget, list[str]]] | None" = None
    thaw: str = ""  # what to tell a user whose rows a frozen table refuses
    before_sql: tuple[str, ...] = ()
    after_sql: tuple[str, ...] = ()


# In a `merge`, the column that says `insert`, `update`, `upsert` or `delete` of each row.
ACTION = "_levada_action"


class TableLayout(NamedTuple):
    """A table's columns by name, and those that it is partitioned by."""

    types: Mapping[str, DataType]
    partition_by: tuple[str, ...]
    properties: Mapping[str, str] = MappingProxyType({})


class Console(NamedTuple):
    """Standard output: one column of bytes, a line for each row."""

    header: str | None = None


class Capture(NamedTuple):
    """This process's memory."""

    keep: Callable[["pa.Table"], None]


class Sink(NamedTuple):
    """Rows to write. `fields` are the same values before they were formatted, for lineage."""

    name: str
    rows: View
    target: Folder | Files | TableTarget | Console | Capture
    fields: View
    span: Span | None


class Delete(NamedTuple):
    """Remove what a pattern matches. Later steps see it gone, but it stays until they succeed.

    Without `folders`, a folder is an error. If `announced`, each path is named on standard output.
    """

    pattern: str
    span: Span | None
    must_exist: bool = False
    folders: bool = True
    announced: bool = False


def literal_pattern(path: str) -> str:
    """The pattern that matches this path only."""
    return re.sub(r"[*?\[{}\\]", r"\\\g<0>", path)


class FileChanges(NamedTuple):
    """Whole files to make, and files or folders to remove, in the flow's last commit.

    Each of `made` is a path, and a function that writes its content to another. What the flow
    itself has replaced since this step is not removed.
    """

    description: str
    made: tuple[tuple[str, Callable[[Path], object]], ...]
    removed: tuple[str, ...]
    span: Span | None


class Query(NamedTuple):
    """A user's SELECT in a database's dialect. `table` gives the rows for a schema and a name.

    It goes as written to the URL `server`, unless a table that it names `is_elsewhere`.
    """

    sql: str
    dialect: str
    table: Callable[[str, str], View]
    span: Span | None
    server: str | None = None
    is_elsewhere: Callable[[str, str], bool] = lambda *_: False


class Commit(NamedTuple):
    """Run the sinks since the last commit, and make all of their outputs appear, or none."""


class Print(NamedTuple):
    """Text for standard output."""

    text: str


class Action(NamedTuple):
    """An effect outside any transaction, such as a shell command. Only a real run performs it.

    `paths` are the patterns that it reads or changes, or None if it may touch anything. What
    `perform` gives is for standard output.
    """

    description: str
    perform: Callable[[], Iterable[bytes] | None]
    span: Span | None
    paths: tuple[str, ...] | None = None


Step = Sink | Delete | FileChanges | Commit | Print | Action


class Search(NamedTuple):
    """The files at any depth of a folder that a front end would pick.

    The regexes are Java's. `wanted` and `unwanted` match a whole path that has `shown` in place of
    the folder.
    """

    folder: str
    shown: str
    wanted: str
    ignored: str  # the names of files and folders that are no data
    unwanted: str = ""
    has_own_headers: bool = False  # each file's header names its columns, not the first one's


class FlowContext(Protocol):
    """A front end's whole view of the world. Running and inspecting a flow each provide one."""

    @property
    def settings(self) -> Settings: ...

    @property
    def is_real(self) -> bool:
        """False while a flow is only inspected: then it may run no command and need no data."""

    @property
    def reads_data(self) -> bool:
        """False under `check`, which compiles a flow without its data or its parameters."""

    def emit(self, step: Step) -> None:
        """Add a step. It runs when the flow has compiled, or sooner if `files` depends on it."""

    def offer(
        self, name: str, view: Callable[[], View], typed: Callable[[], View] | None = None
    ) -> None:
        """Name a step that can be previewed; its columns are as a user would have them shown.

        If that makes them text, `typed` has the values themselves.
        """

    def stand_in(self, name: str, span: Span | None) -> View | None:
        """The frame that a caller in Python gave for a source, by the source's name or path.

        Scans are swapped without it: only a front end that looks into files for columns must ask.
        """

    def locate(self, path: str) -> str:
        """Where a path in the flow is here, after `--map`."""

    def files(self, pattern: str) -> Sequence[str] | None:
        """The files that a pattern names once the earlier steps have run; None if it names nothing.

        They may be staged under other names. Hidden files count only if the pattern spells them.
        """

    def matches(self, pattern: str, span: Span | None) -> Sequence[Path]:
        """For an action: the files and folders, hidden or not, that a pattern names right now."""

    def table(self, name: str, span: Span | None) -> View:
        """A table's rows. Earlier writes to it are committed first.

        An inspection raises `UnverifiableError` if the table is not in the warehouse yet.
        """

    def query(self, query: Query) -> View:
        """A query's rows. Translated, it can read the tables that it is given, and nothing else."""

    def layout(self, name: str) -> TableLayout | None:
        """A table of the warehouse as it is now, committing nothing; None for any other name."""

    def evaluate(self, view: View) -> "pa.Table":
        """Rows that the rest of the flow depends on, computed now. Nothing is committed.

        An inspection raises `UnverifiableError` if it reads no data, or an input is missing.
        """

    def searched(
        self, files: Sequence[str], searches: Sequence[Search] | None, span: Span | None
    ) -> None:
        """Note how a scan's files were found, for converted code. None if names did not decide."""

    def unverified(self, reason: str, span: Span | None) -> None:
        """Note what could not be checked without data."""
