"""Values as DUMP and PigStorage print them."""

from levada.frontends.pig.tagged_members import dumped_bytes
from levada.frontends.pig.values import Record
from levada.plan import java
from levada.plan.build import (
    any_of,
    call,
    case,
    cast,
    compare,
    define,
    field,
    list_of,
    transform,
    unless_null,
)
from levada.plan.expressions import Expr, Literal
from levada.plan.python import row_function
from levada.plan.types import (
    BOOLEAN,
    BYTES,
    FLOATS,
    INTEGER_BITS,
    TAGGED,
    TEXT,
    ZONED_TIME,
    List,
    Map,
    Struct,
)

_MAP_MEMBER = "(?:^|,|%p*[cd])map(?::|%p*d)"  # its tag, escaped to any depth


def scalar_text(value: Expr) -> Expr:
    """Java's `toString`."""
    if value.type in INTEGER_BITS:
        return call("integer_text", value)
    if value.type in FLOATS:
        return java.float_text(value)
    if value.type == BOOLEAN:
        return case((value, "true"), (call("not", value), "false"))
    if value.type == ZONED_TIME:
        from levada.plan.java import time

        return time.print_iso(*time.parts_of(value))
    return java.decode(value) if value.type == BYTES else cast(value, TEXT)


def printed(value: Expr, dumped: bool = False) -> Expr:
    """The bytes of any value; null for null. DUMP and STORE differ only inside a map."""
    match value.type:
        case Struct():
            fields = joined(Record.inside(value), b",", dumped)
            return unless_null(value, _enclosed(b"(", fields, b")"))
        case List():
            rows = transform(value, lambda row: _or_nothing(row, dumped))
            return _enclosed(b"{", _listed(rows, b","), b"}")
        case Map():
            entries = transform(value, lambda entry: _entry(entry, dumped))
            return _enclosed(b"[", _listed(entries, b","), b"]")
    if value.type == TAGGED:
        return _dumped_tagged(value, is_object=False) if dumped else field(value, "text")
    return value if value.type == BYTES else call("encode", scalar_text(value))


def object_bytes(value: Expr) -> Expr:
    """Java's `toString` of any value: a map that is not in a tuple is `{key=value, other=null}`."""
    if value.type == TAGGED:
        return _dumped_tagged(value, is_object=True)
    if not isinstance(value.type, Map):
        return printed(value, dumped=True)

    def entry(item: Expr) -> Expr:
        key, held = (call("coalesce", object_bytes(field(item, part)), b"null") for part in (0, 1))
        return call("concat", key, b"=", held)

    return _enclosed(b"{", _listed(transform(value, entry), b", "), b"}")


def object_text(value: Expr) -> Expr:
    return value if value.type == TEXT else java.decode(object_bytes(value))


def joined(record: Record, delimiter: bytes, dumped: bool = False) -> Expr:
    """A tuple's fields, with nothing for a null."""
    cells = [_or_nothing(cell, dumped) for cell in record.cells]
    if record.tail:
        rest = transform(record.tail, lambda cell: _or_nothing(cell, dumped))
        tail = call("coalesce", rest, list_of(BYTES))
        return _listed(call("concat", list_of(BYTES, cells), tail) if cells else tail, delimiter)
    pieces = [piece for cell in cells for piece in (Literal(delimiter, BYTES), cell)][1:]
    return call("concat", *pieces) if len(pieces) > 1 else pieces[0]


def line(record: Record, delimiter: bytes, name: str) -> Expr:
    """A row as one line, kept as a named call so that a plan stays readable."""
    return define(name)(lambda *parts: joined(record.with_parts(parts), delimiter))(*record.parts)


def dumped_line(record: Record) -> Expr:
    @define("pig.dump")
    def print_row(*parts: Expr) -> Expr:
        return _enclosed(b"(", joined(record.with_parts(parts), b",", dumped=True), b")")

    return print_row(*record.parts)


def _dumped_tagged(value: Expr, is_object: bool) -> Expr:
    """Its text is as STORE prints it, which is DUMP's too unless it holds a map."""
    tag, text, data = (field(value, part) for part in ("tag", "text", "data"))
    arguments = (tag, text, call("coalesce", data, ""), Literal(is_object, BOOLEAN))
    exact = row_function("pig.dump", dumped_bytes, arguments, BYTES, rare=True)
    has_map = call("regexp_search", data, _MAP_MEMBER)
    may_differ = any_of(compare("eq", tag, "map"), has_map)
    return case((may_differ, exact), otherwise=text)


def _or_nothing(value: Expr, dumped: bool) -> Expr:
    return call("coalesce", printed(value, dumped), b"")


def _entry(entry: Expr, dumped: bool) -> Expr:
    key, value = printed(field(entry, "key")), field(entry, "value")
    shown = object_bytes(value) if dumped else printed(value)
    key = call("coalesce", key, b"null" if dumped else b"")
    return call("concat", key, b"#", call("coalesce", shown, b""))


def _listed(pieces: Expr, delimiter: bytes) -> Expr:
    return call("list_join", pieces, delimiter)


def _enclosed(opening: bytes, inner: Expr, closing: bytes) -> Expr:
    return call("concat", opening, inner, closing)
