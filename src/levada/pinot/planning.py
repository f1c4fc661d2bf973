"""A query as a plan. The user's text never reaches the engine."""

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

from levada.errors import ParseError, Span, TypeMismatchError, UnknownNameError, UnsupportedError
from levada.frontends.pinot.evaluation import at_time
from levada.frontends.pinot.syntax import Apply, Constant, Name, Node, parts
from levada.frontends.pinot.table import raw_name
from levada.frontends.pinot.values import ARRAY, to_text
from levada.pinot.aggregates import aggregated, count_rows, is_aggregate
from levada.pinot.nulls import unhandled
from levada.pinot.parsing import From, Joined, Query, Select
from levada.pinot.scope import Binding, Term, resolve, table_columns, term_of
from levada.pinot.terms import applied, coerced, common_kind, condition, literal_term, sortable
from levada.plan.build import TRUE, any_of, compare, is_null, item_of
from levada.plan.expressions import Aggregation, Column, Expr, SortKey, WindowCall
from levada.plan.relations import (
    Aggregate,
    Filter,
    Join,
    Limit,
    Project,
    Relation,
    Sort,
    Unnest,
    Values,
    Window,
    extend,
)
from levada.plan.types import INT64
from levada.tables.query import Session

_DEFAULT_LIMIT = 10
# Options that would change an answer. The others only tune a cluster.
_REFUSED_OPTIONS = ("autoRewriteAggregationType", "filteredAggregationsSkipEmptyGroups")
_ARITHMETIC = ("plus", "minus", "times", "divide", "mod")


class UnknownTableError(UnknownNameError):
    """Pinot's broker has a code of its own for this."""


class Rows(NamedTuple):
    relation: Relation
    bindings: list[Binding]


class _View(NamedTuple):
    """A query that WITH names, and those that were named before it."""

    select: Select
    earlier: Mapping[str, "_View"]


