"""Aggregate and pivot."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from levada.errors import (
    DataError,
    ParseError,
    TypeMismatchError,
    UnverifiableError,
)
from levada.frontends.adf.conversions import convert
from levada.frontends.adf.scope import Grouping
from levada.frontends.adf.script import syntax as s
from levada.frontends.adf.steps.patterns import Made, made_columns, made_fields
from levada.frontends.adf.steps.step import Step, arguments, with_fields
from levada.frontends.adf.stream import Field, Stream
from levada.frontends.adf.types import is_nested
from levada.plan import build
from levada.plan.expressions import Column, Expr, Literal, SortKey, substitute
from levada.plan.job import View
from levada.plan.relations import Aggregate, Limit, Sort, extend
from levada.plan.types import FLOATS, TEXT

MOST_PIVOT_VALUES = 10_000  # Spark's limit


class _Groups:
    def __init__(self, step: Step) -> None:
        self._step, self._given = step, frozenset(step.input.relation.columns)
        clause = step.options.clause("groupBy")
        self._keys = made_fields(step, clause.arguments if clause else (), step.scope)
        self._columns = {key.value: Column.new(key.name, key.value.type) for key in self._keys}
        self.grouping = Grouping()

    def value(self, made: Made) -> Expr:
        """A column's value, from the keys and the aggregations."""
        value = self._from_keys(made.value())
        if loose := sorted(value.columns & self._given, key=lambda column: column.id):
            names = {field.value: field.name for field in self._step.input.fields}
            name = names.get(loose[0], loose[0].name)
            message = f"`{name}` is neither grouped by nor inside an aggregate function"
            raise TypeMismatchError(message, made.tree.span, f"try `first({name})`")
        # What comes from a cached sink is the same in all of a group's rows.
        additions = (made.scope.additions or {}).values()
        added = {column for each in additions for column in each.value.columns & value.columns}
        cached = {
            each: self.grouping.column(each.name, build.aggregate("any", each))
            for each in sorted(added, key=lambda column: column.id)
        }
        return substitute(value, cached)

    def _from_keys(self, value: Expr) -> Expr:
        if value in self._columns and value.columns:
            return self._columns[value]
        if value.columns.isdisjoint(self._given):
            return value
        return value.with_children([self._from_keys(child) for child in value.children])

    def stream(self, fields: Sequence[Field], unsettled: bool) -> Stream:
        step = self._step
        keys = tuple((column, value) for value, column in self._columns.items())
        rows = Aggregate(step.rows, keys, self.grouping.items, span=step.span)
        key_fields = [key._replace(value=self._columns[key.value]) for key in self._keys]
        taken = {key.name.lower() for key in key_fields}
        others = [field for field in fields if field.name.lower() not in taken]
        return Stream(step.name, rows, (*key_fields, *others), unsettled=unsettled)


def aggregate(step: Step) -> Stream:
    groups = _Groups(step)
    trees, scope = step.assignments(groups.grouping)
    if not step.statement.arguments:
        raise step.unfinished("columns")
    fields = [
        Field(each.name, groups.value(each), step.name, each.drifted)
        for each in made_columns(trees, scope, step.input)
    ]
    return groups.stream(with_fields((), fields), step.input.unsettled)


class _Heading(NamedTuple):
    """A value of the pivot key: as it stands in a column's name, and the test for its rows."""

    text: str
    test: Expr


def pivot(step: Step) -> Stream:
    groups = _Groups(step)
    clause = step.options.clause("pivotBy")
    if clause is None:
        raise step.unfinished("pivot key")
    key, *listed = arguments(clause, 1, 2)
    naming, lateral = step.options.text("columnNaming", "$N$V"), step.options.flag("lateral")
    trees, scope = step.assignments(groups.grouping)
    if not trees:
        raise step.unfinished("aggregates")
    made = list(made_columns(trees, scope, step.input))
    is_open = not listed or (isinstance(listed[0], s.Array) and not listed[0].items)
    headings = _found_headings(step, key) if is_open else _listed_headings(step, key, listed[0])
    if headings is None:
        for each in made:
            groups.value(each)
        return groups.stream((), unsettled=True)

    def field(column: Made, heading: _Heading) -> Field:
        groups.grouping.where = heading.test
        count = build.aggregate("count", build.TRUE, where=heading.test)
        has_rows = build.compare("gt", groups.grouping.column("rows", count), 0)
        name = re.sub(r"\$[NV]", lambda it: column.name if it[0] == "$N" else heading.text, naming)
        # As in Spark, even a count is null where a group has no row with the value.
        return Field(name, build.case((has_rows, groups.value(column))), step.name, is_open)

    if lateral:
        fields = [field(column, heading) for column in made for heading in headings]
    else:
        fields = [field(column, heading) for heading in headings for column in made]
    return groups.stream(fields, unsettled=False)


def _key_value(step: Step, key: s.Expression) -> Expr:
    value = step.value(key.value if isinstance(key, s.Assign) else key)
    if is_nested(value.type):
        raise TypeMismatchError("a pivot key cannot be an array, a map or a structure", key.span)
    return value


def _listed_headings(step: Step, key: s.Expression, listed: s.Expression) -> list[_Heading]:
    value, given = _key_value(step, key), step.options.constant(listed)
    if not isinstance(given, list):
        raise ParseError("a pivot's values must be a list", listed.span)
    headings = []
    for each in given:
        text = None if each is None else str(each).lower() if isinstance(each, bool) else str(each)
        wanted = convert(Literal(text, TEXT), value.type, step.session, listed.span, counted=False)
        test = build.is_null(value) if text is None else build.call("eq", value, wanted)
        headings.append(_Heading("null" if text is None else text, test))
    return headings


def _found_headings(step: Step, key: s.Expression) -> list[_Heading] | None:
    """The key's values in the data, in order; None if the data cannot be read."""
    value = _key_value(step, key)
    if value.type in FLOATS:  # -0.0 is grouped with 0.0, so it must be spelt like it
        value = build.call("add", value, Literal(0.0, value.type))
    distinct, text = Column.new("key", value.type), Column.new("text", TEXT)

    def as_text(source: Expr) -> Expr:
        return convert(source, TEXT, step.session, key.span, counted=False)

    values = Aggregate(step.rows, ((distinct, value),), (), span=step.span)
    first = Limit(Sort(values, (SortKey(distinct),), span=step.span), MOST_PIVOT_VALUES + 1)
    try:
        table = step.context.evaluate(
            View(extend(first, [(text, as_text(distinct))], step.span), (text,), ("text",))
        )
    except UnverifiableError:
        step.context.unverified("a pivot's columns are known only from its data", key.span)
        return None
    if table.num_rows > MOST_PIVOT_VALUES:
        message = f"the pivot key has more than {MOST_PIVOT_VALUES:,} values"
        raise DataError(message, key.span, "list the values that you want as columns")
    return [
        _Heading("null", build.is_null(value))
        if each is None
        else _Heading(each, build.compare("eq", as_text(value), each))
        for each in table.column(0).to_pylist()
    ]
