"""What `levada query` prints."""

import json

import pytest

from tests.support.command import levada


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("time", "24:00:00"),
        ("time", "23:59:59.500000"),
        ("date", "10000-02-29"),
        ("date", "0001-12-31 (BC)"),
        ("date", "-infinity"),
        ("timestamp", "0044-03-15 (BC) 10:30:00.000001"),
        ("timestamp_s", "12345-01-01 00:00:01"),
        ("timestamptz", "10000-01-01 00:00:00+00:00"),
        ("timestamptz", "infinity"),
        ("timestamp_ns", "infinity"),
        ("timestamp_ns", "1969-12-31 23:59:59.000000001"),
    ],
)
def test_times_that_python_lacks_are_printed_as_they_were_given(kind, text):
    value = f"'{text}'::{kind}"
    assert levada("query", f"select {value}", "--format", "csv").lines[1] == text
    sql = f"select [{{t: {value}}}, null], map([{value}], [1]), union_value(u := {value})"
    found = json.loads(levada("query", sql, "--format", "json").stdout)
    assert found["rows"] == [[[{"t": text}, None], {text: 1}, text]]
