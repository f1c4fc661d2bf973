"""Expressions when nulls are not handled: each has a value, and a mark where it would be null."""

from levada.frontends.pinot.conversions import constant_of
from levada.frontends.pinot.syntax import Apply
from levada.pinot.scope import Term
from levada.pinot.terms import applied, with_nulls
from levada.plan.build import FALSE, any_of, call, is_null

_NEVER_NULL = ("isnull", "isnotnull", "isdistinctfrom", "isnotdistinctfrom")
# What CASE and COALESCE give in place of a null. It is not the column's default.
_PLACEHOLDERS = {
    **dict.fromkeys(("INT", "LONG", "TIMESTAMP"), 0),
    **dict.fromkeys(("FLOAT", "DOUBLE"), 0.0),
    **dict.fromkeys(("STRING", "JSON"), ""),
    "BOOLEAN": False,
    "BIG_DECIMAL": "0",
    "BYTES": b"",
}


def unhandled(node: Apply, args: list[Term]) -> Term:
    name, term = node.function, applied(node, args, multistage=False)
    if name in _NEVER_NULL:
        return term
    if name in ("case", "coalesce", "and", "or"):
        marked = is_null(applied(node, list(map(with_nulls, args)), multistage=False).expr)
        if name in ("case", "coalesce") and term.kind in _PLACEHOLDERS and term.expr.columns:
            placeholder = constant_of(_PLACEHOLDERS[term.kind], term.kind)
            return Term(call("coalesce", term.expr, placeholder), term.kind, marked)
        return term._replace(marked=marked)
    marks = [arg.marked for arg in args if arg.marked and arg.marked != FALSE]
    return term._replace(marked=any_of(*marks, is_null(term.expr)) if marks else None)
