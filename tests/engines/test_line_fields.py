"""Lines are cut into fields, and numbers are read, as by the plainest Python."""

import math
import re

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from levada.formats.line_fields import CutLines, line_fields
from levada.formats.numerals import numbers_and_rests
from levada.plan.format import Special
from tests.engines.text_files import INTEGERS, ODD

cells = st.sampled_from([*INTEGERS, *ODD, b"long " * 9, b"long\0" * 9, b'"a', b"\\"])


@given(st.integers(1, 4), st.data())
def test_fields_are_what_lies_between_delimiters(width, data):
    even = st.lists(cells, min_size=width, max_size=width)
    rows = data.draw(st.lists(even | even | even | st.lists(cells, min_size=1), min_size=1))
    places = data.draw(st.just([0]) | st.lists(st.integers(0, 5) | st.just(2**31 - 2), min_size=1))
    block = b"".join(b",".join(row) + b"\n" for row in rows)
    expected = [[b"".join(row[at : at + 1]) or None for row in rows] for at in places]
    expected += [list(map(b",".join, rows)), [[cell or None for cell in row] for row in rows]]
    found = line_fields(block, b",", [*places, Special.LINE, Special.FIELDS])
    assert [column.to_pylist() for column in found] == expected
    widths = set(map(len, rows))
    assert CutLines(block, b",").width == (widths.pop() if len(widths) == 1 else None)


@given(st.integers(1, 3), st.data())
def test_integers_are_read_in_place(width, data):
    numerals = st.integers(0, 10**9).map(b"%d".__mod__) | st.integers(0, 99).map(b"%d".__mod__)
    odd = data.draw(st.just(b"") | cells | st.from_regex(rb"\A[-/0-9:]{1,4}\Z"))
    row = st.lists(numerals | st.just(odd), min_size=width, max_size=width)
    rows = data.draw(st.lists(row, min_size=1))
    lines = CutLines(b"".join(b",".join(row) + b"\n" for row in rows), b",")
    for places in [0], list(range(width)):
        texts = {place: [row[place] for row in rows] for place in places}
        fit = (
            re.fullmatch(rb"|0|-?[1-9]\d{0,17}", text) for each in texts.values() for text in each
        )
        expected = texts if all(fit) else {}
        numbers = lines.numbers(dict.fromkeys(places, pa.int64()))
        found = {place: each.to_pylist() for place, each in numbers.items()}
        assert found == {at: [int(t) if t else None for t in each] for at, each in expected.items()}


@pytest.mark.parametrize("type", [pa.int32(), pa.int64(), pa.float64()])
@given(st.lists(st.none() | cells.filter(bool) | st.from_regex(rb"\A[-+]?[0-9.e]{1,21}\Z")))
def test_a_text_is_its_number_or_its_rest(type, texts):
    numbers, rests = numbers_and_rests(pa.array([b"1", *texts], pa.binary())[1:], type)
    for text, number, rest in zip(texts, numbers.to_pylist(), rests.to_pylist(), strict=True):
        if number is None:
            assert rest == text
        elif type == pa.float64():
            assert re.fullmatch(rb"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", text) and not rest
            assert math.isfinite(number) and repr(number) == repr(float(text))
        else:
            assert (b"%d" % number, rest) == (text, None)
