"""Writing frames to Kinetica in the manner of its Spark connector.

params = LoaderParams("http://localhost:9191", "airline").enable_alter()
KineticaWriter(params).write(frame)
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self
from urllib.parse import quote, urlsplit

from levada import tables
from levada.errors import UnknownNameError, UsageError
from levada.tables.options import Mode


@dataclass
class LoaderParams:
    """Where a frame goes. As in the connector, the table is neither made nor altered unasked."""

    url: str = field(repr=False)  # it may hold a password
    table: str
    username: str = ""
    password: str = field(default="", repr=False)
    create_table: bool = False
    alter_table: bool = False
    truncate_table: bool = False
    upsert_key: Sequence[str] = ()

    def enable_alter(self) -> Self:
        """Let the table gain columns, and widen its own, to take the frame."""
        self.alter_table = True
        return self


class KineticaWriter:
    def __init__(self, params: LoaderParams) -> None:
        self.params = params

    def write(self, frame: object, *, dry_run: bool = False) -> tables.Report:
        """Write every row of a Spark, pandas, Polars or Arrow frame, or none."""
        params, url = self.params, self._table_url()
        if params.truncate_table and params.upsert_key:
            raise UsageError("choose one of `truncate_table` and `upsert_key`")
        if not params.create_table and tables.schema(url) is None:
            hint = "set `create_table=True` to make it"
            raise UnknownNameError(f"Kinetica has no table `{params.table}`", hint=hint)
        mode: Mode = "overwrite" if params.truncate_table else "append"
        return tables.write(
            frame,
            url,
            mode="upsert" if params.upsert_key else mode,
            key=params.upsert_key,
            frozen=not params.alter_table,
            dry_run=dry_run,
        )

    def _table_url(self) -> str:
        params, parts = self.params, urlsplit(self.params.url)
        if parts.scheme not in ("http", "https"):
            raise UsageError("Kinetica's URL starts with http:// or https://")
        scheme = "kineticas" if parts.scheme == "https" else "kinetica"
        login = (
            f"{quote(params.username, '')}:{quote(params.password, '')}@" if params.username else ""
        )
        return f"{scheme}://{login}{parts.netloc}{parts.path}#{quote(params.table)}"