class Planner:
    def __init__(self, session: Session, query: Query, now: int) -> None:
        self._session, self._now = session, now
        self._multistage = query.options.get("usemultistageengine", "").lower() == "true"
        self._nulls = query.options.get("enablenullhandling", "").lower() == "true"
        for option in _REFUSED_OPTIONS:
            if query.options.get(option.lower(), "").lower() == "true":
                raise UnsupportedError(f"Levada does not have `{option}`", query.select.span)

    def select(self, select: Select, views: Mapping[str, _View], alias: str = "") -> Rows:
        """Its relation has one column for each binding."""
        for name, view in select.views:
            views = {**views, name.lower(): _View(view, views)}
        rows, bindings = self._source(select.source, views)
        if select.where:
            rows = Filter(rows, self._condition(select.where, bindings))
        items = self._items(select, bindings)
        aliased = partial(_aliased, items=items, columns=[] if self._multistage else bindings)
        order = [key._replace(value=aliased(key.value)) for key in select.order]
        having = select.having and aliased(select.having)
        shown = [node for node, _ in items]
        wanted = [*shown, *(key.value for key in order), *filter(None, [having])]
        group = [aliased(node, groups=True) for node in select.group]
        aggregates = any(is_aggregate(part) for node in wanted for part in parts(node))
        if select.distinct and (group or aggregates):
            raise UnsupportedError(
                "DISTINCT cannot go with GROUP BY or an aggregation", select.span
            )
        is_grouped = bool(select.distinct or group or aggregates or having)
        if select.offset and (is_grouped or not order):
            self._need_multistage("OFFSET on groups, or with no ORDER BY,", select.span)
        if having and aggregates and not group:
            self._need_multistage("HAVING with no GROUP BY", having.span)
        if is_grouped:
            rows, terms = self._grouped(rows, bindings, shown if select.distinct else group, wanted)
        else:
            terms = [self._result(node, bindings) for node in wanted]
        if having:
            rows = Filter(rows, condition(terms[-1], having.span))
        keys = [
            SortKey(sortable(term, key.value.span), key.descending, key.nulls_first)
            for key, term in zip(order, terms[len(items) :], strict=False)
        ]
        columns = [
            Column.new(name, t.expr.type) for (_, name), t in zip(items, terms, strict=False)
        ]
        rows = self._cut(rows, keys, select)
        rows = Project(rows, tuple(zip(columns, (term.expr for term in terms), strict=False)))
        results = zip(columns, terms, strict=False)
        return Rows(rows, [Binding(alias, c.name, Term(c, term.kind)) for c, term in results])

    def _cut(self, rows: Relation, keys: list[SortKey], select: Select) -> Relation:
        if keys:
            columns = [Column.new("key", key.value.type) for key in keys]
            rows = extend(rows, zip(columns, (key.value for key in keys), strict=True))
            rows = Sort(
                rows, tuple(k._replace(value=c) for k, c in zip(keys, columns, strict=True))
            )
        limit = _DEFAULT_LIMIT if select.limit is None and not self._multistage else select.limit
        if limit is not None:
            rows = Limit(rows, limit + select.offset)
        if select.offset:
            number = Column.new("number", INT64)
            rows = Filter(_numbered(rows, number), compare("gt", number, select.offset))
        return rows

    def _source(self, source: From | Joined | None, views: Mapping[str, _View]) -> Rows:
        if source is None:
            return Rows(Values((Column.new("row", TRUE.type),), ((TRUE,),)), [])
        if isinstance(source, Joined):
            self._need_multistage("a join", source.span)
            if not source.condition and source.kind != "cross":
                raise ParseError("this join has no ON", source.span, "or write CROSS JOIN")
            left, right = (self._source(side, views) for side in (source.left, source.right))
            left = _optional(left) if source.kind in ("right", "full") else left
            right = _optional(right) if source.kind in ("left", "full") else right
            bindings = left.bindings + right.bindings
            on = self._condition(source.condition, bindings) if source.condition else TRUE
            if on.has_effects:
                hint = "compute it in a subquery, and join on the result"
                raise UnsupportedError("this join's condition is not supported", source.span, hint)
            kind = "inner" if source.kind == "cross" else source.kind
            return Rows(Join(left.relation, right.relation, kind, on), bindings)  # type: ignore[arg-type]
        named = source.rows
        if isinstance(named, Select):
            self._need_multistage("a subquery", named.span)
            return self.select(named, views, source.alias or "")
        name = raw_name(named.name.removeprefix("default."))
        if view := views.get(name.lower()):
            self._need_multistage("WITH", named.span)
            return self.select(view.select, view.earlier, source.alias or name)
        for held, snapshot in self._session.tables.items():
            if held.lower() == name.lower() and not named.name.endswith("_REALTIME"):
                if snapshot.holds_entities:
                    raise UnsupportedError(f"`{held}` is an entity table", named.span)
                return Rows(*table_columns(held, snapshot, source.alias or name, self._nulls))
        unknown = self._session.warehouse.unknown(named.name)
        raise UnknownTableError(unknown.message, named.span, unknown.hint)

    def _need_multistage(self, what: str, span: Span) -> None:
        if not self._multistage:
            hint = "start the query with SET useMultistageEngine=true;"
            raise UnsupportedError(f"{what} needs Pinot's multi-stage engine", span, hint)

    def _items(self, select: Select, bindings: list[Binding]) -> list[tuple[Node, str]]:
        items: list[tuple[Node, str]] = []
        for place, (node, alias) in enumerate(select.items):
            if isinstance(node, Name) and node.parts[-1] == "*":
                table = ".".join(node.parts[:-1]).lower()
                if table and all(table != each.table.lower() for each in bindings):
                    raise UnknownNameError(f"this query reads no table `{table}`", node.span)
                items += (
                    (Name((each.table, each.name), node.span), each.name)
                    for each in bindings
                    if table in ("", each.table.lower()) and not each.name.startswith("$")
                )
            elif not alias and _is_count(node) and self._hides_nulls(bindings):
                items.append((node, "count(*)"))  # with no nulls, it is the same
            elif alias or isinstance(node, Name) or not self._multistage:
                items.append((node, alias or _label(node, bindings)))
            else:
                items.append((node, f"EXPR${place}"))
        if not items:
            raise UnknownNameError("this query selects no column", select.span)
        return items

    def _hides_nulls(self, bindings: list[Binding]) -> bool:
        """Only a table that Pinot's schema describes has defaults to show for them."""
        return not (self._multistage or self._nulls) and any(
            each.term and each.term.marked for each in bindings
        )

    def _result(self, node: Node, bindings: list[Binding]) -> Term:
        """The multi-stage engine divides whole numbers as doubles, and cuts the final result."""

        def kind_of(part: Node) -> str:
            if isinstance(part, Apply) and part.function in _ARITHMETIC:
                return common_kind(list(map(kind_of, part.args)))
            return self._term(part, bindings).kind

        term = self._term(node, bindings)
        if self._multistage and (kind := kind_of(node)) in ("INT", "LONG"):
            return coerced(term, kind, node.span)
        return term

    def _condition(self, node: Node, bindings: list[Binding]) -> Expr:
        return condition(self._term(node, bindings), node.span)

    def _term(self, node: Node, bindings: list[Binding]) -> Term:
        node = at_time(node, self._now)
        if isinstance(node, Constant):
            return literal_term(node.value)
        if isinstance(node, Name):
            return term_of(resolve(bindings, node), node.span)
        if is_aggregate(node):
            raise TypeMismatchError(f"the aggregation `{node.name}` cannot stand here", node.span)
        args = [self._term(arg, bindings) for arg in node.args]
        if self._hides_nulls(bindings):
            return unhandled(node, args)
        return applied(node, args, self._multistage)

    def _grouped(
        self, rows: Relation, bindings: list[Binding], group: list[Node], wanted: list[Node]
    ) -> tuple[Relation, list[Term]]:
        keys: dict[Column, Expr] = {}
        known: dict[str, Term] = {}
        place = Column.new("place", INT64)
        for node in group:
            value, kind, _ = self._result(node, bindings)
            if kind.endswith(ARRAY):  # a group for each element
                rows = extend(rows, [(items := Column.new("items", value.type), value)])
                rows = Unnest(rows, items, value := item_of(items), keep_null=True)
            keys[key := Column.new("key", value.type)] = value
            known[_label(node, bindings, exact=True)] = Term(key, kind.removesuffix(ARRAY))
        columns: dict[Aggregation, Column] = {}

        def compute(each: Aggregation) -> Expr:
            return columns.setdefault(each, Column.new(each.function, each.type))

        def term(node: Node, where: Expr = TRUE) -> Term:
            if found := known.get(_label(node, bindings, exact=True)):
                return found
            if isinstance(node, Name):
                hint = "add it to GROUP BY, or aggregate it"
                raise TypeMismatchError(
                    f"`{node.name}` is not one value in a group", node.span, hint
                )
            if isinstance(node, Constant) or not any(map(_reads_rows, parts(node))):
                return self._result(node, bindings)
            if node.function == "filter" and len(node.args) == 2 and is_aggregate(node.args[0]):
                return term(node.args[0], self._condition(node.args[1], bindings))
            if not is_aggregate(node):
                args = list(map(term, node.args))
                result = applied(node, args, self._multistage)
                kind = common_kind([arg.kind for arg in args])
                is_whole = self._multistage and node.name == "divide" and kind in ("INT", "LONG")
                return coerced(result, kind, node.span) if is_whole else result
            if node.function == "count" and node.args and _label(node.args[0], bindings) == "*":
                return count_rows(where, compute)
            args = [self._term(arg, bindings) for arg in node.args]
            nulls = self._nulls or self._multistage
            return aggregated(
                node, args, where, compute, place, nulls=nulls, multistage=self._multistage
            )

        terms = list(map(term, wanted))
        if not keys and not columns:
            raise TypeMismatchError("HAVING needs GROUP BY or an aggregation", wanted[-1].span)
        if any(place in each.columns for each in columns):
            rows = _numbered(rows, place)
        aggregates = tuple((column, each) for each, column in columns.items())
        return Aggregate(rows, tuple(keys.items()), aggregates), terms


