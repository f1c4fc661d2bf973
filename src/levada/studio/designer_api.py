"""The designer's calls. Those that compile a flow or read its data go to a worker process."""

import asyncio
import os
from collections.abc import AsyncIterator, Callable, Coroutine, Mapping
from contextlib import asynccontextmanager
from itertools import count
from pathlib import Path
from typing import Any, Literal

from fastapi import APIRouter, FastAPI, Request
from fastapi.responses import JSONResponse, Response
from fastapi.routing import APIRoute
from pydantic import BaseModel

from levada.errors import LevadaError, SourceFile, UsageError
from levada.frontends.adf.script import parse_type
from levada.frontends.configs import json_config
from levada.runner.history import History
from levada.settings import Settings
from levada.studio.containers import Containers
from levada.studio.dataflow.reading import flow_file
from levada.studio.dataflow.writing import renamed, written
from levada.studio.json_text import rewritten
from levada.studio.problems import Json, problem
from levada.studio.project import Project
from levada.studio.runs import Runs
from levada.studio.workers import Workers

_TASKS = {
    "outline": "outlines.outline",
    "preview": "previews.preview",
    "statistics": "previews.statistics",
    "lineage": "lineage.lineage",
    "columns": "datasets.columns",
}
_STATUSES = {"outside": 403, "consent": 403, "changed": 409, "internal": 500}
_MOST_RUNS = 200


class File(BaseModel):
    path: str
    text: str = ""
    version: str | None = None


class Draft(BaseModel):
    path: str
    kind: str
    base: str
    model: Json | None = None


class Renaming(File):
    old: str
    new: str


class Subject(BaseModel):
    """A file as it is in the page, and what is asked about it. `others` are the other edits."""

    path: str
    kind: str
    text: str
    others: dict[str, str] = {}
    parameters: dict[str, str] = {}
    runs_code: bool = False
    step: str | None = None
    column: int = 0
    whole: bool = False
    dataset: str | None = None


