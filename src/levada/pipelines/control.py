"""The activities that move no data."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from levada.frontends.adf.dynamic import as_text, evaluate, resolved
from levada.frontends.adf.dynamic.values import DEEPEST_VALUE, as_json
from levada.frontends.adf.pipeline import settings
from levada.frontends.adf.pipeline.checking import called
from levada.frontends.adf.pipeline.definition import REQUIRED
from levada.frontends.adf.pipeline.parameters import bound_parameters
from levada.frontends.adf.pipeline.stubs import Stub
from levada.frontends.configs import nests_beyond
from levada.pipelines.attempt import ActivityError, Attempt
from levada.pipelines.secrets import has_secret_name

if TYPE_CHECKING:
    from levada.pipelines.execution import Failure

ASSIGNING = ("SetVariable", "AppendVariable")
_MOST_PASSES = 100_000
_LARGEST_VARIABLE = 4 * 2**20


def stand_in(attempt: Attempt, stub: Stub) -> None:
    attempt.record = attempt.record._replace(stubbed=True)
    if attempt.activity.type not in REQUIRED:
        settings.inputs_of(attempt.activity, attempt.roots)  # a mistake in them still fails it
    attempt.output = stub.output
    if stub.error is not None:
        raise ActivityError(stub.error, None, stub.code)


def _raise_inner(failure: "Failure | None") -> None:
    if failure:
        raise ActivityError(str(failure), failure.error.span, "ActionFailed")


async def _for_each(attempt: Attempt) -> None:
    activity, execution = attempt.activity, attempt.execution
    items = settings.items_of(activity, attempt.roots)
    waiting = enumerate(items, 1)
    failures: dict[int, Failure] = {}

    async def lane() -> None:
        for number, item in waiting:
            frame = attempt.inside.seeing({"item": item})._replace(iteration=number)
            if failure := await execution.block(activity.bodies["activities"], frame):
                failures[number] = failure

    lanes = min(settings.lanes_of(activity, attempt.roots), len(items))
    await execution.together(lane() for _ in range(lanes))
    _raise_inner(failures[min(failures)] if failures else None)


async def _until(attempt: Attempt) -> None:
    """A pass that fails does not stop the loop; the last one gives it its status."""
    activity = attempt.activity
    for number in range(1, _MOST_PASSES + 1):
        frame = attempt.inside._replace(iteration=number)
        failure = await attempt.execution.block(activity.bodies["activities"], frame)
        if settings.typed(activity.setting("expression"), attempt.roots, bool):
            return _raise_inner(failure)
        await asyncio.sleep(0)  # an empty loop must still heed its timeout
    raise ActivityError(f"its condition is still false after {_MOST_PASSES:,} passes")


async def _if(attempt: Attempt) -> None:
    holds = settings.typed(attempt.activity.setting("expression"), attempt.roots, bool)
    body = attempt.activity.bodies["ifTrueActivities" if holds else "ifFalseActivities"]
    _raise_inner(await attempt.execution.block(body, attempt.inside))


async def _switch(attempt: Attempt) -> None:
    activity = attempt.activity
    value = settings.typed(activity.setting("on"), attempt.roots, str)
    cases = [case.at("value").text() for case in activity.setting("cases").each()]
    body = activity.bodies[cases.index(value) if value in cases else "defaultActivities"]
    _raise_inner(await attempt.execution.block(body, attempt.inside))


async def _filter(attempt: Attempt) -> None:
    items = settings.items_of(attempt.activity, attempt.roots)
    condition = attempt.activity.setting("condition")
    kept = [
        item for item in items if settings.typed(condition, {**attempt.roots, "item": item}, bool)
    ]
    attempt.output = {"ItemsCount": len(items), "FilteredItemsCount": len(kept), "Value": kept}


async def _set_variable(attempt: Attempt) -> None:
    activity, execution = attempt.activity, attempt.execution
    if settings.sets_return_value(activity):
        execution.return_value = settings.return_value(activity.setting("value"), attempt.roots)
        attempt.output = {"name": "pipelineReturnValue", "value": execution.return_value}
        _keep_secret(attempt, execution.return_value, "")
        return
    variable, value = settings.assignment(activity, execution.declared, attempt.roots)
    if len(text := as_json(value)) > _LARGEST_VARIABLE or nests_beyond(text, DEEPEST_VALUE):
        raise ActivityError(f"a variable holds at most 4 MB, nested at most {DEEPEST_VALUE} deep")
    attempt.output = {"name": variable.name, "value": value}
    _keep_secret(attempt, value, variable.name)
    if activity.type == "AppendVariable":
        value = [*(execution.variables[variable.name] or ()), value]
    execution.variables[variable.name] = value


def _keep_secret(attempt: Attempt, value: object, name: str) -> None:
    is_secure = any(settings.is_secure(attempt.activity, side) for side in ("Input", "Output"))
    if is_secure or has_secret_name(name):
        attempt.is_secret = True
        attempt.execution.secrets.add(value)
    else:
        attempt.execution.secrets.add_named(value)


async def _execute_pipeline(attempt: Attempt) -> None:
    activity, execution = attempt.activity, attempt.execution
    pipeline = execution.session.checked.pipeline(called(execution.pipeline, activity))
    given = resolved(activity.setting("parameters"), attempt.roots)
    waits = resolved(activity.setting("waitOnCompletion"), attempt.roots).flag()
    parameters = bound_parameters(pipeline.definition, given.mapping(), given.span)
    child = execution.child(pipeline, parameters, attempt)
    attempt.record = attempt.record._replace(child=child.record.id)
    attempt.output = {"pipelineName": pipeline.name, "pipelineRunId": child.id}
    child.begin()
    if not waits:
        execution.detached.append(asyncio.create_task(child.run()))
        await asyncio.sleep(0)  # it must have started, to record a cancellation
        return
    await child.run()
    if child.return_value is not None:
        attempt.output["pipelineReturnValue"] = child.return_value
    if child.error:
        raise ActivityError(child.error.message, child.error.span, "BadRequest")


async def _wait(attempt: Attempt) -> None:
    await asyncio.sleep(settings.wait_of(attempt.activity, attempt.roots))


async def _fail(attempt: Attempt) -> None:
    activity = attempt.activity
    message, code = (
        as_text(evaluate(activity.setting(name), attempt.roots))
        for name in ("message", "errorCode")
    )
    if not message.strip():
        message = f"Failed to interpret {activity.name} fail message or error code"
    raise ActivityError(message, None, code if code.strip() else "ErrorCodeNotString")


ACTIVITIES: dict[str, Callable[[Attempt], Awaitable[None]]] = {
    "AppendVariable": _set_variable,
    "ExecutePipeline": _execute_pipeline,
    "Fail": _fail,
    "Filter": _filter,
    "ForEach": _for_each,
    "IfCondition": _if,
    "SetVariable": _set_variable,
    "Switch": _switch,
    "Until": _until,
    "Wait": _wait,
}
