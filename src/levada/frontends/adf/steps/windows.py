"""Window, rank and surrogate key: steps that give a row a value from its place among others."""

from levada.errors import ParseError, TypeMismatchError
from levada.frontends.adf.conversions import coerce, convert
from levada.frontends.adf.scope import Windowing
from levada.frontends.adf.script import syntax as s
from levada.frontends.adf.steps.patterns import made_columns, made_fields
from levada.frontends.adf.steps.step import Step, with_fields
from levada.frontends.adf.stream import Field, Stream
from levada.frontends.adf.types import MOMENTS, is_number
from levada.plan.build import call
from levada.plan.expressions import Column, Expr, Frame, Literal, SortKey, WindowCall
from levada.plan.relations import Window
from levada.plan.types import DATE, INT64, INTEGER_BITS, TIMESTAMP, Decimal

_DAY = 86_400_000


def window(step: Step) -> Stream:
    over = step.options.clause("over")
    partition = [value for tree in (over.arguments if over else ()) for value in _keys(step, tree)]
    order, frame = _framed(step, step.sort_keys(step.scope))
    group = Windowing(partition, order, frame)
    trees, scope = step.assignments(group)
    if not trees:
        raise step.unfinished("columns")
    new = made_fields(step, trees, scope)
    rows = Window(step.rows, group.items, span=step.span) if group.items else step.rows
    return step.result(rows, with_fields(step.input.fields, new))


def _keys(step: Step, tree: s.Expression) -> list[Expr]:
    if isinstance(tree, s.Assign) or (isinstance(tree, s.Call) and tree.name == "each"):
        return [each.value() for each in made_columns([tree], step.scope, step.input)]
    return [step.value(tree)]


def _framed(step: Step, order: list[SortKey]) -> tuple[list[SortKey], Frame | None]:
    options = step.options
    rows = options.integer("startRowOffset"), options.integer("endRowOffset")
    span = options.span("startRange" if "startRange" in options else "endRange")
    start, end = options.integer("startRange"), options.integer("endRange")
    if rows != (None, None):
        if (start, end) != (None, None):
            raise ParseError("a window has offsets in rows or in values, not both", span)
        return order, _frame(step, Frame("rows", *rows))
    if start is None and end is None:
        return order, None
    if start or end:
        if len(order) != 1 or not (is_number(type := order[0].value.type) or type in MOMENTS):
            message = "a range of values needs the window sorted by one number, date or timestamp"
            raise TypeMismatchError(message, span)
        if type in MOMENTS:
            millis = call("to_millis", coerce(order[0].value, TIMESTAMP))
            order = [order[0]._replace(value=millis)]
        elif type in INTEGER_BITS or isinstance(type, Decimal):  # the range's ends must fit too
            wide = Decimal(38, type.scale) if isinstance(type, Decimal) else INT64
            order = [order[0]._replace(value=coerce(order[0].value, wide))]
        # `days(1)` is milliseconds; a plain number added to a date is days.
        if type == DATE and any(each and each % _DAY for each in (start, end)):
            start, end = (each and each * _DAY for each in (start, end))
    return order, _frame(step, Frame("range", start, end))


def _frame(step: Step, frame: Frame) -> Frame:
    if frame.start is not None and frame.end is not None and frame.start > frame.end:
        raise ParseError("the window ends before it starts", step.span)
    return frame


def rank(step: Step) -> Stream:
    function = "dense_rank" if step.options.flag("dense") else "rank"
    order = step.sort_keys(step.scope)
    if not order:
        raise step.unfinished("column to sort by")
    place = Column.new("rank", INT64)
    return _numbered(step, place, WindowCall(function, (), INT64, order=tuple(order)), place)


def surrogate_key(step: Step) -> Stream:
    start, stride = (Literal(step.options.integer(n, 1), INT64) for n in ("startAt", "stepValue"))
    row = Column.new("row", INT64)
    key = call("add", start, call("multiply", call("subtract", row, Literal(1, INT64)), stride))
    is_plain = start.value == stride.value == 1
    return _numbered(step, row, WindowCall("row_number", (), INT64), row if is_plain else key)


def _numbered(step: Step, number: Column, numbering: WindowCall, value: Expr) -> Stream:
    declared = step.options.projection()
    if len(declared) != 1 or not declared[0].name:
        raise step.unfinished("single output column")
    name, type, _, span = declared[0]
    new = Field(name, convert(value, type, step.session, span), step.name)
    rows = Window(step.rows, ((number, numbering),), span=step.span)
    return step.result(rows, with_fields(step.input.fields, [new]))
