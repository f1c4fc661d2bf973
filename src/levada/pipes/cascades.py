"""Cascades: flows that run in the order of their taps."""

from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import cast

from levada.errors import UsageError
from levada.frontends.pipes.site import call_site
from levada.frontends.pipes.taps import FileTap, FrameTap, SinkMode, Tap
from levada.pipes.flows import Flow, Job
from levada.plan.job import Delete, FlowContext
from levada.runner.paths import mapped, overlap
from levada.runner.run import Run


class Cascade(Job):
    """A flow whose files are newer than its inputs is skipped; a stale one's are replaced."""

    def __init__(self, flows: Sequence[Flow]) -> None:
        if not flows or not all(isinstance(flow, Flow) for flow in flows):
            raise UsageError("a cascade takes connected flows", call_site())
        super().__init__(self._emit, flows[0].connector)
        if any(flow.settings != self.settings for flow in flows):
            raise UsageError("the flows of a cascade need the same settings", call_site())
        feeders = {
            flow: [other for other in flows if other is not flow and _feeds(other, flow)]
            for flow in flows
        }
        try:
            self.flows = list(TopologicalSorter(feeders).static_order())
        except CycleError as error:
            names = " -> ".join(flow.name for flow in error.args[1])
            raise UsageError(
                f"the flows feed each other in a circle: {names}", call_site()
            ) from None
        self.skipped: list[Flow] = []

    def _emit(self, context: FlowContext) -> None:
        self.skipped = []
        for place, flow in enumerate(self.flows):
            is_fed = any(
                _feeds(each, flow) for each in self.flows[:place] if each not in self.skipped
            )
            if context.is_real and not is_fed and _is_current(flow, context):
                self.skipped.append(flow)
                continue
            for tap in dict.fromkeys(flow.definition.outputs):
                if tap.mode is SinkMode.KEEP and _is_an_output(tap, context):
                    context.emit(Delete(context.locate(tap.identifiers[0]), tap.span))
            flow.emit(context)
            frames = [tap for tap in flow.definition.outputs if isinstance(tap, FrameTap)]
            later = (
                tap for each in self.flows[place + 1 :] for tap in each.definition.sources.values()
            )
            if context.is_real and any(tap in frames for tap in later):
                cast(Run, context).finish()


class CascadeConnector:
    def connect(self, *flows: Flow) -> Cascade:
        return Cascade(flows)


def _feeds(writer: Flow, reader: Flow) -> bool:
    return any(
        _is_read_by(output, source, reader.settings.map)
        for output in writer.definition.outputs
        for source in reader.definition.sources.values()
    )


def _is_read_by(output: Tap, source: Tap, prefixes: Mapping[str, str]) -> bool:
    written, read = (
        {mapped(each, prefixes) for each in tap.identifiers} for tap in (output, source)
    )
    if isinstance(output, FileTap) and isinstance(source, FileTap):
        return any(overlap(one, other) for one in written for other in read)
    return bool(written & read)


def _is_an_output(tap: Tap, context: FlowContext) -> bool:
    """A folder that no job wrote is never taken for a stale output."""
    marker = f"{context.locate(tap.identifiers[0])}/_SUCCESS"
    return isinstance(tap, FileTap) and bool(context.files(marker))


def _is_current(flow: Flow, context: FlowContext) -> bool:
    """Only files have a time, and a sink that is to be replaced is never current."""
    sources, sinks = flow.definition.sources.values(), flow.definition.sinks.values()
    if not all(isinstance(tap, FileTap) for tap in (*sources, *sinks)):
        return False

    def times(tap: Tap) -> list[int]:
        found = (context.files(context.locate(path)) for path in tap.identifiers)
        return [Path(file).stat().st_mtime_ns for files in found for file in files or ()]

    if not all(tap.mode is SinkMode.KEEP and _is_an_output(tap, context) for tap in sinks):
        return False
    read, written = list(map(times, sources)), list(map(times, sinks))
    return all(read) and all(written) and max(map(max, read)) < min(map(min, written))
