"""One run of a pipeline: its activities start as their dependencies end, and give it its status."""

import asyncio
from collections import ChainMap
from collections.abc import Coroutine, Iterable, Mapping
from contextlib import nullcontext
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple
from uuid import uuid4

from levada.errors import (
    InternalError,
    LevadaError,
    ParameterError,
)
from levada.frontends.adf.dynamic import ExpressionError, ambient, as_text
from levada.frontends.adf.dynamic.functions.text import guid
from levada.frontends.adf.pipeline.definition import (
    DATA_TYPES,
    Activity,
    Block,
    Pipeline,
    whole_number,
)
from levada.frontends.adf.pipeline.parameters import declared, global_parameters, variable_named
from levada.frontends.adf.pipeline.roots import Cause, system_variables, trigger_roots
from levada.frontends.adf.pipeline.settings import is_secure, policy_of
from levada.pipelines import control
from levada.pipelines.attempt import ActivityError, Attempt, Frame, is_refusal
from levada.pipelines.secrets import HIDDEN, Secrets, has_secret_name
from levada.pipelines.session import Progress, Session
from levada.runner.history import (
    CANCELLED,
    FAILED,
    IN_PROGRESS,
    INACTIVE,
    SKIPPED,
    SUCCEEDED,
    TIMED_OUT,
    ActivityRun,
    PipelineRun,
)

_LONGEST_RECORDED = 2000


class Outcome(NamedTuple):
    """What the activities after one go by: Succeeded, Failed or Skipped."""

    status: str
    error: LevadaError | None = None


class Failure(NamedTuple):
    activity: Activity
    error: LevadaError

    def __str__(self) -> str:
        return f"Operation on target {self.activity.name} failed: {self.error.message}"


