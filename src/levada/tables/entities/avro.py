"""A cell's Avro type: which values fit it, and their forms in Avro's JSON and in Parquet.

In Python a record or a map is a dict, an enum is text, and a union is its plain value.
"""

import io
import json
import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property
from reprlib import repr as shortened
from typing import Any

import pyarrow as pa

from levada.jvm.numbers import to_float32

DEEPEST = 32
_ARROW = {
    "boolean": pa.bool_(),
    "int": pa.int32(),
    "long": pa.int64(),
    "float": pa.float32(),
    "double": pa.float64(),
    "bytes": pa.binary(),
    "fixed": pa.binary(),
    "string": pa.string(),
    "enum": pa.string(),
}
PRIMITIVES = ("null", "boolean", "int", "long", "float", "double", "bytes", "string")
_BITS = {"int": 32, "long": 64}


class MisfitError(ValueError):
    """A value is not of a type, or a schema is not Avro's."""


@dataclass(eq=False)
class AvroType:
    kind: str
    name: str
    parts: dict[str, "AvroType"] = field(default_factory=dict)  # fields, branches, or one item
    defaults: dict[str, Any] = field(default_factory=dict)
    symbols: tuple[str, ...] = ()
    size: int = 0
    recursive: bool = False

    def __str__(self) -> str:
        return " or ".join(self.parts) if self.kind == "union" else self.name

    @cached_property
    def item(self) -> "AvroType":
        """What an array or a map holds, or a union's branch that is not null."""
        return next(part for name, part in self.parts.items() if name != "null")

    @cached_property
    def is_optional(self) -> bool:
        return self.kind == "union" and len(self.parts.keys() - {"null"}) == 1

    @property
    def takes_null(self) -> bool:
        return self.kind == "null" or (self.kind == "union" and "null" in self.parts)

    @cached_property
    def is_opaque(self) -> bool:
        """Whether no column has this shape, so that it is stored as Avro's JSON."""
        if self.kind == "record":
            distinct = len({name.lower() for name in self.parts}) == len(self.parts)
            return self.recursive or not self.parts or not distinct
        return self.kind == "null" or (self.kind == "union" and not self.is_optional)

    @cached_property
    def arrow(self) -> pa.DataType:
        if self.is_opaque:
            return pa.string()
        match self.kind:
            case "record":
                return pa.struct([(name, part.arrow) for name, part in self.parts.items()])
            case "array":
                return pa.list_(self.item.arrow)
            case "map":
                return pa.list_(pa.struct([("key", pa.string()), ("value", self.item.arrow)]))
            case "union":
                return self.item.arrow
        return _ARROW[self.kind]

    @cached_property
    def _is_stored_as_it_is(self) -> bool:
        plain = not self.is_opaque and self.kind != "map"
        parts = [self.item] if self.is_optional else self.parts.values()
        return plain and all(part._is_stored_as_it_is for part in parts)

    def checked(self, value: Any) -> Any:
        """The value as a read gives it back."""
        match self.kind, value:
            case ("null", None) | ("boolean", bool()):
                return value
            case _, bool() if self.kind != "union":
                pass
            case "string", str() if value.isascii() or _is_unicode(value):
                return value
            case "int" | "long", int() if max(value, ~value).bit_length() < _BITS[self.kind]:
                return value
            case "double" | "float", int() | float():
                with suppress(OverflowError):
                    held = float(value) if self.kind == "double" else to_float32(float(value))
                    if held == value or not math.isinf(held):
                        return held
            case "enum", str() if value in self.symbols:
                return value
            case "bytes" | "fixed", bytes() if self.kind == "bytes" or len(value) == self.size:
                return value
            case "array", list() | tuple():
                return [self.item.checked(item) for item in value]
            case "map", Mapping():
                return {_STRING.checked(k): self.item.checked(v) for k, v in value.items()}
            case "record", Mapping():
                return self._fields(value, AvroType.checked)
            case "union", _:
                return self.branch(value)[1]
        raise self._misfit(value)

    def branch(self, value: Any) -> tuple["AvroType", Any]:
        """A union's first branch that holds the value exactly, or else the first that takes it."""
        if self.is_optional and value is not None:
            return self.item, self.item.checked(value)
        fitting = []
        for part in self.parts.values():
            with suppress(MisfitError):
                fitting.append((part, part.checked(value)))
        if not fitting:
            raise self._misfit(value)
        return min(fitting, key=lambda fit: (fit[1] != value, type(fit[1]) is not type(value)))

    def to_json(self, value: Any) -> Any:
        """A checked value in Avro's JSON encoding."""
        if value is not None and self.kind == "union":
            branch, value = self.branch(value)
            return {branch.name: branch.to_json(value)}
        if isinstance(value, bytes):
            return value.decode("latin-1")
        return self._each(value, AvroType.to_json)

    def from_json(self, data: Any) -> Any:
        """The value of Avro's JSON. An optional value may also come without its tag."""
        match self.kind, data:
            case "union", dict() if len(data) == 1 and next(iter(data)) in self.parts:
                ((tag, inner),) = data.items()
                return self.parts[tag].from_json(inner)
            case "union", _ if self.is_optional and data is not None:
                return self.item.from_json(data)
            case "bytes" | "fixed", str() if max(data, default="") <= "\xff":
                return self.checked(data.encode("latin-1"))
            case "record", dict():
                return self._fields(data, AvroType.from_json)
            case ("array", list()) | ("map", dict()):
                return self._each(data, AvroType.from_json)
        return self.checked(data)

    def stored(self, value: Any) -> Any:
        """A checked value as Arrow takes it."""
        if self._is_stored_as_it_is:
            return value
        if self.is_opaque:
            return json.dumps(self.to_json(value), ensure_ascii=False)
        value = self._each(value, AvroType.stored)
        return [{"key": k, "value": v} for k, v in value.items()] if self.kind == "map" else value

    def loaded(self, stored: Any) -> Any:
        if self._is_stored_as_it_is or stored is None:
            return stored
        if self.is_opaque:
            return self.from_json(json.loads(stored))
        if self.kind == "map":
            stored = {entry["key"]: entry["value"] for entry in stored}
        return self._each(stored, AvroType.loaded)

    def _each(self, value: Any, change: Callable[["AvroType", Any], Any]) -> Any:
        match self.kind:
            case "record":
                return {name: change(part, value[name]) for name, part in self.parts.items()}
            case "array":
                return [change(self.item, item) for item in value]
            case "map":
                return {key: change(self.item, item) for key, item in value.items()}
            case "union" if value is not None:
                return change(self.item, value)
        return value

    def _fields(
        self, given: Mapping[str, Any], read: Callable[["AvroType", Any], Any]
    ) -> dict[str, Any]:
        if unknown := given.keys() - self.parts.keys():
            raise MisfitError(f"{self.name} has no field {shortened(min(map(str, unknown)))}")
        record = {}
        for name, part in self.parts.items():
            if name not in given and name not in self.defaults and not part.takes_null:
                raise MisfitError(f"{self.name} needs its field `{name}`")
            try:
                default = self.defaults.get(name)
                record[name] = read(part, given[name]) if name in given else part.from_json(default)
            except MisfitError as error:
                raise MisfitError(f"in `{name}`, {error}") from None
        return record

    def _misfit(self, value: Any) -> MisfitError:
        return MisfitError(f"{'null' if value is None else shortened(value)} is not of type {self}")


