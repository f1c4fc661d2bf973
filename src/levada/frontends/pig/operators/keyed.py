"""The keys of JOIN and COGROUP: computed for each input, and brought to one type."""

from collections.abc import Sequence
from typing import NamedTuple

from levada.errors import TypeMismatchError
from levada.frontends.pig.casts import cast
from levada.frontends.pig.expressions import compile_row
from levada.frontends.pig.keys import equality_keys
from levada.frontends.pig.layout import unified
from levada.frontends.pig.parsing import syntax
from levada.frontends.pig.schema import CHARARRAY, PigType, wider
from levada.frontends.pig.scope import Scope, Table
from levada.frontends.pig.session import Session
from levada.frontends.pig.values import Record, Value
from levada.plan.build import all_of, call, case, compare, is_null, keep, literal
from levada.plan.expressions import Column, Expr
from levada.plan.relations import Item, Relation, extend
from levada.plan.types import Struct


class KeyedTable(NamedTuple):
    table: Table
    keys: list[Value]


def compile_keys(
    inputs: Sequence[syntax.Keyed], tables: Sequence[Table], session: Session
) -> list[KeyedTable]:
    keyed = [_own_keys(*pair, session) for pair in zip(inputs, tables, strict=True)]
    for node, each in zip(inputs, keyed, strict=True):
        if len(each.keys) != len(keyed[0].keys):
            message = (
                f"this input has {len(each.keys)} keys, and the first has {len(keyed[0].keys)}"
            )
            raise TypeMismatchError(message, node.span)
    columns = zip(*(each.keys for each in keyed), strict=True)
    alike = [_of_one_type(keys, inputs, session) for keys in columns]
    return [
        each._replace(keys=[keys[number] for keys in alike]) for number, each in enumerate(keyed)
    ]


def _own_keys(node: syntax.Keyed, table: Table, session: Session) -> KeyedTable:
    if node.mode == "all":
        return KeyedTable(table, [Value(literal("all"), CHARARRAY)])
    scope = Scope(session, table.row)
    row = compile_row(node.keys, scope)
    keys = row.values() if row.schema else [row.as_tuple()]
    if any(key.type.kind in ("bag", "map") for key in keys):
        raise TypeMismatchError("a key cannot be a bag or a map", node.span)
    return KeyedTable(table._replace(relation=scope.with_scalars(table.relation)), keys)


def _of_one_type(
    keys: Sequence[Value], inputs: Sequence[syntax.Keyed], session: Session
) -> list[Value]:
    if len(keys) == 1:
        return list(keys)
    type = keys[0].type
    for key, node in zip(keys, inputs, strict=True):
        if (both := wider(type, key.type)) is None:
            raise TypeMismatchError(f"cannot match a key of type {key.type} with {type}", node.span)
        type = both
    pairs = zip(keys, inputs, strict=True)
    exprs = unified(
        [cast(key, PigType(type.kind), session.site(node.span)).expr for key, node in pairs]
    )
    return [Value(expr, type, key.name) for expr, key in zip(exprs, keys, strict=True)]


def equal_keys(
    left: Relation, left_keys: Sequence[Expr], right: Relation, right_keys: Sequence[Expr]
) -> tuple[Relation, Relation, Expr]:
    """Both relations with columns to join on, and the condition. A null matches nothing."""
    (left, ours), (right, theirs) = _key_columns(left, left_keys), _key_columns(right, right_keys)
    tests = (call(test, one, other) for (test, one), (_, other) in zip(ours, theirs, strict=True))
    return left, right, all_of(*tests)


def _key_columns(source: Relation, keys: Sequence[Expr]) -> tuple[Relation, list[tuple[str, Expr]]]:
    items: list[Item] = []
    tests: list[tuple[str, Expr]] = []
    for value in _matched_values(keys):
        # Only the first part of a value tells whether it is null.
        for place, part in enumerate(equality_keys(value)):
            column = part if isinstance(part, Column) else Column.new("key", part.type)
            items += [] if column is part else [(column, part)]
            tests.append(("not_distinct" if place else "eq", column))
    return (extend(source, items) if items else source), tests


def _matched_values(keys: Sequence[Expr]) -> Sequence[Expr]:
    """A tuple that is the only key is a key for each field. In any other, nulls are equal."""
    if len(keys) > 1 or not isinstance(keys[0].type, Struct):
        return keys
    row = Record.inside(keys[0])
    if not row.tail:
        return row.cells
    is_full = compare("eq", call("size", keep(row.tail, is_null)), 0)
    return [*row.cells, case((is_full, keys[0]))]
