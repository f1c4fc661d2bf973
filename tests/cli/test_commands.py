"""What `run`, `check`, `explain` and `preview` print, and what they leave alone."""

import json
import re
import subprocess
import sys

import duckdb
import pytest

from tests.support.command import levada

SCRIPT = """
rmf old
pets = LOAD '$in' AS (name:chararray, legs:int);
walkers = FILTER pets BY legs > 0;
STORE walkers INTO 'out';
"""


@pytest.fixture
def job(folder):
    (folder / "pets").write_text("cat\t4\n[red]eel\t0\nhen\ttwo\n")
    (folder / "old").mkdir()
    (folder / "job.pig").write_text(SCRIPT)
    return ["job.pig", "-p", "in=pets"]


def test_a_run_ends_with_a_summary(job, engine):
    summary = levada("run", "--engine", engine, *job).stderr
    assert re.sub(r"\d+\.\d\d s", "T", summary).splitlines() == [
        "3 rows in, 1 out, in T; 1 value failed a cast and became null",
        "  1 at job.pig:3:39",
    ]


@pytest.mark.parametrize("command", ["check", "explain", "explain --sql", "preview", "lineage"])
def test_looking_at_a_flow_changes_nothing(job, folder, command):
    assert levada(*command.split(), *job).status == 0
    assert sorted(path.name for path in folder.iterdir()) == ["job.pig", "old", "pets"]


def test_preview_shows_no_rows_of_an_earlier_run(job, folder):
    (folder / "job.pig").write_text(f"rmf out\n{SCRIPT}again = LOAD 'out';")
    assert levada("run", *job).status == 0
    assert "first written by the flow itself" in levada("preview", *job).stderr
    assert "cat" in levada("preview", "job.pig", "walkers", "-p", "in=pets").lines[-1]


@pytest.mark.parametrize("rows", [1, 2**21])
def test_a_files_name_that_is_not_text_is_refused_as_a_value(folder, rows):
    (folder / "in").mkdir()
    (folder / "in/a\udcff").write_text("1\n" * rows)
    (folder / "job.pig").write_text("a = LOAD 'in' USING PigStorage(',', '-tagFile'); DUMP a;")
    assert "is not UTF-8" in levada("run", "job.pig").stderr


def test_preview_shows_any_step_as_text(job):
    lines = levada("preview", "job.pig", "pets", "-n", "2", "-p", "in=pets").lines
    assert [line.split() for line in lines[:1] + lines[2:]] == [
        ["name", "legs"],
        ["cat", "4"],
        ["[red]eel", "0"],
    ]
    assert "did you mean `pets`" in levada("preview", "job.pig", "pet", "-p", "in=pets").stderr


def test_the_sql_that_explain_shows_runs(folder):
    (folder / "in").write_text("a\t1\na\t2\n")
    script = "a = LOAD 'in'; b = FOREACH (GROUP a BY $0) GENERATE group, COUNT(a); DUMP b;"
    (folder / "job.pig").write_text(script)
    sql = levada("explain", "--sql", "job.pig").stdout.decode()
    assert duckdb.connect().execute(sql).fetchall() == [("(a,2)",)]


def test_check_needs_no_data_and_lists_the_commonest_cause_first(folder):
    (folder / "good.pig").write_text("a = LOAD 'hdfs:///nowhere' AS (x); DUMP a;")
    (folder / "a.pig").write_text("DUMP y;")
    for name in ("b.pig", "c.pig"):
        (folder / name).write_text("\nDUMP z;")
    outcome = levada("check", ".")
    assert outcome.status == 1
    assert [line.split()[0] for line in outcome.lines[-4:-2]] == ["2", "1"]
    assert outcome.lines[-1] == "1 of 4 flows compile"
    flows = json.loads(levada("check", ".", "--json").stdout)["flows"]
    assert [(flow["path"], flow["ok"]) for flow in flows[2:]] == [
        ("c.pig", False),
        ("good.pig", True),
    ]
    assert (flows[2]["errors"][0]["line"], flows[2]["errors"][0]["code"]) == (2, "name")


def test_a_project_file_gives_defaults_that_flags_override(job, folder, monkeypatch):
    (folder / "levada.toml").write_text('[parameters]\nin = "/x/pets"\n[map]\n"/x" = "."\n')
    (folder / "inner").mkdir()
    monkeypatch.chdir(folder / "inner")
    assert levada("run", "../job.pig").status == 0
    assert (folder / "inner" / "out" / "part-m-00000").read_text() == "cat\t4\n"
    assert "nothing does not exist" in levada("run", "../job.pig", "-p", "in=nothing").stderr
    (folder / "levada.toml").write_text('engin = "spark"')
    assert "did you mean `engine`" in levada("run", "../job.pig").stderr


def test_a_seed_makes_a_sample_repeatable(folder):
    (folder / "in").write_text("".join(f"{number}\n" for number in range(200)))
    (folder / "job.pig").write_text("a = LOAD 'in'; b = SAMPLE a 0.5; DUMP b;")
    first, again, other = (levada("run", "job.pig", "--seed", seed).lines for seed in (1, 1, 2))
    assert first == again != other
    assert 60 < len(first) < 140


def test_a_small_job_imports_only_what_it_uses(job):
    run = "import sys, levada.cli; levada.cli.dispatch(sys.argv[1:]); print(*sys.modules)"
    levada("check", *job)  # leaves the grammar's tables cached
    modules = subprocess.check_output([sys.executable, "-c", run, "run", *job], text=True).split()
    assert not {"pyarrow", "numpy", "pandas", "rich", "lark", "deltalake"} & set(modules)


def test_a_long_flow_runs_and_its_sql_grows_in_step(folder):
    def script(steps):
        step = "a = FOREACH a GENERATE (int)(chararray)(x * x / x) AS x;\n"
        (folder / "job.pig").write_text(f"a = LOAD 'in' AS (x:int);\n{step * steps}DUMP a;")
        return "job.pig"

    (folder / "in").write_text("7\n")
    short, long = (len(levada("explain", "--sql", script(steps)).stdout) for steps in (10, 100))
    assert long < 12 * short
    assert levada("run", script(500)).lines == ["(7)"]