_STRING = AvroType("string", "string")


def _is_unicode(text: str) -> bool:
    return text.encode(errors="replace").decode() == text


@cache
def avro_type(schema: str) -> AvroType:
    return _read(json.loads(schema), "", {}, ())


def _read(
    schema: Any, space: str, named: dict[str, AvroType], above: tuple[AvroType, ...]
) -> AvroType:
    if len(above) > DEEPEST:
        raise MisfitError(f"a schema nests at most {DEEPEST} levels deep")
    inner: list[tuple[str | None, Any]] = []
    match schema:
        case str() if schema in PRIMITIVES:
            return AvroType(schema, schema)
        case str():
            if (found := named.get(f"{space}.{schema}") or named.get(schema)) is None:
                raise MisfitError(f"there is no Avro type {shortened(schema)}")
            found.recursive |= found in above
            return found
        case [_, *_]:
            made, inner = AvroType("union", "union"), [(None, branch) for branch in schema]
        case {"type": "array" as kind, "items": item} | {"type": "map" as kind, "values": item}:
            made, inner = AvroType(kind, kind), [("", item)]
        case {"type": "record" | "enum" | "fixed" as kind, "name": str(name)}:
            space = name.rpartition(".")[0] or schema.get("namespace") or space
            made = AvroType(kind, name if "." in name or not space else f"{space}.{name}")
            if named.setdefault(made.name, made) is not made:
                raise MisfitError(f"the type {made.name} is defined twice")
            inner = _members(made, schema)
        case {"type": str(kind)} if kind in PRIMITIVES:
            return AvroType(kind, kind)
        case _:
            raise MisfitError(f"{shortened(schema)} is not an Avro schema")
    for label, part_schema in inner:
        part = _read(part_schema, space, named, (*above, made))
        label = part.name if label is None else label
        if label in made.parts or part.kind == made.kind == "union":
            raise MisfitError(f"`{label}` cannot be in {made.name} twice")
        made.parts[label] = part
    return made


def _members(made: AvroType, schema: Mapping[str, Any]) -> list[tuple[str | None, Any]]:
    match made.kind, schema:
        case "enum", {"symbols": list(symbols)} if all(isinstance(s, str) for s in symbols):
            made.symbols = tuple(symbols)
            return []
        case "fixed", {"size": int(size)}:
            made.size = size
            return []
        case "record", {"fields": list(fields)} if all(map(_is_field, fields)):
            made.defaults = {each["name"]: each["default"] for each in fields if "default" in each}
            return [(each["name"], each["type"]) for each in fields]
    needs = {"enum": "symbols", "fixed": "size", "record": "fields, each with a name and a type"}
    raise MisfitError(f"the {made.kind} {made.name} needs its {needs[made.kind]}")


def _is_field(each: Any) -> bool:
    return isinstance(each, dict) and "type" in each and str(each.get("name", "")).isidentifier()


def resolver(writer: str, reader: str) -> Callable[[Any], Any]:
    """Avro's schema resolution: a value of one schema as another reads it."""
    import fastavro
    from fastavro.read import SchemaResolutionError
    from fastavro.schema import SchemaParseException

    def plain(part: dict[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in part.items() if key != "logicalType"}

    try:
        old, new = (
            fastavro.parse_schema(json.loads(schema, object_hook=plain))
            for schema in (writer, reader)
        )
    except SchemaParseException as error:
        raise MisfitError(str(error)) from None

    def resolve(value: Any) -> Any:
        buffer = io.BytesIO()
        fastavro.schemaless_writer(buffer, old, value)
        buffer.seek(0)
        try:
            return avro_type(reader).checked(fastavro.schemaless_reader(buffer, old, new))
        except (SchemaResolutionError, UnicodeDecodeError):
            raise MisfitError(f"the new schema cannot read {shortened(value)}") from None

    return resolve