def _numbered(rows: Relation, number: Column) -> Relation:
    return Window(rows, ((number, WindowCall("row_number", (), INT64)),))


def _optional(rows: Rows) -> Rows:
    """A side of an outer join. Defaults are filled in before it, so that no match is null."""
    items: list[tuple[Column, Expr]] = []

    def held(value: Expr) -> Column:
        items.append((Column.new("held", value.type), value))
        return items[-1][0]

    def outer(term: Term) -> Term:
        value = held(term.expr)
        return Term(value, term.kind, term.marked and any_of(is_null(value), held(term.marked)))

    bindings = [each._replace(term=each.term and outer(each.term)) for each in rows.bindings]
    return Rows(extend(rows.relation, items), bindings)


def _is_count(node: Node) -> bool:
    return isinstance(node, Apply) and node.function == "count"


def _reads_rows(node: Node) -> bool:
    return isinstance(node, Name) or is_aggregate(node)


def _label(node: Node, bindings: list[Binding], *, exact: bool = False) -> str:
    """As Pinot names a result. If it is `exact`, two columns of one name differ."""
    if isinstance(node, Constant):
        return f"'{to_text(node.value)}'"
    if isinstance(node, Name):
        if node.name == "*":
            return "*"
        found = resolve(bindings, node)
        return f"{found.table}.{found.name}" if exact else found.name
    args = ",".join(_label(arg, bindings, exact=exact) for arg in node.args)
    return f"{node.function}({args})"


def _aliased(
    node: Node,
    items: list[tuple[Node, str]],
    columns: list[Binding],
    *,
    groups: bool = False,
    top: bool = True,
) -> Node:
    """With the select list's names and positions replaced by what they stand for.

    An alias hides one of `columns` only where it is written in the same case.
    """
    if isinstance(node, Constant) and top and type(node.value) is int:
        if not 1 <= node.value <= len(items):
            raise UnknownNameError(f"there is no column {node.value} to go by", node.span)
        return items[node.value - 1][0]
    if isinstance(node, Name):
        is_column = any(each.name.lower() == node.name.lower() for each in columns)
        fold = str if is_column else str.lower
        found = next((item for item, name in items if fold(name) == fold(node.name)), node)
        return node if groups and any(map(is_aggregate, parts(found))) else found
    if isinstance(node, Apply) and not is_aggregate(node):
        return node._replace(
            args=tuple(_aliased(arg, items, columns, groups=groups, top=False) for arg in node.args)
        )
    return node
