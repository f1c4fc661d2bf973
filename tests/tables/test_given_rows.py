"""Frames and folders that are given in Python are taken whole, or refused."""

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
