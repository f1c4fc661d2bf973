"""Columns of text as numbers, where the spelling leaves no doubt in any system's rules.

An integer must print as its very text, so `007` and `+7` are not among them. A double is finite.
"""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from levada.formats.arrays import converted, kernels, matching, where

_MINUS, _ZERO = b"-0"
_SPELLINGS: Mapping[pa.DataType, str] = {
    pa.int32(): "0|-?[1-9][0-9]{0,8}",
    pa.int64(): "0|-?[1-9][0-9]{0,17}",
    pa.float64(): r"-?[0-9]{1,100}(\.[0-9]{1,100})?",
}


def numbers_in(texts: pa.Array, type: pa.DataType) -> pa.Array | None:
    """None unless each text is null or such a number."""
    try:
        numbers = converted(texts, type)
    except pa.ArrowInvalid:
        return None
    if type == pa.float64():
        return None if kernels().call_function("is_finite", [numbers]).false_count else numbers
    return None if _has_padding(texts) else numbers


def numbers_and_rests(texts: pa.Array, type: pa.DataType) -> tuple[pa.Array, pa.Array]:
    """Each text as a number, or else as itself among the rests."""
    if (numbers := numbers_in(texts, type)) is not None:
        return numbers, pa.nulls(len(texts), texts.type)
    is_number = matching(texts, rf"\A({_SPELLINGS[type]})\z")
    is_rest = kernels().call_function("invert", [is_number])
    return converted(where(is_number, texts), type), where(is_rest, texts)


def _has_padding(texts: pa.Array) -> bool:
    """Of integers that Arrow has read: whether any is hexadecimal, `-0`, or led by a zero."""
    if texts.null_count == len(texts):
        return False
    _, offsets, data = texts.buffers()
    bounds = np.frombuffer(offsets, np.int32, len(texts) + 1, 4 * texts.offset)
    signs = np.frombuffer(data, np.uint8)
    starts = bounds[:-1]
    firsts = signs.take(starts, mode="clip")
    if firsts.min() > _ZERO:
        return False
    doubtful = np.flatnonzero((firsts <= _ZERO) & (bounds[1:] - starts > 1))
    return bool(((firsts[doubtful] != _MINUS) | (signs[starts[doubtful] + 1] == _ZERO)).any())
