"""Columns of text as local times, where every digit has a fixed place.

A mask, such as `dd/MM/yyyy HH:mm`, has a letter for each digit, or `#` for one that is not read.
Its other characters stand for themselves. A text fits if it is also a real time, from 1600 on.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from levada.formats.arrays import validity

_FIRST_YEAR = 1600  # before it, libraries differ in their calendars
_DIGITS = "yMdHmsS#"
_CLOCK = {"H": (24, 3_600_000), "m": (60, 60_000), "s": (60, 1000), "S": (1000, 1)}
_DAY = 86_400_000
_Places = Sequence[NDArray[np.uint8]]  # every text's first byte, then its second, and so on
_Numbers = dict[str, NDArray[np.int16]]  # by letter


def local_times(texts: pa.Array, masks: Sequence[str]) -> pa.Array:
    """In milliseconds from 1970, or null for a text that fits no mask. Masks differ in length."""
    _, offsets, data = texts.buffers()
    bounds = np.frombuffer(offsets, np.int32, len(texts) + 1, 4 * texts.offset)
    signs, lengths = np.frombuffer(data or b"", np.uint8), np.diff(bounds)
    millis, fits = np.zeros(len(texts), np.int64), np.zeros(len(texts), np.bool_)
    for mask in masks:
        chosen = lengths == len(mask)
        if chosen.all():
            millis, fits = _read(signs[bounds[0] : bounds[-1]].reshape(-1, len(mask)), mask)
            break
        if chosen.any():
            windows = np.lib.stride_tricks.sliding_window_view(signs, len(mask))
            millis[chosen], fits[chosen] = _read(windows[bounds[:-1][chosen]], mask)
    return pa.Array.from_buffers(pa.int64(), len(texts), [validity(fits), pa.py_buffer(millis)])


def _read(rows: NDArray[np.uint8], mask: str) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """Each row's time, and whether it fits."""
    numbers, fits = _numbers(list(np.ascontiguousarray(rows.T)), mask)
    millis = _days(numbers, fits).astype(np.int64) * _DAY
    for letter, (limit, unit) in _CLOCK.items():
        if letter in numbers:
            fits &= numbers[letter] < limit
            millis += numbers[letter] * np.int32(unit)
    return millis, fits


def days_of(places: _Places, mask: str) -> tuple[NDArray[np.int32], NDArray[np.bool_]]:
    """Each date in days from 1970, and whether it fits."""
    numbers, fits = _numbers(places, mask)
    return _days(numbers, fits), fits


def _numbers(places: _Places, mask: str) -> tuple[_Numbers, NDArray[np.bool_]]:
    fits = np.ones(len(places[0]), np.bool_)
    numbers: _Numbers = {}
    for letter, signs in zip(mask, places, strict=True):
        if letter in _DIGITS:
            fits &= (digits := signs - np.uint8(ord("0"))) <= 9
            numbers[letter] = numbers.get(letter, np.int16(0)) * 10 + digits
        else:
            fits &= signs == ord(letter)
    return numbers, fits


def _days(numbers: _Numbers, fits: NDArray[np.bool_]) -> NDArray[np.int32]:
    """It clears `fits` where there is no such day."""
    year, month, day = (numbers[letter] for letter in "yMd")
    months = (year * np.int32(12) + month - (_FIRST_YEAR * 12 + 1)).astype(np.intp)
    days: NDArray[np.int32] = _month_starts().take(months, mode="clip") + day - 1
    fits &= (year >= _FIRST_YEAR) & (month >= 1) & (month <= 12) & (day >= 1)
    fits &= days < _month_starts()[1:].take(months, mode="clip")
    return days


@cache
def _month_starts() -> NDArray[np.int32]:
    """In days from 1970."""
    months = np.arange(f"{_FIRST_YEAR}-01", "10000-02", dtype="datetime64[M]")
    return months.astype("datetime64[D]").astype(np.int32)
