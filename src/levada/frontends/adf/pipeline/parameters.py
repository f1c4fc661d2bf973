"""A pipeline's parameters and variables, and the types that they are declared with."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from levada.errors import ParameterError, Span, UnknownNameError, did_you_mean
from levada.frontends.adf.dynamic import UNKNOWN, ExpressionError, as_text
from levada.frontends.adf.dynamic.values import find_key, kind_name, kind_of, parse_json
from levada.frontends.adf.factory import Definition, Factory
from levada.frontends.configs import Entry

GLOBAL_PREFIX = "globalparameters."
_TYPES: dict[str, type] = {
    **dict.fromkeys(("String", "SecureString"), str),
    **dict.fromkeys(("Int", "Integer"), int),
    **dict.fromkeys(("Bool", "Boolean"), bool),
    "Float": float,
    "Array": list,
    "Object": dict,
}


class Declared(NamedTuple):
    name: str
    type: type
    is_secure: bool
    entry: Entry

    @property
    def default(self) -> Any:
        given = self.entry.at("defaultValue")
        if given.value is None or (given.value == "" and self.type is not str):
            return None
        return converted(self.name, self.type, given.value, given.span)

    def require_holds(self, value: Any, span: Span | None) -> None:
        """A variable converts nothing."""
        if value is not None and value is not UNKNOWN and type(value) is not self.type:
            message = (
                f"the variable `{self.name}` holds {kind_name(self.type)}, not {kind_of(value)}"
            )
            hint = "wrap the expression in string()" if self.type is str else None
            raise ExpressionError(message, span, hint)


def converted(name: str, kind: type, value: Any, span: Span | None) -> Any:
    """Text stands for a value of any type, and any value for text."""
    if isinstance(value, dict) and value.get("type") == "SecureString":
        value = value.get("value")
    if value is None or value is UNKNOWN:
        return value
    if kind is str:
        return as_text(value)
    typed = value
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            typed = parse_json(value.lower() if kind is bool else value)
    if type(typed) is kind or (kind, type(typed)) == (float, int):
        with suppress(OverflowError):
            return kind(typed)
    hint = "write it as JSON" if kind in (list, dict) else None
    is_quoted = isinstance(value, str) and not hint  # JSON may hold a secret
    given = f"`{value[:40]}`" if is_quoted else kind_of(value)
    raise ParameterError(f"`{name}` must be {kind_name(kind)}, not {given}", span, hint)


def declared(definition: Definition, section: str) -> dict[str, Declared]:
    """A pipeline's `parameters` or `variables`, by name."""
    holder = definition.properties.at(section)
    found = {}
    for name in holder.mapping():
        type = holder.at(name, "type").choice(_TYPES, "String", any_case=True)
        found[name] = Declared(name, _TYPES[type], type == "SecureString", holder.at(name))
    return found


def variable_named(variables: Mapping[str, Declared], name: str, span: Span | None) -> Declared:
    if (key := find_key(variables, name)) is None:
        raise UnknownNameError(
            f"there is no variable `{name}`", span, did_you_mean(name, variables)
        )
    return variables[key]


def bound_parameters(
    definition: Definition, given: Mapping[str, Any], span: Span | None = None
) -> dict[str, Any]:
    """The values given, over the defaults. A parameter with neither is left out, as in Azure."""
    parameters = declared(definition, "parameters")
    values = {name: each.default for name, each in parameters.items() if each.default is not None}
    for name, value in given.items():
        if (key := find_key(parameters, name)) is None:
            hint = did_you_mean(name, parameters) or f"it has {', '.join(parameters) or 'none'}"
            raise ParameterError(f"`{definition.name}` has no parameter `{name}`", span, hint)
        values[key] = converted(
            key, parameters[key].type, value, span or parameters[key].entry.span
        )
    return values


def own_parameters(
    definition: Definition, given: Mapping[str, str], for_any_flow: Mapping[str, str]
) -> dict[str, str]:
    """Those meant for this pipeline: one that is `for_any_flow` only if it has that parameter."""
    parameters = definition.properties.at("parameters").mapping()
    return {
        name: value
        for name, value in given.items()
        if not _is_global(name) and (name not in for_any_flow or find_key(parameters, name))
    }


def _is_global(name: str) -> bool:
    return name.lower().startswith(GLOBAL_PREFIX)


def global_parameters(factory: Factory, given: Mapping[str, Any]) -> dict[str, Any]:
    """The factory's, under those given as `globalParameters.NAME`."""
    values = dict(factory.global_parameters)
    for spelling in filter(_is_global, given):
        name = spelling[len(GLOBAL_PREFIX) :]
        name = find_key(values, name) or name
        kind = str if values.get(name) is None else type(values[name])
        values[name] = converted(name, kind, given[spelling], None)
    return values