class _Route(APIRoute):
    """Answers with an error's parts, which the page shows each in its own way."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def explaining(request: Request) -> Response:
            try:
                return await handle(request)
            except LevadaError as error:
                return _response({"problem": problem(error)})

        return explaining


def designer(settings: Settings, folder: Path) -> APIRouter:
    project = Project(folder)
    containers, workers = Containers(settings, project.folder), Workers(project.folder)
    runs = Runs(workers)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        await runs.close()
        await workers.close()

    def message(task: str, subject: Subject) -> Json:
        for path in (subject.path, *subject.others):
            project.path(path)
        given = containers.settings
        given = given._replace(parameters={**given.parameters, **subject.parameters})
        plain = {k: dict(v) if isinstance(v, Mapping) else v for k, v in given._asdict().items()}
        return {"task": task, "settings": plain, "body": subject.model_dump()}

    router = APIRouter(prefix="/api", lifespan=lifespan, route_class=_Route)
    _add_files(router, project, containers)
    _add_runs(router, runs, containers.settings.warehouse)

    @router.get("/project")
    async def describe() -> Json:
        await workers.start()
        return {"name": project.folder.name, "files": await asyncio.to_thread(project.files)}

    @router.get("/catalogue")
    async def catalogue() -> Response:
        blank = Subject(path="new.json", kind="dataflow", text="")
        return _response(await workers.ask(message("catalogue.catalogue", blank)))

    @router.post("/tasks/{task}")
    async def ask(
        task: Literal["outline", "preview", "statistics", "lineage", "columns"],
        subject: Subject,
        request: Request,
    ) -> Response:
        work = asyncio.create_task(workers.ask(message(_TASKS[task], subject)))
        leaving = asyncio.ensure_future(request.receive())  # all that is left is a disconnection
        await asyncio.wait([work, leaving], return_when=asyncio.FIRST_COMPLETED)
        leaving.cancel()
        if work.cancel():
            return Response(status_code=499)
        reply = work.result()
        if task == "outline" and reply.get("answer", {}).get("is_large"):
            workers.in_background(subject.path, message("previews.warm", subject))
        return _response(reply)

    @router.post("/convert")
    async def convert(subject: Subject) -> Response:
        reply = await workers.ask(message("conversions.convert", subject))
        if "answer" in reply:
            reply["answer"] = _kept(reply["answer"], subject.path, project, containers)
        return _response(reply)

    @router.post("/runs")
    async def start(subject: Subject) -> Json:
        asked = subject.model_copy(update={"runs_code": True})  # which is what running means
        return runs.start(message("running.run", asked))

    return router


def _add_files(router: APIRouter, project: Project, containers: Containers) -> None:
    @router.post("/files/read")
    def read(file: File) -> Json:
        return project.read(file.path)

    @router.post("/files/write")
    def write(file: File) -> Json:
        return project.write(file.path, file.text, file.version)

    @router.post("/render")
    def render(draft: Draft) -> Response:
        """The text for an edited model, or the model of a text."""
        source, is_flow = SourceFile(draft.path, draft.base), draft.kind == "dataflow"
        if (model := draft.model) is not None:
            text = written(flow_file(source), model) if is_flow else rewritten(source, model)
            return JSONResponse({"text": text})
        try:
            model = flow_file(source).model if is_flow else json_config(source).mapping()
        except LevadaError as error:
            return JSONResponse({"text": draft.base, "problem": problem(error)})
        try:
            return JSONResponse({"text": draft.base, "model": model})
        except ValueError:
            refusal = UsageError(f"{draft.path} holds a number that is not finite")
            return JSONResponse({"text": draft.base, "problem": problem(refusal)})

    @router.post("/rename")
    def rename(step: Renaming) -> Json:
        return {"text": renamed(flow_file(SourceFile(step.path, step.text)), step.old, step.new)}

    @router.post("/check-type")
    def check_type(type: File) -> None:
        parse_type(SourceFile(type.path, type.text))

    @router.post("/containers/list")
    def entries(folder: File) -> list[Json]:
        return containers.entries(folder.path)

    @router.post("/containers/use")
    def use(container: File) -> None:
        containers.use(container.path)


def _add_runs(router: APIRouter, runs: Runs, warehouse: str) -> None:
    @router.get("/runs")
    def past() -> list[Json]:
        with History(warehouse) as history:
            return [run._asdict() for run in history.runs(limit=_MOST_RUNS)]

    @router.get("/runs/past/{id}")
    def activities(id: str) -> list[Json]:
        with History(warehouse) as history:
            return [each._asdict() for each in history.activities(history.run(id))]

    @router.get("/runs/live/{id}")
    async def live(id: str) -> Json:
        return runs.state(id)

    @router.post("/runs/live/{id}/cancel")
    async def cancel(id: str) -> None:
        await runs.cancel(id)


def _kept(conversion: Json, source: str, project: Project, containers: Containers) -> Json:
    """Save a converted flow as a new factory, beside its source."""
    stem = str(Path(source).with_suffix(""))
    names = (f"{stem}-adf{f'-{number}' if number > 1 else ''}" for number in count(1))
    root = next(name for name in names if not os.path.lexists(project.folder / name))
    notes = conversion["notes"]
    try:
        containers.add(conversion["container"], conversion["place"])
    except UsageError as error:
        notes.append(error.message)
    for name, text in conversion["files"].items():
        project.write(f"{root}/{name}", text, None)
    flows = (name for name in conversion["files"] if name.startswith("dataflow/"))
    return {"path": f"{root}/{next(flows)}", "notes": notes}


def _response(reply: dict[str, Any]) -> Response:
    if "answer" in reply:
        return JSONResponse(reply["answer"])
    found = reply["problem"]
    status = _STATUSES.get(found["kind"], 422)
    return JSONResponse({"code": status, "error": found["message"], "problem": found}, status)
