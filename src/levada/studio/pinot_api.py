"""The calls of Pinot's controller and broker."""

import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request
from fastapi.responses import JSONResponse, PlainTextResponse
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException

from levada.errors import LevadaError, SourceFile, UnknownNameError
from levada.frontends.configs import Entry, json_config
from levada.frontends.pinot.table import Table, raw_name, table_name
from levada.pinot.broker import Broker
from levada.pinot.catalogue import Catalogue


async def _body(request: Request) -> Entry:
    """JSON, as the whole body or as its one part."""
    if request.headers.get("content-type", "").startswith("multipart/"):
        async with request.form() as form:
            part = next(iter(form.values()), "")
            data = part.encode() if isinstance(part, str) else await part.read()
    else:
        data = await request.body()
    return json_config(SourceFile("<request>", data.decode("utf-8-sig", "replace")))


Body = Annotated[Entry, Depends(_body)]
Status = dict[str, Any]


def _status(text: str) -> Status:
    return {"unrecognizedProperties": {}, "status": text}


def _own(entry: Entry) -> Entry:
    """A part of a request as a config by itself, which is how it is kept."""
    return json_config(SourceFile(f"<{entry.route[-1]}>", json.dumps(entry.value, indent=2)))


def _config(table: Table) -> dict[str, Any]:
    return {**table.config.value, "tableName": f"{table.name}_OFFLINE"}


def _same(given: str, name: str, config: Entry) -> None:
    if given != raw_name(name):
        raise config.error(f"the request is for `{name}`, and its body for `{given}`")


def controller(catalogue: Catalogue) -> APIRouter:
    router = APIRouter()

    def put_table(config: Entry, schema: Entry | None, *, update: bool) -> Table:
        try:
            return catalogue.put_table(config, schema, update=update)
        except UnknownNameError as error:
            raise HTTPException(404 if update and not error.span else 400, str(error)) from None

    def put_configs(body: Entry, *, update: bool) -> Table:
        config = body.at("realtime") if body.at("realtime").value else body.need("offline")
        _same(table_name(config), body.need("tableName").text(), config)
        return put_table(_own(config), _own(body.need("schema")), update=update)

    @router.get("/health", response_class=PlainTextResponse)
    def health() -> str:
        return "OK"

    @router.get("/schemas")
    def schemas() -> list[str]:
        return list(catalogue.schemas())

    @router.get("/schemas/{name}")
    def schema(name: str) -> Any:
        return catalogue.schema(name).config.value

    @router.post("/schemas")
    def add_schema(body: Body, override: bool = True) -> Status:
        return _status(f"{catalogue.put_schema(body, override=override).name} successfully added")

    @router.put("/schemas/{name}")
    def update_schema(name: str, body: Body) -> Status:
        _same(body.need("schemaName").text(), catalogue.schema(name).name, body)
        return _status(f"{catalogue.put_schema(body).name} successfully added")

    @router.delete("/schemas/{name}")
    def drop_schema(name: str) -> Status:
        catalogue.drop_schema(name)
        return {"status": f"Schema {name} deleted"}

    @router.get("/tables")
    def tables(type: str = "offline") -> dict[str, list[str]]:
        return {"tables": list(catalogue.tables()) if type.lower() == "offline" else []}

    @router.get("/tables/{name}")
    def table(name: str) -> Any:
        return {"OFFLINE": _config(catalogue.table(name))}

    @router.get("/tables/{name}/schema")
    def schema_of_table(name: str) -> Any:
        return catalogue.table(name).schema.config.value

    @router.post("/tables")
    def add_table(body: Body) -> Status:
        return _status(
            f"Table {put_table(body, None, update=False).name}_OFFLINE successfully added"
        )

    @router.put("/tables/{name}")
    def update_table(name: str, body: Body) -> Status:
        _same(table_name(body), name, body)
        put_table(body, None, update=True)
        return _status(f"Table config updated for {name}")

    @router.delete("/tables/{name}")
    def drop_table(name: str, type: str = "offline") -> Status:
        if type.lower() != "offline":
            raise HTTPException(404, f"there is no {type} table `{name}`")
        return {"status": f"Tables: [{catalogue.drop_table(name).name}_OFFLINE] deleted"}

    @router.get("/tableConfigs/{name}")
    def configs(name: str) -> Any:
        found = catalogue.table(name)
        return {
            "tableName": found.name,
            "schema": found.schema.config.value,
            "offline": _config(found),
        }

    @router.post("/tableConfigs")
    def add_configs(body: Body) -> Status:
        return _status(f"TableConfigs {put_configs(body, update=False).name} successfully added")

    @router.put("/tableConfigs/{name}")
    def update_configs(name: str, body: Body) -> Status:
        _same(raw_name(body.need("tableName").text()), name, body)
        return _status(f"TableConfigs updated for {put_configs(body, update=True).name}")

    @router.delete("/tableConfigs/{name}")
    def drop_configs(name: str) -> Status:
        return {
            "status": f"Deleted TableConfigs: {catalogue.drop_table(name, with_schema=True).name}"
        }

    @router.post("/ingestFromFile")
    async def ingest(
        request: Request,
        name: Annotated[str, Query(alias="tableNameWithType")],
        options: Annotated[str, Query(alias="batchConfigMapStr")],
    ) -> Status:
        if not name.endswith("_OFFLINE"):
            raise HTTPException(
                400, f"the table must be named with its type, as {raw_name(name)}_OFFLINE"
            )
        config = json_config(SourceFile("<batchConfigMapStr>", options))
        async with request.form() as form:
            if not isinstance(upload := next(iter(form.values()), None), UploadFile):
                raise HTTPException(400, "send the file as a part of a multipart form")
            segment = await run_in_threadpool(_ingest, catalogue, name, upload, config)
        return {"status": f"Successfully ingested file into table: {name} as segment: {segment}"}

    return router


def _ingest(catalogue: Catalogue, name: str, upload: UploadFile, config: Entry) -> str:
    with TemporaryDirectory(prefix="levada-") as folder:
        with (file := Path(folder, "upload")).open("wb") as copy:
            shutil.copyfileobj(upload.file, copy)
        try:
            return catalogue.ingest_file(name, file, config)
        except LevadaError as error:
            error.message = error.message.replace(str(file), upload.filename or file.name)
            raise


def queries(broker: Broker) -> APIRouter:
    router = APIRouter()

    def respond(body: Entry, more: str) -> JSONResponse:
        options = f"{body.at('queryOptions').text()};{more}"
        return JSONResponse(broker.respond(body.need("sql").text(), options))

    @router.post("/sql")
    @router.post("/query/sql")
    def single_stage(body: Body) -> JSONResponse:
        return respond(body, "")

    @router.post("/query")
    def multistage(body: Body) -> JSONResponse:
        return respond(body, "useMultistageEngine=true")

    @router.get("/sql")
    @router.get("/query/sql")
    def from_address(sql: str) -> JSONResponse:
        return JSONResponse(broker.respond(sql))

    return router