class Execution:
    def __init__(
        self,
        session: Session,
        pipeline: Pipeline,
        parameters: Mapping[str, Any],
        cause: Cause,
        caller: Attempt | None = None,
    ) -> None:
        self.session, self.pipeline = session, pipeline
        definition, settings, now = pipeline.definition, session.settings, session.clock.now
        self.secrets: Secrets = caller.execution.secrets if caller else Secrets()
        self.detached: list[asyncio.Task[None]] = caller.execution.detached if caller else []
        self.declared = declared(definition, "variables")
        self.variables = {
            name: each.type() if each.default is None else each.default
            for name, each in self.declared.items()
        }
        self.return_value: dict[str, Any] | None = None
        self.error: LevadaError | None = None
        self._numbers = count(1)
        shared = global_parameters(definition.factory, settings.parameters)
        self.record: PipelineRun = PipelineRun(
            str(uuid4()),
            pipeline.name,
            str(Path(definition.span.source.path).absolute()),
            IN_PROGRESS,
            session.timestamp(),
            trigger=cause.name if cause.scheduled else None,
            scheduled=f"{cause.scheduled:%Y-%m-%dT%H:%M:%SZ}" if cause.scheduled else None,
            parent=caller.execution.record.id if caller else None,
            parameters=self._recorded(parameters, shared, caller),
        )
        roots = caller.roots if caller else {"$now": now, "$known": True, **ambient(settings)}
        roots = {name: roots[name] for name in roots if name.startswith("$")}
        values = {"parameters": dict(parameters), "globalParameters": shared}
        # With a seed, what a pipeline makes of its run's id is repeatable too.
        self.id = self.record.id if settings.seed is None else guid(roots=roots)
        roots |= {
            "pipeline": system_variables(definition, self.id, cause, roots["$now"](), values),
            "variables": lambda name: self.variables[
                variable_named(self.declared, name, None).name
            ],
            **trigger_roots(cause, roots["$now"]()),
        }
        self.frame = Frame({}, ChainMap(), caller.frame.depth + 1 if caller else 0).seeing(roots)

    def _recorded(
        self, parameters: Mapping[str, Any], shared: Mapping[str, Any], caller: Attempt | None
    ) -> dict[str, Any]:
        """A caller may have made any value from a secret, if it knows one."""
        are_suspect = caller and (self.secrets or is_secure(caller.activity, "Input"))
        kinds = declared(self.pipeline.definition, "parameters")
        secret = {name for name in parameters if kinds[name].is_secure or has_secret_name(name)}
        self.secrets.add([parameters[name] for name in secret])
        self.secrets.add_named([dict(parameters), dict(shared), self.variables])
        return {
            name: HIDDEN
            if are_suspect or name in secret or isinstance(value, dict | list)
            else self.secrets.hide(as_text(value))[:_LONGEST_RECORDED]
            for name, value in parameters.items()
        }

    def begin(self, firing: str | None = None) -> bool:
        """False if this firing of a trigger has had its run."""
        if is_new := self.session.history.begin(self.record, firing):
            self.session.tell(Progress(self.record, None, self.frame.depth))
        return is_new

    async def run(self) -> None:
        """After `begin`. A failure is left in `error`; a refusal or a cancellation is raised."""
        status = CANCELLED
        try:
            async with self._turn():
                failure = await self.block(self.pipeline.activities, self.frame)
            if failure:
                self.error = ActivityError(str(failure), failure.error.span)
            status = FAILED if failure else SUCCEEDED
        except LevadaError as refusal:
            status, self.error = FAILED, refusal
            raise
        finally:
            message = self._hidden(self.error).message[:_LONGEST_RECORDED] if self.error else None
            ended = self.session.timestamp()
            self.record = self.record._replace(status=status, ended=ended, error=message)
            self.session.history.end(self.record)
            self.session.tell(Progress(self.record, None, self.frame.depth))

    async def run_with_children(self) -> None:
        """Also those that it does not wait for, which would otherwise end with the process."""
        try:
            await self.run()
            for task in self.detached:  # they may add more
                await task
        except LevadaError as refusal:
            self.error = refusal
        finally:
            await stop_all(self.detached)

    def _turn(self) -> asyncio.Semaphore | nullcontext[None]:
        entry = self.pipeline.definition.properties.at("concurrency")
        if not (most := whole_number(entry, 0, 0, 2**31)):
            return nullcontext()
        return self.session.turns.setdefault(self.pipeline.name, asyncio.Semaphore(most))

    async def block(self, block: Block, frame: Frame) -> Failure | None:
        """Run activities, and give the failure that fails them as a whole, if there is one."""
        outcomes: dict[str, Outcome] = {}
        ended = {activity.key: asyncio.Event() for activity in block}

        async def in_turn(activity: Activity) -> None:
            for key, *_ in activity.dependencies:
                await ended[key].wait()
            is_due = all(outcomes[key].status in wanted for key, wanted, _ in activity.dependencies)
            outcomes[activity.key] = await self._activity(activity, frame, is_due)
            ended[activity.key].set()

        await self.together(map(in_turn, block))
        return _decisive_failure(block, outcomes)

    async def together(self, work: Iterable[Coroutine[Any, Any, None]]) -> None:
        """If one raises, the others are stopped."""
        tasks = [asyncio.create_task(each) for each in work]
        try:
            await asyncio.gather(*tasks)
        finally:
            await stop_all(tasks)

    async def _activity(self, activity: Activity, frame: Frame, is_due: bool) -> Outcome:
        if not is_due or activity.marked_as:
            status = INACTIVE if is_due else SKIPPED
            self._end(self._attempt(activity, frame, 1), status, None)
            marked = ActivityError("it is inactive, and marked as failed", activity.span)
            return Outcome((is_due and activity.marked_as) or SKIPPED, marked)
        for number in count(1):
            attempt, retries, interval = self._attempt(activity, frame, number), 0, 0
            self._note(attempt)
            try:
                attempt.timeout, retries, interval = policy_of(activity, frame.roots)
                await self._perform(attempt)
            except asyncio.CancelledError:
                self._end(attempt, SUCCEEDED if attempt.is_committed else CANCELLED, None)
                raise
            except Exception as cause:
                error = _explained(cause, attempt)
                self._end(attempt, TIMED_OUT if isinstance(cause, TimeoutError) else FAILED, error)
                if is_refusal(error):
                    raise error from None
                if number > retries or isinstance(error, ExpressionError | ParameterError):
                    return Outcome(FAILED, error)
            else:
                self._end(attempt, SUCCEEDED, None)
                break
            await asyncio.sleep(interval)
        return Outcome(SUCCEEDED)

    async def _perform(self, attempt: Attempt) -> None:
        if stub := self.session.checked.stubs.of(self.pipeline, attempt.activity):
            control.stand_in(attempt, stub)
        elif attempt.activity.type in DATA_TYPES:
            from levada.pipelines.data import move_data

            await move_data(attempt)
        else:
            async with asyncio.timeout(
                None if attempt.timeout == float("inf") else attempt.timeout
            ):
                await control.ACTIVITIES[attempt.activity.type](attempt)

    def child(self, pipeline: Pipeline, parameters: Mapping[str, Any], by: Attempt) -> "Execution":
        cause = Cause("PipelineActivity", self.id, parent=(self.pipeline.name, self.id))
        return Execution(self.session, pipeline, parameters, cause, by)

    def _attempt(self, activity: Activity, frame: Frame, number: int) -> Attempt:
        record = ActivityRun(
            self.record.id,
            next(self._numbers),
            activity.name,
            activity.type,
            IN_PROGRESS,
            self.session.timestamp(),
            attempt=number,
            within=frame.within,
            iteration=frame.iteration,
        )
        return Attempt(self, activity, frame, record)

    def _end(self, attempt: Attempt, status: str, error: LevadaError | None) -> None:
        activity = attempt.activity
        if is_secure(activity, "Output") and activity.type not in control.ASSIGNING:
            self.secrets.add(attempt.output)
        shown = error and self._hidden(error, activity)
        attempt.record = attempt.record._replace(
            status=status,
            ended=self.session.timestamp(),
            error=shown.message[:_LONGEST_RECORDED] if shown else None,
            place=str(error.span) if error and error.span else None,
        )
        attempt.frame.results[activity.key] = self._result(attempt, error)
        self._note(attempt, shown)

    def _result(self, attempt: Attempt, error: LevadaError | None) -> dict[str, Any]:
        record = attempt.record
        result: dict[str, Any] = {
            "PipelineName": self.pipeline.name,
            "PipelineRunId": self.id,
            "ActivityRunId": guid(roots=attempt.roots),
            "ExecutionStartTime": record.started,
            "ExecutionEndTime": record.ended,
            "Status": FAILED if error else record.status,
        }
        if record.status in (SKIPPED, INACTIVE):
            return result
        code = "InvalidTemplate" if isinstance(error, ExpressionError) else "2200"
        described = error and {
            "errorCode": error.error_code if isinstance(error, ActivityError) else code,
            "message": error.message,
            "failureType": "UserError",
            "target": record.name,
            "details": [],
        }
        return {**result, "Output": attempt.output, "Error": described}

    def _note(self, attempt: Attempt, error: LevadaError | None = None) -> None:
        self.session.history.note(attempt.record)
        is_secret = attempt.is_secret or is_secure(attempt.activity, "Output")
        is_shown = attempt.record.status == SUCCEEDED and not is_secret
        output = self.secrets.hide_in(attempt.output) if is_shown else None
        notes = tuple(map(self.secrets.hide, attempt.notes))
        self.session.tell(
            Progress(self.record, attempt.record, attempt.frame.depth, output, notes, error)
        )

    def _hidden(self, error: LevadaError, activity: Activity | None = None) -> LevadaError:
        if activity and is_secure(activity, "Input") and not is_refusal(error):
            self.secrets.add(error.message)
            error.hint = "the message is hidden, as the activity has `secureInput`"
        return self.secrets.hide_error(error)


