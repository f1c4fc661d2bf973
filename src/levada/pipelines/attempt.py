"""One attempt at an activity: what its code is given, and what it fills in."""

from collections import ChainMap
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from levada.errors import (
    AlreadyWrittenError,
    InternalError,
    LevadaError,
    Span,
    UnsupportedError,
    UsageError,
)
from levada.frontends.adf.dynamic import ExpressionError, Roots
from levada.frontends.adf.pipeline.definition import Activity
from levada.runner.history import ActivityRun

if TYPE_CHECKING:
    from levada.pipelines.execution import Execution


def is_refusal(error: LevadaError) -> bool:
    """Azure would not have failed here, so no failure path may run as if it had."""
    from levada.frontends.adf.data.places import UnmappedError

    ours = UnsupportedError | UsageError | UnmappedError | InternalError | AlreadyWrittenError
    return isinstance(error, ours)


class ActivityError(LevadaError):
    """An activity failed in a way that ADF has a message and a code for."""

    code = "activity"

    def __init__(self, message: str, span: Span | None = None, error_code: str = "") -> None:
        super().__init__(message, span)
        self.error_code = error_code


class Frame(NamedTuple):
    """Where an activity runs. `results` are what `activity('…')` gives, by lower-case name."""

    roots: Roots
    results: ChainMap[str, dict[str, Any]]
    depth: int
    within: int | None = None
    iteration: int | None = None

    def seeing(self, roots: Mapping[str, Any]) -> "Frame":
        """With more roots, and results that stay its own."""
        results = self.results.new_child()

        def result(name: str) -> dict[str, Any]:
            if name.lower() not in results:
                raise ExpressionError(f"the activity `{name}` has not run")
            return results[name.lower()]

        return self._replace(roots={**self.roots, **roots, "activity": result}, results=results)


@dataclass
class Attempt:
    """Once it `is_committed`, its outputs are in place, and a cancellation comes too late."""

    execution: "Execution"
    activity: Activity
    frame: Frame
    record: ActivityRun
    timeout: float = 0
    output: Any = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    is_committed: bool = False
    is_secret: bool = False

    @property
    def roots(self) -> Roots:
        return self.frame.roots

    @property
    def inside(self) -> Frame:
        """The frame of the activities that it holds."""
        return self.frame._replace(depth=self.frame.depth + 1, within=self.record.number)
