"""Flows from Python: load one, swap its sources for frames, run it, and get rows back."""

import codecs
import io
import operator
import os
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, Any, BinaryIO, cast

from levada.engines import Engine, open_engine
from levada.errors import UnknownNameError, UnverifiableError, UsageError, did_you_mean
from levada.frontends import allow_deep_flows, compile_flow, pipeline_at
from levada.plan.job import FlowContext, Sink, TableTarget, View
from levada.plan.relations import Limit
from levada.runner.inspection import Inspection
from levada.runner.report import Report
from levada.runner.run import Run
from levada.settings import Settings, load_settings

if TYPE_CHECKING:
    from levada.pipelines import PipelineResult
    from levada.rows import Rows


def load_flow(
    path: str | os.PathLike[str],
    *,
    sources: Mapping[str, Any] | None = None,
    spark: Any = None,
    **settings: Any,
) -> "LoadedFlow":
    """The flow in a file: a Pig script, an ADF data flow, a Pinot job spec or a script of pipes.

    `sources` are frames to read in place of inputs. `spark` is a SparkSession to run on. The
    settings are the command line's: `engine`, `parameters`, `map`, `warehouse`, `now` and so on.
    """
    if pipeline := pipeline_at(os.fspath(path)):
        hint = "run it with `levada.run_pipeline`, or load one of its data flows"
        raise UsageError(f"`{pipeline.name}` is a pipeline, not one flow", hint=hint)
    compile = partial(compile_flow, os.fspath(path))
    return LoadedFlow(compile, sources or {}, spark, python_settings(settings, spark))


def run_pipeline(
    path: str | os.PathLike[str],
    *,
    parameters: Mapping[str, Any] | None = None,
    skip_waits: bool = False,
    spark: Any = None,
    **settings: Any,
) -> "PipelineResult":
    """Run an ADF pipeline as `levada run` does. If it fails, its result says so."""
    from levada import pipelines
    from levada.frontends.adf.dynamic import as_text

    if not (pipeline := pipeline_at(os.fspath(path))):
        raise UsageError(f"{path} is not a pipeline", hint="`levada.load_flow` takes other flows")
    texts = {name: as_text(value) for name, value in (parameters or {}).items()}
    chosen, engine = python_settings({**settings, "parameters": texts}, spark), None
    if spark is not None:
        from levada.engines.spark import SparkEngine

        engine = SparkEngine(chosen, spark)
    clock = pipelines.Clock(skips=skip_waits)
    return pipelines.run_pipeline(pipeline, chosen, clock=clock, engine=engine)


def python_settings(given: Mapping[str, Any], spark: Any = None) -> Settings:
    for name in given.keys() - set(Settings._fields):
        hint = did_you_mean(name, Settings._fields)
        raise UsageError(f"there is no setting `{name}`", hint=hint)
    if spark is not None and given.get("engine", "spark") != "spark":
        raise UsageError(f"`spark=` cannot go with the engine `{given['engine']}`")
    values = {name: _as_typed(name, each) for name, each in given.items() if each is not None}
    return load_settings(values if spark is None else {**values, "engine": "spark"})


def _as_typed(name: str, value: Any) -> Any:
    """What the command line would have given, where Python has paths and numbers."""
    default = Settings._field_defaults[name]
    if isinstance(default, Mapping):
        if not isinstance(value, Mapping):
            raise UsageError(f"`{name}` must be a dict, not {value!r}")
        for key in (key for key, item in value.items() if item is None):
            raise UsageError(f"`{name}` has None for `{key}`", hint="give it text, or leave it out")
        return {str(key): str(item) for key, item in value.items()}
    if isinstance(default, tuple):
        is_many = isinstance(value, Iterable) and not isinstance(value, str)
        return list(map(str, value if is_many else [value]))
    if isinstance(default, bool):
        if value not in (True, False):
            raise UsageError(f"`{name}` must be True or False, not {value!r}")
        return bool(value)
    return _whole(name, value) if name == "seed" else str(value)


def _whole(name: str, value: Any) -> int:
    try:
        return operator.index(value)
    except TypeError:
        raise UsageError(f"`{name}` must be a whole number, not {value!r}") from None


