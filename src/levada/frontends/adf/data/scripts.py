"""The SQL that a sink runs before and after its write."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from levada.errors import Span, UnsupportedError, UnverifiableError, placed
from levada.frontends.adf.data.datasets import Dataset
from levada.frontends.adf.data.places import Place, Table, UnmappedError, table_place
from levada.frontends.adf.data.servers import is_mapped_away, is_on_server, needs_server
from levada.frontends.adf.data.storing import Change, Outgoing, empty_table
from levada.server_sql import SERVERS, script_statements

_NAME = r'(?:[\w$#]+|\[[^\].]+\]|"[^".]+"|`[^`.]+`)'
_EMPTYING = re.compile(rf"(?i)(?:truncate\s+table|delete\s+from|delete)\s+({_NAME}(?:\.{_NAME})*)")
_TABLE = re.compile(r"(?i)\b(?:from|into|update|join|using|table|truncate)\s+(?=(?:(\w+)\.)?(\w+))")
_HARMLESS = re.compile(r"(?i)set\s+(identity_insert\s+\S+|nocount)\s+(on|off)")


class Scripts(NamedTuple):
    texts: Sequence[str]
    span: Span

    @property
    def statements(self) -> list[str]:
        """Good enough to tell those that Levada knows, which hold no quoted text."""
        pieces = (each.strip() for text in self.texts for each in text.split(";"))
        return [each for each in pieces if each and not _HARMLESS.fullmatch(each)]


def scripted(rows: Outgoing, place: Place, before: Scripts, after: Scripts) -> Change:
    """Levada can empty tables anywhere. Any other SQL needs a server of the flow's own kind."""
    found = [_EMPTYING.fullmatch(each) for each in before.statements]
    emptied = [re.sub(r'[\[\]"`]', "", each[1]).rpartition(".")[::2] for each in found if each]
    others = [table for table in emptied if not _is_own(table, rows.dataset)]
    is_known = all(found) and not after.statements
    if is_known and not others:
        return Change(truncates=bool(emptied))
    if not rows.columns and rows.context.is_real:
        raise UnsupportedError("a sink with no columns cannot run its SQL", rows.span)
    on_server = _reaches_server(rows, place, [*before.texts, *after.texts])
    # MySQL could not take a TRUNCATE back, but can the DELETE that Levada sends to its database.
    is_sent = rows.dataset.dialect == "postgres" or any(schema for schema, _ in others)
    if not is_known or (on_server and is_sent):
        _require_sendable(rows, before, after, on_server, "after" if all(found) else "before")
        return Change(before=tuple(before.texts), after=tuple(after.texts))
    for schema, name in others:
        _empty(schema, name, rows, before.span)
    return Change(truncates=len(others) < len(emptied))


def _is_own(table: tuple[str, str], dataset: Dataset) -> bool:
    try:
        return dataset.is_table(*table)
    except UnverifiableError:
        return True


def _reaches_server(rows: Outgoing, place: Place, texts: Sequence[str]) -> bool:
    named = _TABLE.findall(re.sub('["`]', "", "\n".join(texts)))
    if any(is_mapped_away(schema, name, rows.dataset, rows.context) for schema, name in named):
        return False
    try:
        return is_on_server(place, rows.dataset, rows.context)
    except UnverifiableError:  # a check does not know the table's name
        return True


def _require_sendable(
    rows: Outgoing, before: Scripts, after: Scripts, on_server: bool, when: str
) -> None:
    dialect, span = rows.dataset.dialect, (before if when == "before" else after).span
    if dialect not in SERVERS:
        hint = (
            "Levada only empties tables before a write; PostgreSQL and MySQL can run their own SQL"
        )
        raise UnsupportedError(f"the SQL {when} this write is not supported", span, hint)
    for scripts in (before, after):
        with placed(scripts.span):
            for text in scripts.texts:
                script_statements(text, dialect)
    if on_server:
        rows.context.unverified(f"only the server can check the SQL {when} this write", span)
    else:
        cause = UnsupportedError(f"Levada cannot translate the SQL {when} this write", span)
        rows.context.unverified(needs_server(cause, rows.dataset, rows.context), span)


def _empty(schema: str, name: str, rows: Outgoing, span: Span) -> None:
    """Another table of the sink's database, in the same commit as the sinks."""
    try:
        place = table_place(schema, name, rows.dataset, rows.context)
    except UnmappedError as error:
        if rows.context.is_real:
            raise UnmappedError(error.message, span, error.hint) from None
        rows.context.unverified(f"{error.message}, which this SQL empties", span)
        return
    if not isinstance(place, Table):
        hint = f"map {name} to table:NAME"
        raise UnsupportedError(f"this SQL would empty the file {place.path}", span, hint)
    empty_table(f"{rows.name}.{name}", place, rows.context, span)
