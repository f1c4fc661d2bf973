"""Schemas and tables, as Pinot's controller keeps them.

A table's own properties hold its schema and config. A schema with no table yet is a file.
"""

import io
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from levada.errors import LevadaError, UnknownNameError, did_you_mean
from levada.frontends import read_flow
from levada.frontends.configs import Entry, json_config
from levada.frontends.pinot.flow import ingest
from levada.frontends.pinot.schema import Schema, check_update, read_schema
from levada.frontends.pinot.segments import InputFile
from levada.frontends.pinot.storage import CONFIG, save, stored_table
from levada.frontends.pinot.table import Table, raw_name, read_table, schema_name, table_name
from levada.runner.run import Run
from levada.settings import Settings
from levada.tables import Warehouse, upkeep
from levada.tables.targets.delta import DeltaTarget
from levada.tables.targets.delta_log import read_snapshot

_SCHEMA_NAME = re.compile(r"[^\W_][\w-]{0,99}")


class ConflictError(LevadaError):
    """A schema or a table is in the way."""

    code = "conflict"


class Catalogue:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._warehouse = Warehouse(settings.warehouse)
        self._schemas = self._warehouse.root / "_levada" / "pinot" / "schemas"

    def tables(self) -> dict[str, Table]:
        found = map(self.find_table, self._warehouse.names())
        return {table.name: table for table in found if table}

    def find_table(self, name: str) -> Table | None:
        if name.endswith("_REALTIME"):
            return None
        name = raw_name(name)
        snapshot = _SCHEMA_NAME.fullmatch(name) and read_snapshot(self._warehouse.folder(name))
        if not snapshot or CONFIG not in snapshot.properties:
            return None
        return stored_table(name, snapshot.properties, None)

    def table(self, name: str) -> Table:
        if table := self.find_table(name):
            return table
        raise UnknownNameError(
            f"there is no table `{name}`", hint=did_you_mean(name, self.tables())
        )

    def schemas(self) -> dict[str, Schema]:
        files = (read_schema(json_config(read_flow(str(f)))) for f in self._schemas.glob("*.json"))
        in_use = (table.schema for table in self.tables().values())
        return dict(sorted({schema.name: schema for schema in (*files, *in_use)}.items()))

    def schema(self, name: str) -> Schema:
        if name not in (known := self.schemas()):
            hint = did_you_mean(name, known) or "add the schema before its table"
            raise UnknownNameError(f"there is no schema `{name}`", hint=hint)
        return known[name]

    def put_schema(self, config: Entry, *, override: bool = True) -> Schema:
        schema = read_schema(config)
        if not _SCHEMA_NAME.fullmatch(schema.name):
            hint = "use letters, digits, - and _"
            raise config.at("schemaName").error(f"`{schema.name}` is not a schema name", hint)
        if old := self.schemas().get(schema.name):
            if not override:
                raise ConflictError(f"the schema `{schema.name}` already exists")
            check_update(old, schema)
        users = [table for table in self.tables().values() if table.schema.name == schema.name]
        for table, updated in [(table, read_table(table.config, schema)) for table in users]:
            with self._running() as run:
                save(updated, table, run)
        self._keep(schema)
        return schema

    def put_table(self, config: Entry, schema: Entry | None, *, update: bool) -> Table:
        name = table_name(config)
        old = self.table(name) if update else None
        if not update and name.lower() in map(str.lower, self._warehouse.names()):
            hint = "to change it, use AddTable -update, or PUT"
            raise ConflictError(f"the table `{name}_OFFLINE` already exists", hint=hint)
        if schema:
            columns = read_schema(schema)
        else:
            columns = self.schemas().get(name) or self.schema(schema_name(config))
        table = read_table(config, columns)
        with self._running() as run:
            save(table, old, run)
        return table

    def drop_table(self, name: str, *, with_schema: bool = False) -> Table:
        table = self.table(name)
        self._keep(table.schema)
        upkeep.drop(DeltaTarget(self._warehouse, table.name))
        if with_schema:
            self.drop_schema(table.schema.name)
        return table

    def drop_schema(self, name: str) -> None:
        schema = self.schema(name)
        for table in self.tables().values():
            if table.schema.name == name:
                raise ConflictError(f"the table `{table.name}_OFFLINE` uses the schema `{name}`")
        self._file(schema).unlink()

    def ingest_file(self, name: str, file: Path, options: Entry) -> str:
        """Load one file as a new segment, whose name it gives. `options` is a `batchConfigMap`."""
        table = self.table(name)
        segment = f"{table.name}_{self._settings.clock()}_{uuid.uuid4().hex[:6]}"
        prefix = "recordReader.prop."
        given = {
            k.removeprefix(prefix): v for k, v in options.mapping().items() if k.startswith(prefix)
        }
        spec = {
            "recordReaderSpec": {
                "dataFormat": options.need("inputFormat").text(),
                "configClassName": "",
                "configs": given,
            },
            "segmentNameGeneratorSpec": {"type": "fixed", "configs": {"segment.name": segment}},
        }
        with self._running() as run:
            ingest(
                options._replace(value=spec), table, table, [InputFile(str(file), file.name)], run
            )
        return segment

    @contextmanager
    def _running(self) -> Iterator[Run]:
        with Run(self._settings._replace(engine="duckdb", map={}), io.BytesIO()) as run:
            yield run
            run.finish()

    def _file(self, schema: Schema) -> Path:
        return self._schemas / f"{schema.name}.json"

    def _keep(self, schema: Schema) -> None:
        if _SCHEMA_NAME.fullmatch(schema.name):
            self._schemas.mkdir(parents=True, exist_ok=True)
            draft = self._schemas / uuid.uuid4().hex
            draft.write_text(schema.config.span.source.text, encoding="utf-8")
            draft.replace(self._file(schema))
