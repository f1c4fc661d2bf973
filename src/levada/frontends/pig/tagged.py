"""Values whose type differs from row to row, as after a UNION of unlike relations.

A tagged value has its type's name and its printed form, from which any scalar can be read back.
A datetime also keeps its zone in `data`. A tuple, bag or map keeps its members there, each as
`tag:text:data` with the separators escaped, so that SQL can open it one level at a time.
"""

from functools import reduce

from levada.errors import Span
from levada.frontends.pig.printing import printed
from levada.frontends.pig.schema import COMPLEX
from levada.frontends.pig.tagged_members import ESCAPES, NULL
from levada.frontends.pig.values import Record, real_type
from levada.plan import java
from levada.plan.build import (
    all_of,
    call,
    case,
    cast,
    compare,
    fail_if,
    field,
    keep,
    list_of,
    null,
    record,
    transform,
    unless_null,
)
from levada.plan.expressions import Expr, Literal
from levada.plan.types import TAGGED, TEXT, ZONED_TIME, List, Map, Struct, element_type

_MAP = Map(TEXT, TAGGED)


def tagged(value: Expr) -> Expr:
    if value.type == TAGGED:
        return value
    if isinstance(value, Literal) and value.value is None:
        return null(TAGGED)
    kind = real_type(value.type).kind
    data = field(value, "zone") if value.type == ZONED_TIME else null(TEXT)
    if kind in COMPLEX:
        data = call("null_if", call("list_join", transform(_parts(value), _written), ","), "")
    return unless_null(value, record(TAGGED, kind, printed(value), data))


def has_tag(value: Expr, *kinds: str) -> Expr:
    return call("in", field(value, "tag"), *kinds)


def openable(value: Expr, span: Span) -> Expr:
    """The value. Members are held as text, so the job fails where they would lose bytes."""
    loses = all_of(has_tag(value, *COMPLEX), call("not", call("is_utf8", field(value, "text"))))
    problem = "a field whose type differs by row cannot be taken apart if it is not UTF-8"
    return fail_if(loses, value, problem, span)


def sortable(value: Expr, span: Span) -> Expr:
    problem = "cannot sort by a tuple, bag or map in a field whose type differs by row; cast it"
    return fail_if(has_tag(value, *COMPLEX), value, problem, span)


def opened(value: Expr, kind: str) -> Expr:
    """The tuple, bag or map in a value that has that tag."""
    if kind == "tuple":
        return Record((), _members(value)).packed()
    if kind == "bag":
        return transform(_members(value), lambda row: opened(row, "tuple"))

    def entry(pair: Expr) -> Expr:
        key = java.decode(field(call("element", pair, 0), "text"))
        return record(element_type(_MAP), key, call("element", pair, 1))

    return cast(transform(transform(_members(value), _members), entry), _MAP)


def as_row(value: Expr, span: Span) -> Expr:
    """The tuple in a value, or else a tuple of that one value."""
    members = (has_tag(value, "tuple"), _members(openable(value, span)))
    return Record((), case(members, otherwise=list_of(TAGGED, [value]))).packed()


def flattened(value: Expr) -> Expr:
    """The bag of the rows that FLATTEN makes of a value."""
    fields = case((has_tag(value, "tuple"), _members(value)), otherwise=list_of(TAGGED, [value]))
    row = Record((), fields).packed()
    return case(
        (has_tag(value, "bag", "map"), opened(value, "bag")),
        otherwise=unless_null(value, list_of(row.type, [row])),
    )


def _parts(value: Expr) -> Expr:
    match value.type:
        case Struct():
            row = Record.inside(value)
            cells = list_of(TAGGED, map(tagged, row.cells))
            return call("concat", cells, transform(row.tail, tagged)) if row.tail else cells
        case List():
            return transform(value, tagged)
    return transform(value, lambda entry: tagged(Record.inside(entry).packed()))


def _written(member: Expr) -> Expr:
    def escaped(text: Expr) -> Expr:
        return reduce(lambda text, pair: call("replace", text, *pair), ESCAPES, text)

    text = escaped(java.decode(field(member, "text")))
    data = escaped(call("coalesce", field(member, "data"), ""))
    return call("coalesce", call("concat", field(member, "tag"), ":", text, ":", data), NULL)


def _members(value: Expr) -> Expr:
    written = call("split", call("coalesce", field(value, "data"), ""), ",")
    present = keep(written, lambda each: compare("ne", each, ""))
    return transform(transform(present, lambda each: call("split", each, ":")), _read)


def _read(parts: Expr) -> Expr:
    def part(place: int) -> Expr:
        text: Expr = call("element", parts, place)
        for plain, escape in reversed(ESCAPES):
            text = call("replace", text, escape, plain)
        return text

    tag = call("element", parts, 0)
    member = record(TAGGED, tag, call("encode", part(1)), call("null_if", part(2), ""))
    return case((compare("ne", tag, NULL), member))
