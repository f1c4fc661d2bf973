"""A flow as every target sees it: its outputs in order, and the names of its steps."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, NoReturn

from levada.errors import LevadaError, Span, UnsupportedError
from levada.frontends import compile_flow, pipeline_at
from levada.plan.job import (
    Action,
    Commit,
    Delete,
    FileChanges,
    Files,
    Folder,
    Print,
    Query,
    Search,
    Sink,
    Step,
    View,
    literal_pattern,
)
from levada.plan.relations import Relation, Scan
from levada.runner.inputs import scans_of
from levada.runner.inspection import Inspection
from levada.runner.paths import is_hidden, overlap, reaches
from levada.settings import Settings

_Found = tuple[Span | None, frozenset[Path]]


class Alias(NamedTuple):
    """A name that the flow gave to a step. A flow may give one name several times."""

    name: str
    number: int


class Output(NamedTuple):
    """A sink. If it `replaces`, the flow first deletes what is at its path."""

    sink: Sink
    replaces: bool = False


class Job(NamedTuple):
    """No output of a batch is written until the checks of them all have passed."""

    path: Path
    batches: Sequence[Sequence[Output] | Print]
    aliases: dict[Span | None, Alias]
    files: Callable[[str], Sequence[str] | None]
    settings: Settings
    searches: Mapping[_Found, Sequence[Search]]

    @property
    def outputs(self) -> list[Output]:
        return [each for batch in self.batches if not isinstance(batch, Print) for each in batch]

    def files_here(self, scan: Scan) -> list[str]:
        """What a scan would read on this machine now, which may be nothing."""
        return [file for pattern in scan.paths for file in self.files(pattern) or ()]

    def searches_of(self, scan: Scan) -> Sequence[Search]:
        """What finds a scan's files on each run; nothing if its own paths do."""
        return self.searches.get(_found(self.files_here(scan), scan.span), ())


def _found(files: Sequence[str], span: Span | None) -> _Found:
    return span, frozenset(Path(file).resolve() for file in files)


def _is_hidden_from(searches: Sequence[Search], file: str) -> bool:
    path, folders = Path(file).absolute(), [Path(each.folder).absolute() for each in searches]
    below = [path.relative_to(each).parts for each in folders if path.is_relative_to(each)]
    return bool(below) and all(any(map(is_hidden, names)) for names in below)


def refusal(what: str, span: Span | None, hint: str | None = None) -> UnsupportedError:
    return UnsupportedError(f"cannot convert {what}", span, hint)


class Reading(Inspection):
    """Keeps every step that is offered, even one whose name is given again.

    It opens no database, and lets no row of today's data become part of the plan.
    """

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.offered: list[tuple[str, Callable[[], View]]] = []
        self.searches: dict[_Found, Sequence[Search]] = {}

    def offer(
        self, name: str, view: Callable[[], View], typed: Callable[[], View] | None = None
    ) -> None:
        super().offer(name, view, typed)
        self.offered.append((name, typed or view))

    def searched(
        self, files: Sequence[str], searches: Sequence[Search] | None, span: Span | None
    ) -> None:
        if searches is None:
            raise refusal("an input whose files are chosen by their times, or by a list", span)
        if not files:
            raise refusal("an input that has no file here", span, "put a sample there")
        for file in (file for file in files if _is_hidden_from(searches, file)):
            hint = "converted code skips names that start with `_` or `.`; rename it"
            raise refusal(f"a read of {file}", span, hint)
        self.searches[_found(files, span)] = searches

    def table(self, name: str, span: Span | None) -> NoReturn:
        raise refusal("an input that is a table", span)

    def query(self, query: Query) -> NoReturn:
        raise refusal("an input that is a query", query.span)

    def evaluate(self, view: View) -> NoReturn:
        hint = "state its columns, types or values in the flow"
        raise refusal("a step whose shape depends on today's rows", view.relation.span, hint)


def read_job(path: str, settings: Settings) -> Job:
    if pipeline := pipeline_at(path):
        raise refusal("a pipeline", pipeline.span, "convert each of its data flows")
    flow = Reading(settings)
    compile_flow(path, flow)
    return job_of(flow, path)


def job_of(flow: Reading, path: str) -> Job:
    for reason, span in flow.doubts:
        raise refusal(f"a flow that depends on what is not here: {reason}", span)
    if not flow.sinks:
        raise refusal(f"{path}: it has no output", None)
    batches, aliases = list(_batches(flow.steps)), _aliases(flow.offered)
    return Job(Path(path), batches, aliases, flow.files, flow.settings, flow.searches)


def _aliases(offered: Sequence[tuple[str, Callable[[], View]]]) -> dict[Span | None, Alias]:
    """By span, which a node keeps through rewrites. It belongs to the first step that has it."""
    aliases: dict[Span | None, Alias] = {}
    seen: set[Relation] = set()
    for number, (name, view) in enumerate(offered):
        with suppress(LevadaError):  # of a step that no output uses
            pending = [view().relation]
            while pending:
                if (node := pending.pop()) not in seen:
                    seen.add(node)
                    pending += node.inputs
                    aliases.setdefault(node.span, Alias(name, number))
    aliases.pop(None, None)
    return aliases


def _batches(steps: Sequence[Step]) -> Iterator[list[Output] | Print]:
    batch: list[Output] = []
    deletions: list[Delete] = []
    read: list[str] = []
    for step in (*steps, Commit()):
        paths = _paths_read(step) if isinstance(step, Sink) else []
        follows = any(_overwrites(each.sink, paths) for each in batch)
        if batch and (follows or isinstance(step, Commit)):
            yield batch
            batch = []
        match step:
            case Action(description, span=span) | FileChanges(description, span=span):
                raise refusal(f"a command ({description})", span, "do it beside the result")
            case Print():
                yield step
            case Delete():
                deletions.append(step)
            case Sink():
                read += paths
                if _overwrites(step, read):
                    raise refusal("an output that replaces one of the flow's inputs", step.span)
                for each in deletions:
                    if any(overlap(each.pattern, path) for path in paths):
                        raise refusal("the deletion of what a later step reads", each.span)
                own = [each for each in deletions if _clears(each, step)]
                deletions = [each for each in deletions if each not in own]
                batch.append(Output(step, replaces=bool(own)))
    if deletions:
        hint = "only a folder that the flow then writes can be deleted"
        raise refusal(f"the deletion of {deletions[0].pattern}", deletions[0].span, hint)


def _paths_read(sink: Sink) -> list[str]:
    return [path for scan in scans_of(sink.rows) for path in scan.paths]


def _overwrites(sink: Sink, paths: Sequence[str]) -> bool:
    target = sink.target
    return isinstance(target, Folder | Files) and any(
        reaches(path, _written(target)) for path in paths
    )


def _written(target: Folder | Files) -> str:
    """Files that are only added to a folder leave its others as they are."""
    if isinstance(target, Folder) or target.clears or not hasattr(target.format, "part_name"):
        return target.path
    return f"{target.path}/{target.name(target.format.part_name(0))}"


def _clears(deletion: Delete, sink: Sink) -> bool:
    if not isinstance(sink.target, Folder) or deletion.must_exist or not deletion.folders:
        return False
    return deletion.pattern.rstrip("/") == literal_pattern(sink.target.path).rstrip("/")