async def stop_all(tasks: list[asyncio.Task[None]]) -> None:
    """Stop those that still run, and wait for them even if this task is cancelled meanwhile."""
    cancelled = None
    for task in tasks:
        if not task.cancelling():
            task.cancel()
    while waiting := [task for task in tasks if not task.done()]:
        try:
            await asyncio.wait(waiting)
        except asyncio.CancelledError as error:
            cancelled = error
    if cancelled:
        raise cancelled


def _explained(cause: Exception, attempt: Attempt) -> LevadaError:
    span = attempt.activity.span
    if isinstance(cause, TimeoutError):
        return ActivityError(f"it timed out after {attempt.timeout:g} s", span, "ActionTimedOut")
    if isinstance(cause, LevadaError):
        cause.span = cause.span or span
        return cause
    return InternalError.caused_by(cause, span)


def _decisive_failure(block: Block, outcomes: Mapping[str, Outcome]) -> Failure | None:
    """ADF's rule: the last activities count, and in place of a skipped one, those before it."""
    counted = set(outcomes) - {key for activity in block for key, *_ in activity.dependencies}
    for activity in reversed(block):
        if activity.key in counted and outcomes[activity.key].status == SKIPPED:
            counted.update(key for key, *_ in activity.dependencies)
    for activity in block:
        status, error = outcomes[activity.key]
        if activity.key in counted and status == FAILED and error:
            return Failure(activity, error)
    return None
