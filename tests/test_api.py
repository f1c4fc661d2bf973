import io
import subprocess
import sys
from contextlib import redirect_stdout
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import levada
from levada.errors import DataError, PathError, UnknownNameError, UnsupportedError, UsageError

SCRIPT = """
trips = LOAD '$IN' USING PigStorage(',') AS (driver:chararray, miles:int, fare:double);
far = FILTER trips BY miles > 1;
by_driver = GROUP far BY driver;
totals = FOREACH by_driver GENERATE group AS driver, SUM(far.miles) AS miles, MAX(far.fare) AS top;
ranked = ORDER totals BY driver;
STORE ranked INTO 'out';
"""
TRIPS = {"who": ["ann", "bo,b", "ann", "cy"], "n": [2, 3, 5, None], "f": [1.5, 1e20, 0.25, 2.0]}
TOTALS = [("ann", 7, 1.5), ("bo,b", 3, 1e20)]


@pytest.fixture
def load(folder):
    def loaded(script=SCRIPT, **options):
        (folder / "job.pig").write_text(script)
        return levada.load_flow(folder / "job.pig", parameters={"IN": "trips.csv"}, **options)

    return loaded


def test_a_frame_stands_in_and_typed_rows_come_back(load, engine, folder):
    rows = load(sources={"trips": TRIPS}, engine=engine).collect()["out"]
    assert rows.to_tuples() == TOTALS
    assert rows.to_arrow().schema.types == [pa.string(), pa.int64(), pa.float64()]
    assert [path.name for path in folder.iterdir()] == ["job.pig"]


@pytest.mark.parametrize("library", [pa.table, pd.DataFrame, pl.DataFrame, pl.LazyFrame])
@pytest.mark.parametrize("name", ["trips", "trips.csv"])
def test_any_frame_by_step_or_by_path(load, library, name):
    assert load().with_sources({name: library(TRIPS)}).rows().to_tuples() == TOTALS


def test_frames_fit_a_plan_that_is_not_rewritten(load):
    assert load(sources={"trips": TRIPS}, rewrites=False).rows().to_tuples() == TOTALS


def test_any_step_in_any_library(load):
    flow = load(sources={"trips": TRIPS})
    assert flow.steps == ["trips", "far", "by_driver", "totals", "ranked"]
    assert flow.sinks == ["out"]
    assert flow.rows("far", limit=2).to_polars().rows() == [("ann", 2, 1.5), ("bo,b", 3, 1e20)]
    assert str(flow.rows("trips").to_pandas()["miles"].dtype) == "Int32"
    assert pa.table(flow.rows("out")).column_names == ["driver", "miles", "top"]


def test_values_that_the_plan_encodes_come_back_as_arrow_has_them(load):
    script = "a = LOAD 'x' AS (t:datetime, d:bigdecimal, m:map[int]); b = GROUP a ALL;"
    noon = datetime(2024, 1, 31, 12, tzinfo=UTC)
    flow = load(script, sources={"x": {"t": [noon], "d": ["3.305"], "m": ["[k#1]"]}})
    assert flow.rows("a").to_tuples() == [(noon, Decimal("3.305"), [("k", 1)])]
    (bag,) = flow.rows("b").to_arrow()["a"].to_pylist()
    assert [list(row.values()) for row in bag] == [[noon, Decimal("3.305"), [("k", 1)]]]


def test_a_frame_stands_in_for_json(load):
    flow = load("a = LOAD 'x' USING JsonLoader('n:int,s:chararray');")
    assert flow.with_sources({"x": {"n": [1], "s": ["t"]}}).rows().to_tuples() == [(1, "t")]


@pytest.mark.parametrize("name", ["walks", "/data"])
def test_a_frame_stands_in_for_a_pinot_jobs_files(folder, name):
    walk = {"origin": "A", "goal": "B", "metres": 1500, "began": "02/01/1970 00:00", "tags": ["x"]}
    spec = Path(__file__).parents[1] / "examples/pinot/job-spec.yml"
    flow = levada.load_flow(spec, sources={name: [walk, {**walk, "metres": 1}]})
    day = datetime(1970, 1, 2, tzinfo=UTC)
    assert flow.collect()["walks"].to_tuples() == [("A to B", "unknown", ["x"], 1.5, day)]


def test_a_run_writes_the_outputs(load, folder):
    assert load(sources={"trips": TRIPS}).run().rows_out == 2
    assert (folder / "out/part-m-00000").read_text() == "ann\t7\t1.5\nbo,b\t3\t1.0E20\n"


def test_a_dump_reaches_a_notebooks_output(load):
    with redirect_stdout(io.StringIO()) as printed:
        load("a = LOAD 'x'; DUMP a;", sources={"x": [{"word": "né"}]}).run()
    assert printed.getvalue() == "(né)\n"


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"sources": {"trip.csv": TRIPS}}, UnknownNameError, "did you mean `trips.csv`"),
        ({"sources": {"far": TRIPS}}, UsageError, "`far` is not a source"),
        ({"sources": {"out": TRIPS}}, UsageError, "cannot stand in for `out`"),
        ({"sources": {"trips": 3}}, UsageError, "int is not a"),
        ({"sources": {"trips": {"a": [[1]]}}}, UnsupportedError, "job.pig:2"),
        ({"engin": "spark"}, UsageError, "did you mean `engine`"),
        ({}, PathError, "trips.csv does not exist"),
    ],
)
def test_mistakes_are_named_and_write_nothing(load, folder, options, error, words):
    with pytest.raises(error) as caught:
        load(**options).run()
    assert words in str(caught.value)
    assert not (folder / "out").exists()


def test_importing_the_package_imports_nothing_else():
    code = "import sys, levada; print([m for m in sys.modules if m.startswith('levada.')])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"


@pytest.mark.spark
def test_on_the_callers_session_and_frame(load, spark):
    frame = spark.createDataFrame(pa.table(TRIPS))
    assert load(sources={"trips": frame}, spark=spark).rows().to_tuples() == TOTALS
    assert spark.range(2).count() == 2


@pytest.mark.parametrize(
    "setting", [{"cache": "off"}, {"seed": "1"}, {"map": "a=b"}, {"parameters": {"IN": None}}]
)
def test_a_setting_of_the_wrong_kind_is_refused(setting, folder):
    with pytest.raises(UsageError, match=f"`{next(iter(setting))}`"):
        levada.load_flow("job.pig", **setting)


def test_a_source_may_be_a_path_and_a_limit_must_be_whole(load):
    flow = load(sources={Path("trips.csv"): TRIPS})
    assert flow.rows(limit=1).to_tuples() == TOTALS[:1]
    with pytest.raises(UsageError, match="whole number"):
        flow.rows(limit=1.5)


def test_a_named_index_comes_before_the_columns(load):
    trips = pd.DataFrame(TRIPS).astype({"n": "Int64"}).set_index("who")
    assert load(sources={"trips": trips}).rows().to_tuples() == TOTALS


DAYS = [date(2024, 1, 1), None, datetime(2024, 1, 1, 10, 30)]


@pytest.mark.parametrize("trips", [{"at": DAYS}, [{"at": day} for day in DAYS]])
def test_plain_values_of_two_kinds_are_refused(load, trips):
    with pytest.raises(DataError, match="column `at` has dates and timestamps"):
        load(sources={"trips": trips})
