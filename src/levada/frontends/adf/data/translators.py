"""A Copy's `translator`: which of the source's values go to which of the sink's columns."""

import re
from collections.abc import Iterator

from levada.errors import TypeMismatchError, UnknownNameError, UnsupportedError, did_you_mean
from levada.frontends.adf.conversions import convert
from levada.frontends.adf.data.projection import Spellings, retyped
from levada.frontends.adf.data.storing import Outgoing
from levada.frontends.adf.data.writers import Writing, as_text
from levada.frontends.adf.dynamic.values import parse_json
from levada.frontends.adf.moments import with_micros
from levada.frontends.adf.pipeline.definition import whole_number
from levada.frontends.adf.types import MOMENTS, is_nested, is_number, type_name
from levada.frontends.configs import Entry
from levada.plan import build, types
from levada.plan.expressions import Column, Expr, Fault
from levada.plan.relations import Unnest
from levada.plan.types import FLOATS, INTEGER_BITS, TEXT, DataType, Decimal, List, Struct

_STEP = re.compile(r"\['((?:[^']|'')*)'\]|\[(\d+)\]|\.?([^.\[\]*]+)")
_OFFSET = r":[0-9.]+ ?[-+][0:]*[1-9]"  # other than UTC's
_TEXT_FILES = ("delimited", "json")
_LARGEST = 2**31
_SPELLINGS = ("dateFormat", "dateTimeFormat", "dateTimeOffsetFormat", "timeSpanFormat", "culture")
_TYPES: dict[str, DataType] = {
    "boolean": types.BOOLEAN,
    **dict.fromkeys(("byte", "sbyte", "int16"), types.INT16),
    **dict.fromkeys(("uint16", "int32"), types.INT32),
    **dict.fromkeys(("uint32", "int64"), types.INT64),
    "single": types.FLOAT32,
    "double": types.FLOAT64,
    **dict.fromkeys(("datetime", "datetimeoffset"), types.TIMESTAMP),
    **dict.fromkeys(("string", "guid"), TEXT),
}
# Of the integers that are held in a wider type.
_RANGES = {"byte": (0, 255), "sbyte": (-128, 127), "uint16": (0, 65535), "uint32": (0, 2**32 - 1)}


def read_translator(entry: Entry) -> Entry:
    """A parameter may give it as text."""
    if not isinstance(entry.value, str):
        return entry
    try:
        return entry._replace(value=parse_json(entry.value or "{}"))
    except ValueError as error:
        raise entry.error(f"the translator cannot be read: {error}") from None


def conversion_flag(translator: Entry, key: str, default: bool) -> bool:
    if not translator.at("typeConversion").flag():
        return default
    return translator.at("typeConversionSettings", key).flag(default)


def translated(rows: Outgoing, translator: Entry, writing: Writing) -> Outgoing:
    mappings = list(_mappings(translator))
    spellings = [translator.at("typeConversionSettings", key) for key in _SPELLINGS]
    spellings += (end.at(key) for pair in mappings for end in pair for key in ("format", "culture"))
    for entry in spellings:
        if entry.text().lower() not in ("", "en-us"):
            message = f"a Copy's {entry.label} is not supported"
            raise UnsupportedError(message, entry.span, "use a data flow")
    if not mappings:
        return rows
    item = None
    if (collection := translator.at("collectionReference")).value:
        items = _at_path(rows, collection, None)
        if not isinstance(items.type, List):
            raise collection.error(f"`{collection.text()}` is not an array")
        item = Column.new("item", items.type.element)
        rows = rows._replace(relation=Unnest(rows.relation, items, item, span=rows.span))
    columns, truncates = [], conversion_flag(translator, "allowDataTruncation", True)
    for number, (source, sink) in enumerate(mappings):
        name = sink.at("name").text() or _last_name(sink.at("path")) or f"Prop_{number}"
        place = _number(sink.at("ordinal")) or number + 1
        value = _typed(_value(rows, source, item), sink, name, rows, writing, truncates)
        columns.append((place, name, value))
    return rows._replace(
        columns=[(name, value) for _, name, value in sorted(columns, key=lambda each: each[0])]
    )


def _mappings(translator: Entry) -> Iterator[tuple[Entry, Entry]]:
    for each in translator.at("mappings").each():
        yield each.at("source"), each.at("sink")
    for key, kind in (("columnMappings", "name"), ("schemaMapping", "path")):
        old = translator.at(key)
        if isinstance(old.value, str):
            parts = (each.partition(":") for each in old.value.split(",") if each.strip())
            pairs = [(source.strip(), sink.strip()) for source, _, sink in parts]
        else:
            pairs = list(old.mapping().items())
        for source, sink in pairs:
            yield old._replace(value={kind: source}), old._replace(value={"name": sink})


def _number(entry: Entry, absent: int = 0) -> int:
    return absent if entry.value == "" else whole_number(entry, absent, -_LARGEST, _LARGEST)


def _last_name(path: Entry) -> str:
    steps = _steps(path)
    if steps[1:]:
        raise UnsupportedError("a Copy cannot build nested columns", path.span, "use a data flow")
    return "".join(steps[0]) if steps else ""


