"""A link in a folder of input is followed or refused, and never passed over."""

from pathlib import Path

import duckdb
import pytest

from tests.emit.running import converted, run_pyspark, run_sql, whole_paths
from tests.support import adf_factory as factory
from tests.support.command import levada

PIG = "a = LOAD 'lake/in'; STORE a INTO 'lake/out';"
FLOWS = ["job.pig", factory.FLOW]


@pytest.fixture(autouse=True)
def _linked(folder):
    for name in ("lake/in/a", "far/b", "far/y=1/c", "far/y=1/m=2/d"):
        factory.put(f"{name}.csv", f"name\n{name[-1]}\n")
    Path("lake/in/b.csv").symlink_to(folder / "far/b.csv")
    Path("lake/in/_old").symlink_to(folder / "far")
    Path("job.pig").write_text(PIG)
    factory.dataset("From", "in/")
    factory.dataset("To", "out/")
    factory.flow("output(name as string), wildcardPaths: ['in/**/*.csv']")


def link_a_folder():
    Path("lake/in/y=1").symlink_to("../../far/y=1")


def written():
    lines = "".join(part.read_text() for part in Path("lake/out").glob("part*")).split()
    return "".join(sorted(line for line in lines if line != "name"))


def test_load_follows_links():
    link_a_folder()
    assert levada("load", "lake/in", "--into", "t").status == 0
    rows = levada("query", "select name, y from t order by 1", "--format", "csv").stdout
    assert rows.decode().split() == ["name,y", "a,", "b,", "c,1", "d,1"]


@pytest.mark.parametrize("flow", FLOWS)
def test_a_flow_follows_links(flow):
    link_a_folder()
    assert levada("run", flow, "--map", "lake=lake").status == 0
    assert written() == "abcd"


@pytest.mark.spark
@pytest.mark.parametrize("flow", FLOWS)
def test_pyspark_follows_later_links(flow, folder, spark):
    script = converted(flow, "--to", "pyspark", *whole_paths(folder, "lake"))
    link_a_folder()
    run_pyspark(script, spark)
    assert written() == "abcd"


@pytest.mark.parametrize("flow", FLOWS)
def test_sql_follows_a_link_to_a_file_and_stops_at_one_to_a_folder(flow, folder):
    script = converted(flow, "--to", "sql", *whole_paths(folder, "lake"))
    run_sql(script)
    assert written() == "ab"
    link_a_folder()
    with pytest.raises(duckdb.Error, match="in/y=1 is a link to a folder"):
        run_sql(script)


def test_check_finds_flows_behind_a_link():
    factory.put("far/bad.pig", "a = LOAD;")
    Path("jobs").mkdir()
    Path("jobs/more").symlink_to("../far")
    outcome = levada("check", "jobs")
    assert outcome.status and "bad.pig" in outcome.stdout.decode() + outcome.stderr


@pytest.mark.parametrize(("target", "cause"), [("..", "a folder that holds it"), ("gone", "z=1")])
@pytest.mark.parametrize("flow", [None, *FLOWS])
def test_a_loop_or_a_broken_link_is_refused(flow, target, cause):
    Path("lake/in/z=1.csv").symlink_to(target)
    words = ("run", flow, "--map", "lake=lake") if flow else ("load", "lake/in", "--into", "t")
    outcome = levada(*words)
    assert outcome.status == 1 and cause in outcome.stderr
    assert not Path("lake/out").exists()
