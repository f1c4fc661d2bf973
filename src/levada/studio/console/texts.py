"""A result's values as exact text, for the grid and for CSV."""

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from levada.errors import DataError
from levada.formats.lines import BYTE_ORDER_MARK, joined_lines
from levada.tables.columns import type_name
from levada.tables.results import to_text

# A spreadsheet runs what starts so, even in quotes. A plain number is harmless.
_FORMULA = r"^([\t\r]|[\s\pZ\pC]*[-=+@\x{ff1d}\x{ff0b}\x{ff0d}\x{ff20}])"
_NUMBER = r"^[-+]?\d+(\.\d+)?([eE][-+]?\d+)?$"
_TIME_SPELLINGS = (
    (r"(?:\.0+|(\.\d*[1-9])0+)(Z?)$", r"\1\2"),
    (r"^<value out of range: (-?)(2147483647|9223372036854775807)>Z?", r"\1infinity"),
)


def texts(column: pa.Array) -> pa.Array:
    kind = column.type
    if types.is_dictionary(kind):
        return texts(column.dictionary_decode())
    if types.is_temporal(kind):
        text = column.cast(pa.string())
        for pattern, replacement in _TIME_SPELLINGS:
            text = pc.replace_substring_regex(text, pattern, replacement)
        if pc.any(pc.starts_with(text, "<")).as_py():  # how Arrow prints what it cannot
            raise _unshown(kind, "it is out of range")
        return text
    # Arrow would write a small decimal with an exponent.
    is_plain = kind.scale <= 6 if types.is_decimal(kind) else types.is_primitive(kind)
    if is_plain or types.is_string(kind):
        return column.cast(pa.string())
    try:
        values = column.to_pylist(maps_as_pydicts="strict")
    except (OverflowError, TypeError, ValueError) as error:
        raise _unshown(kind, str(error)) from None
    return pa.array([value if value is None else to_text(value) for value in values], pa.string())


def _unshown(kind: pa.DataType, cause: str) -> DataError:
    hint = "cast the column to text"
    return DataError(f"a value of {type_name(kind)} cannot be shown: {cause}", hint=hint)


def csv_header(schema: pa.Schema) -> bytes:
    """With a byte order mark, without which Excel would not read UTF-8."""
    names = _field(pa.array(schema.names, pa.string())).to_pylist()
    return BYTE_ORDER_MARK + f"{','.join(names)}\n".encode()


def csv_lines(batch: pa.RecordBatch) -> pa.Buffer:
    fields = [pc.fill_null(_field(column), "") for column in batch.columns]
    return joined_lines(pc.binary_join_element_wise(*fields, ","))


def _field(column: pa.Array) -> pa.Array:
    """All text is quoted: a spreadsheet may split on a semicolon, and find a formula after it."""
    text, kind = texts(column), column.type
    if types.is_primitive(kind) or types.is_decimal(kind):
        return text
    is_formula = pc.and_not(
        pc.match_substring_regex(text, _FORMULA), pc.match_substring_regex(text, _NUMBER)
    )
    opening = pc.if_else(is_formula, "\"'", '"')
    return pc.binary_join_element_wise(opening, pc.replace_substring(text, '"', '""'), '"', "")