def _value(rows: Outgoing, source: Entry, item: Expr | None) -> Expr:
    if source.at("path").value:
        return _at_path(rows, source.at("path"), item)
    names = [name for name, _ in rows.columns]
    name, ordinal = source.at("name").text(), _number(source.at("ordinal"))
    if name in names:
        return rows.columns[names.index(name)][1]
    if 1 <= ordinal <= len(names):
        return rows.columns[ordinal - 1][1]
    lowered = [each.lower() for each in names]
    if name.lower() in lowered:
        return rows.columns[lowered.index(name.lower())][1]
    hint = did_you_mean(name, names) or f"it has {', '.join(names)}"
    raise UnknownNameError(f"the source has no column `{name or ordinal}`", source.span, hint)


def _at_path(rows: Outgoing, path: Entry, item: Expr | None) -> Expr:
    """A path that starts with `$` starts at the document; any other, at the collection's item."""
    value = item if item and not path.text().startswith("$") else None
    for quoted, index, plain in _steps(path):
        name = quoted.replace("''", "'") or plain
        if value is None:
            value = dict(rows.columns).get(name, build.null(TEXT))
        elif index and isinstance(value.type, List):
            value = build.call("element", value, int(index))
        elif isinstance(value.type, Struct) and name in dict(value.type.fields):
            value = build.field(value, name)
        elif value.type == TEXT:  # values of several kinds are read as their JSON
            is_json = build.call("regexp_search", value, r"^\[" if index else r"^\{")
            message = f"`{path.text()}` leads into JSON text, or values that differ in kind"
            return build.fail_if(is_json, build.null(TEXT), message, path.span)
        else:
            return build.null(TEXT)
    if value is None:
        raise UnsupportedError("a Copy cannot map a whole document to a column", path.span)
    return value


def _steps(path: Entry) -> list[tuple[str, str, str]]:
    text = path.text().removeprefix("$")
    if _STEP.sub("", text):
        hint = "a path takes names and indexes, as in $['lines'][0].sku"
        raise UnsupportedError(f"a Copy cannot follow the path `{path.text()}`", path.span, hint)
    return _STEP.findall(text)


def _type_of(sink: Entry) -> DataType | None:
    kind, physical = sink.at("type").text().lower(), sink.at("physicalType").text().lower()
    if kind != "decimal":
        return types.DATE if physical == "date" else _TYPES.get(kind)
    precision = _number(sink.at("precision")) or 38
    scale = 4 if "money" in physical else _number(sink.at("scale"), absent=-1)
    # A number with no declared size is saved with none, or with one that no decimal has.
    return Decimal(precision, scale) if 0 <= scale <= precision <= 38 else Decimal(38, 18)


def _typed(
    value: Expr, sink: Entry, name: str, rows: Outgoing, writing: Writing, truncates: bool
) -> Expr:
    """Unlike a data flow, a Copy fails on a value that does not fit."""
    type, kind = _type_of(sink), sink.at("type").text()
    if type is None or (type == value.type and kind.lower() not in _RANGES):
        return value
    if type == TEXT and not is_nested(value.type):
        is_spelt_later = rows.dataset.kind in _TEXT_FILES
        return value if is_spelt_later else as_text(value, writing, rows.session, rows.span)
    if any(map(is_number, pair := (value.type, type))) and any(each in MOMENTS for each in pair):
        message = f"a Copy cannot convert {type_name(value.type)} to {kind}, for `{name}`"
        raise TypeMismatchError(message, sink.span)

    def to(source: Expr, target: DataType) -> Expr:
        return convert(source, target, rows.session, rows.span, counted=False)

    result = retyped(value, type, Spellings(), rows.session, rows.span, counted=False)
    if (value.type, type) == (TEXT, types.TIMESTAMP):
        result = with_micros(result, value)
        if kind.lower() == "datetimeoffset" and rows.dataset.kind in _TEXT_FILES:
            message = f"a Copy cannot keep the offset of a time in `{name}`; map it as String"
            has_offset = build.call("regexp_search", value, _OFFSET)
            result = build.fail_if(has_offset, result, message, sink.span)
    misfits = [build.is_null(result)]
    if type in INTEGER_BITS and (value.type != TEXT or kind.lower() in _RANGES):
        half = 2 ** (INTEGER_BITS[type] - 1)
        least, most = _RANGES.get(kind.lower(), (-half, half - 1))
        whole = to(value, types.INT64)
        misfits += (build.compare("lt", whole, least), build.compare("gt", whole, most))
        if value.type in FLOATS:  # NaN is above every number
            size = build.call("abs", to(value, types.FLOAT64))
            misfits.append(build.compare("ge", size, 2.0**63))
    if not truncates and (type in (*INTEGER_BITS, types.DATE) or isinstance(type, Decimal)):
        if value.type != TEXT:
            misfits.append(build.call("ne", to(result, value.type), value))
        elif isinstance(type, Decimal):
            misfits.append(build.call("regexp_search", value, rf"\.[0-9]{{{type.scale},}}[1-9]"))
    failed = build.all_of(build.any_of(*misfits), build.not_null(value))
    fault = Fault(f"a value for `{name}` is not of type {kind}", rows.span, fatal=True)
    return build.flag(result, failed, fault, to(value, TEXT))
