"""Frames and folders that are given in Python are taken whole, or refused."""

import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from levada import tables
from levada.errors import DataError, PathError, UsageError


def put(file, **columns):
    file.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns), file)


def test_a_missing_folder_does_not_empty_the_table(tmp_path):
    tables.write(pa.table({"a": [1]}), "t")
    with pytest.raises(PathError, match="there is no folder"):
        tables.prepare("t", tmp_path / "mistyped", tables.Options(mode="overwrite"))


def test_parquet_is_taken_whatever_its_name(tmp_path):
    put(tmp_path / "in/000000_0", a=[1])
    put(tmp_path / "in/a=2/b.parquet", a=[2])
    (tmp_path / "in/_SUCCESS").touch()
    tables.commit(tables.prepare("t", tmp_path / "in"))
    assert tables.read("t").read_all()["a"].to_pylist() == [1, 2]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda folder: put(folder / "day=1/b.parquet", a=[2]), "`day` only in the name"),
        (lambda folder: (folder / "b.csv").write_text("a\n2\n"), "cannot be read as parquet"),
        (lambda folder: (folder / "more").symlink_to(folder.parent), "is a link"),
    ],
)
def test_what_a_commit_would_remove_and_not_take_is_refused(tmp_path, spoil, cause):
    put(tmp_path / "in/a.parquet", a=[1])
    spoil(tmp_path / "in")
    with pytest.raises((DataError, PathError), match=cause):
        tables.prepare("t", tmp_path / "in")


def test_a_key_is_not_read_letter_by_letter():
    with pytest.raises(UsageError, match=r"key=\['xy'\]"):
        tables.write(pa.table({"xy": [1], "x": [2], "y": [3]}), "t", mode="upsert", key="xy")


def test_polars_categories_are_text():
    polars = pytest.importorskip("polars")
    tables.write(polars.DataFrame({"a": ["x", None, "y"]}, {"a": polars.Categorical}), "t")
    assert tables.read("t").read_all()["a"].to_pylist() == ["x", None, "y"]


def test_periods_are_not_stored_as_counts():
    pandas = pytest.importorskip("pandas")
    with pytest.raises(DataError, match="`a` has periods"):
        tables.write(pandas.DataFrame({"a": [pandas.Period("2024-01")]}), "t")


def test_nested_durations_are_not_stored_without_their_unit():
    with pytest.raises(DataError, match="`a` has durations"):
        tables.write(pa.table({"a": pa.array([[1]], pa.list_(pa.duration("s")))}), "t")


DAY, MOMENT = dt.date(2024, 1, 1), dt.datetime(2024, 1, 1, 10, 30)


class Survey(pd.DataFrame):
    """As a GeoDataFrame is."""


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ([DAY, MOMENT], "`a` has dates and timestamps"),
        ([MOMENT, MOMENT.replace(tzinfo=dt.UTC)], "with a zone and timestamps without"),
        ([DAY, 5], "dates and numbers"),
        ([1.5, True], "booleans and numbers"),
        (["a", b"b"], "bytes and text"),
        ([[{"x": DAY}], [{"x": MOMENT}]], r"`a\[\].x` has dates and timestamps"),
        ([dt.time(1, tzinfo=dt.UTC)], r"01:00:00\+00:00, which cannot"),
        ([pd.Timestamp(1)], "000000001, which cannot"),
        ([Decimal("Infinity")], "`a` has Infinity"),
    ],
)
def test_python_values_are_not_made_like_the_first(values, cause):
    with pytest.raises(DataError, match=cause):
        tables.write(pd.DataFrame({"a": pd.Series(values, dtype=object)}), "t")


@pytest.mark.parametrize(
    "frame",
    [
        Survey({"a": [DAY, MOMENT]}),
        pd.DataFrame({"a": pd.Categorical([DAY, MOMENT])}),
        pd.DataFrame({"a": [DAY, MOMENT], "b": 1}).set_index("a"),
        pd.DataFrame({"a": pd.Categorical([pd.Period("2024-01")])}),
        pa.table({"a": pa.UnionArray.from_sparse(pa.array([0], pa.int8()), [pa.array([1])])}),
    ],
)
def test_nor_are_those_of_other_kinds_of_column(frame):
    with pytest.raises(DataError, match="column `a`"):
        tables.write(frame, "t")


def test_missing_values_mix_with_any():
    days, lists = [DAY, np.nan, pd.NaT], [np.array([1.5]), [2, None], pd.NA]
    tables.write(pd.DataFrame({"a": days, "b": lists, "c": [True, np.False_, None]}), "t")
    assert tables.read("t").read_all().to_pydict() == {
        "a": [DAY, None, None],
        "b": [[1.5], [2, None], None],
        "c": [True, False, None],
    }


def test_polars_objects_are_not_stored_as_addresses():
    polars = pytest.importorskip("polars")
    with pytest.raises(DataError, match="`a` has Python objects"):
        tables.write(polars.DataFrame({"a": polars.Series([object()], dtype=polars.Object)}), "t")


def test_a_series_is_no_frame():
    with pytest.raises(UsageError, match="a Series is not"):
        tables.write(pd.Series([1]), "t")


def test_a_decimal_of_hundreds_is_whole():
    tables.write(pa.table({"a": pa.array([Decimal(1200)], pa.decimal128(2, -2))}), "t")
    assert tables.read("t").read_all()["a"].to_pylist() == [1200]
