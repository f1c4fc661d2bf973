"""A value that is read in place is the one that Python reads, and only a plain one is."""

import re
from datetime import date
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from levada.formats.plain_values import plain_values

WHOLE = r"(?!-0(\.0*)?$)-?(0|[1-9][0-9]{0,%d})"
KINDS = {
    pa.int8(): (WHOLE % 1, int),
    pa.int32(): (WHOLE % 8, int),
    pa.int64(): (WHOLE % 17, int),
    pa.float64(): (WHOLE % 6 + r"(\.[0-9]{1,8})?", float),
    pa.decimal128(5, 2): (WHOLE % 2 + r"(\.[0-9]{1,2})?", Decimal),
    pa.decimal128(38, 9): (WHOLE % 7 + r"(\.[0-9]{1,9})?", Decimal),
    pa.date32(): (r"[2-9][0-9]{3}-(0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])", date.fromisoformat),
}
ODD = r"[-+ ]?[0-9]{0,20}[.eE:/]?[0-9]{0,17}\.?|[0-9]{4}-[0-3][0-9]-[0-3][0-9] ?"


def read(texts, type):
    sizes = np.array([len(text) for text in texts])
    ends = np.cumsum(sizes + 1) - 1
    data = np.frombuffer("".join(f"{text}," for text in texts).encode(), np.uint8)
    values = plain_values(data, ends - sizes, ends, type)
    return None if values is None else values.to_pylist()


def spelt(pattern):
    return st.from_regex(pattern, fullmatch=True).filter(re.compile(pattern).fullmatch)


@pytest.mark.parametrize("type", KINDS, ids=str)
@given(st.data())
def test_plain_values_are_read(type, data):
    pattern, value = KINDS[type]
    texts = [data.draw(spelt(pattern)), *data.draw(st.lists(st.just("") | spelt(pattern)))]
    assert read(texts, type) == [value(text) if text else None for text in texts]


@pytest.mark.parametrize("type", KINDS, ids=str)
@given(st.lists(spelt(ODD).filter(bool), min_size=1, max_size=2))
def test_no_other_text_is_misread(type, texts):
    if (values := read(texts, type)) is not None:
        assert values == list(map(KINDS[type][1], texts))
        plain = r"\d{4}-\d\d-\d\d" if type == pa.date32() else WHOLE % 17 + r"(\.\d+)?"
        assert all(re.fullmatch(plain, text) for text in texts)


@pytest.mark.parametrize(
    ("text", "type"),
    [
        *((text, pa.float64()) for text in ("-", ".", "-.5", "5.", "1.2.3", "-0.0", "00", "1-")),
        ("9007199254740.993", pa.float64()),
        ("128", pa.int8()),
        ("2147483648", pa.int32()),
        ("9223372036854775808", pa.int64()),
        ("1.0", pa.int64()),
        ("1000", pa.decimal128(5, 2)),
        ("0.001", pa.decimal128(5, 2)),
        ("99999999999", pa.decimal128(38, 9)),
        ("2023-02-29", pa.date32()),
        ("1500-01-01", pa.date32()),
    ],
)
def test_what_is_left_to_a_slower_reader(text, type):
    assert read(["", text], type) is None