class LoadedFlow:
    """A flow and its settings. Each call compiles it afresh, so it sees the files as they are."""

    def __init__(
        self,
        compile: Callable[[FlowContext], None],
        sources: Mapping[str, Any],
        spark: Any,
        settings: Settings,
    ) -> None:
        self._compile = compile
        self._spark = spark
        self.settings = settings
        self._frames = {}
        if sources:
            from levada.formats.frames import frame_table

            self._frames = {str(name): frame_table(frame) for name, frame in sources.items()}

    def with_sources(self, sources: Mapping[str, Any]) -> "LoadedFlow":
        """The same flow on frames, each given for a path, a table, or the step that reads one."""
        return LoadedFlow(self._compile, {**self._frames, **sources}, self._spark, self.settings)

    @property
    def steps(self) -> list[str]:
        return list(self._inspected().views)

    @property
    def sinks(self) -> list[str]:
        return list(_sinks(self._inspected()))

    def run(self) -> Report:
        """Run it as `levada run` does: its outputs are written, all or none."""
        if self._frames:
            with suppress(UnverifiableError):
                self._inspected()  # a script writes as it goes, so a mistyped source must show now
        stdout = getattr(sys.stdout, "buffer", None) or cast(BinaryIO, _Printer())
        with self._engine() as engine, Run(self.settings, stdout, engine) as job:
            self._compile_into(job)
            return job.finish()

    def collect(self) -> dict[str, "Rows"]:
        """What each sink would be given, by its name. Nothing is written."""
        flow = self._inspected()
        sinks = _sinks(flow)
        return dict(zip(sinks, self._rows(flow, list(sinks.values())), strict=True))

    def rows(self, name: str | None = None, *, limit: int | None = None) -> "Rows":
        """The rows at a step or a sink; by default, at the last step. Nothing is written."""
        flow = self._inspected()
        sinks = _sinks(flow)
        if name is not None and name not in flow.views:
            if name not in sinks:
                known = dict.fromkeys([*flow.views, *sinks])
                hint = did_you_mean(name, known) or f"there are {', '.join(known)}"
                raise UnknownNameError(f"there is no step or sink `{name}`", hint=hint)
            view = sinks[name]
        else:
            view = flow.view(name, typed=True)
        if limit is not None:
            if not 0 <= (limit := _whole("limit", limit)) < 2**63:
                raise UsageError(f"`limit` cannot be {limit}")
            view = view._replace(relation=Limit(view.relation, limit, span=view.relation.span))
        return self._rows(flow, [view])[0]

    def _rows(self, flow: Inspection, views: Sequence[View]) -> list["Rows"]:
        from levada.rows import Rows

        if not views:
            return []
        with self._engine() as engine:
            tables = flow.tables(views, engine)
        return [
            Rows(table, [column.type for column in view.columns])
            for table, view in zip(tables, views, strict=True)
        ]

    def _inspected(self) -> Inspection:
        flow = Inspection(self.settings)
        self._compile_into(flow)
        return flow

    def _compile_into(self, context: FlowContext) -> None:
        allow_deep_flows()
        if not self._frames:
            self._compile(context)
            return
        from levada.runner.stand_ins import StandIns

        swapping = StandIns(context, self._frames)
        self._compile(cast(FlowContext, swapping))
        swapping.require_all_used()

    @contextmanager
    def _engine(self) -> Iterator[Engine]:
        if self._spark is None:
            engine = open_engine(self.settings)
        else:
            from levada.engines.spark import SparkEngine

            engine = SparkEngine(self.settings, self._spark)
        with closing(engine):
            yield engine


def _sinks(flow: Inspection) -> dict[str, View]:
    """A name that comes again is numbered: `a`, `a#2`."""
    seen: Counter[str] = Counter()
    views = {}
    for sink in flow.sinks:
        seen[sink.name] += 1
        views[sink.name if seen[sink.name] == 1 else f"{sink.name}#{seen[sink.name]}"] = (
            sink_values(sink)
        )
    return views


def sink_values(sink: Sink) -> View:
    """A table's rows are typed already, but may have columns that are only for its upkeep."""
    if not isinstance(sink.target, TableTarget):
        return sink.fields
    columns = dict(zip(sink.rows.names, sink.rows.columns, strict=True))
    names = sink.fields.names if set(sink.fields.names) <= set(columns) else sink.rows.names
    return View(sink.rows.relation, tuple(columns[name] for name in names), names)


class _Printer(io.RawIOBase):
    """Bytes for a standard output that takes only text, as a notebook's does."""

    def __init__(self) -> None:
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")

    def write(self, data: Any) -> int:
        sys.stdout.write(self._decoder.decode(data))
        return len(data)
