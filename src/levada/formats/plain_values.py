"""Cells as numbers and dates, read where they lie in a block, a place at a time for all of them.

That is quicker than copying them out for Arrow to parse. Only the plainest spelling is
taken, on which all systems agree: not `+7`, `07`, `-0`, `.5`, `5.`, `5e1` or a space.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from levada.formats.arrays import validity
from levada.formats.masked_times import days_of

Bytes = NDArray[np.uint8]
Places = NDArray[np.intp]
_MINUS, _POINT, _ZERO = b"-.0"
_DATE = "yyyy-MM-dd"
_AT_ONCE = 2**16  # cells
_INT32_DIGITS, _DOUBLE_DIGITS, _INT64_DIGITS = 9, 15, 18
_POWERS = 10 ** np.arange(_INT64_DIGITS + 1)


class _Numerals(NamedTuple):
    """Each is its `units` over ten to the power of its `places`."""

    units: NDArray[np.signedinteger]
    places: Bytes
    whole_digits: int  # the most that any has


def read_together(
    columns: Iterable[tuple[int, pa.DataType]], rows: int
) -> Iterator[tuple[pa.DataType, list[int]]]:
    """The places of columns of one type, in order, as a wide file has few rows in a block."""
    alike, most = defaultdict(list), max(1, _AT_ONCE // rows)
    for place, type in sorted(columns, key=lambda column: column[0]):
        alike[type].append(place)
    for type, places in alike.items():
        yield from ((type, places[at : at + most]) for at in range(0, len(places), most))


def plain_values(data: Bytes, starts: Places, ends: Places, type: pa.DataType) -> pa.Array | None:
    """None unless each cell is empty, and so null, or is a plain value that the type holds."""
    lengths = ends - starts
    if lengths.max() > _INT64_DIGITS + 1:
        return None
    sizes = lengths.astype(np.uint8)
    if pa.types.is_date32(type):
        values = _days(data, starts, sizes)
    elif pa.types.is_signed_integer(type) or pa.types.is_decimal128(type) or type == pa.float64():
        numerals = _numerals(data, starts, ends, sizes)
        values = None if numerals is None else _stored(numerals, type)
    else:
        return None
    if values is None:
        return None
    return pa.Array.from_buffers(type, len(sizes), [validity(sizes > 0), pa.py_buffer(values)])


def _days(data: Bytes, starts: Places, sizes: Bytes) -> NDArray[np.generic] | None:
    if len(data) < len(_DATE):
        return None
    days, fits = days_of([data[at:].take(starts, mode="clip") for at in range(len(_DATE))], _DATE)
    return days if (fits & (sizes == len(_DATE)) | (sizes == 0)).all() else None


def _numerals(data: Bytes, starts: Places, ends: Places, sizes: Bytes) -> _Numerals | None:
    firsts, is_present = data.take(starts), sizes > 0
    is_negative = (firsts == _MINUS) & is_present
    if has_signs := is_negative.any():
        firsts, sizes = data.take(starts + is_negative), sizes - is_negative
    if (longest := int(sizes.max())) > _INT64_DIGITS:
        return None
    units: NDArray[np.signedinteger]
    units = np.zeros(len(sizes), np.int32 if longest <= _INT32_DIGITS else np.int64)
    places, points = np.zeros_like(sizes), np.zeros_like(sizes)
    at = ends - longest
    for left in range(longest, 0, -1):
        digits = data.take(at, mode="clip")
        digits -= _ZERO
        digits *= sizes >= left
        if digits.max() <= 9:
            units *= 10
        else:
            is_point = (digits == _POINT - _ZERO + 256).view(np.uint8)
            digits *= 1 - is_point
            if digits.max() > 9:
                return None
            points += is_point
            places += is_point * (left - 1)
            units *= 10 - 9 * is_point
        units += digits
        at += 1
    whole = sizes - places - points
    is_odd = (points > (places > 0)) | is_present & (whole == 0) | (firsts == _ZERO) & (whole > 1)
    if has_signs:
        is_odd |= is_negative & (units == 0)
        units *= 1 - 2 * is_negative.view(np.int8)
    return None if is_odd.any() else _Numerals(units, places, int(whole.max()))


def _stored(numerals: _Numerals, type: pa.DataType) -> NDArray[np.generic] | None:
    units, places, whole_digits = numerals
    most = int(places.max())
    if pa.types.is_integer(type):
        values = units.astype(f"i{type.byte_width}", copy=False)
        return None if most or (values is not units and (values != units).any()) else values
    if pa.types.is_floating(type):  # both are exact doubles, so their quotient is the nearest one
        is_exact = np.abs(units).max() < 10**_DOUBLE_DIGITS
        return units / _POWERS.take(places) if is_exact else None
    if most > type.scale or whole_digits + type.scale > min(type.precision, _INT64_DIGITS):
        return None
    words = np.empty((len(units), 2), np.int64)
    missing = type.scale - (most if most == places.min() else places)
    np.multiply(units, _POWERS[missing], out=words[:, 0])
    np.right_shift(words[:, 0], 63, out=words[:, 1])
    return words
