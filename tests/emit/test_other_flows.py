"""ADF data flows, Pinot specs and pipes, as scripts, give the rows that Levada gives."""

import json
import shutil
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from levada import load_flow
from levada.emit import sql
from levada.emit.job import Reading, job_of
from levada.errors import UnsupportedError
from levada.frontends import compile_flow
from levada.plan.job import Sink, TableTarget
from levada.runner.inspection import Inspection
from levada.settings import load_settings
from tests.emit.running import converted, run_sql, whole_paths
from tests.support import adf_cases
from tests.support import adf_factory as factory
from tests.support.command import levada

CASES = Path(__file__).parents[1] / "cases"
PINOT = sorted(spec.parent.name for spec in CASES.glob("pinot/*/job-spec.yml"))
PINOT_AS_SQL = ("chained-transforms", "combine-fields", "csv-multi-value", "filter-rows")
PIPES = """from levada.pipes import *
words = Each("notes", "text", RegexSplitGenerator(Fields("word"), " "), ["who", "word"])
counts = CountBy(Pipe("counts", words), ["who", "word"], "count")
source = FileTap(TextDelimited(Fields("who", "text"), True, ","), parameter("in"))
sink = FileTap(TextDelimited(True, ";"), parameter("out"))
FlowConnector().connect(source, sink, counts).complete()
"""


class Evaluating(Reading):
    """So that one open pivot does not keep a case's other steps from being tried."""

    evaluate = Inspection.evaluate


def lines_in(folder):
    """The header of an output, and its other lines in order."""
    header, *lines = "".join(part.read_text() for part in sorted(folder.glob("part*"))).splitlines()
    return header, sorted(lines)


@pytest.mark.parametrize("case", adf_cases.CASES, ids=lambda path: path.stem)
def test_each_step_of_a_data_flow_as_sql(case, folder):
    settings, expected = adf_cases.lay_out(case.read_text(encoding="utf-8"), folder)
    flow, refused = Evaluating(load_settings(settings)), []
    compile_flow("dataflow/Flow.json", flow)
    expected.pop("Picks", None)  # only shown rows collect their values in the input's order
    for title, wanted in expected.items():
        view = flow.view(title.removesuffix(" in order"), typed=True)
        rows = view._replace(names=tuple(f"c{place}" for place in range(len(view.names))))
        flow.steps = [Sink("result", rows, TableTarget("result"), rows, None)]
        try:
            script = sql.emit(job_of(flow, "Flow.json")).files["Flow.sql"]
        except UnsupportedError as error:
            assert error.span
            refused.append(title)
            continue
        with duckdb.connect() as connection:
            run_sql(script, connection)
            lines = adf_cases.lines_of(view, connection.sql("FROM result").to_arrow_table())
        # A join keeps its left's order only in rows that are shown, and these are stored.
        is_joined = case.stem in ("lookups", "joins", "functions")
        arrange = list if title.endswith(" in order") and not is_joined else sorted
        assert [title, *arrange(lines)] == [title, *arrange(wanted)]
    assert not refused or case.stem not in ("groups", "joins", "unions")


def test_columns_that_come_from_the_rows_are_refused(folder):
    script = "source() ~> A\nA pivot(groupBy(k), pivotBy(c), {} = count()) ~> P\nP sink() ~> Out\n"
    adf_cases.lay_out(f"{script}== A.csv\nk,c\n1,x\n", folder)
    outcome = levada("convert", "dataflow/Flow.json", "--to", "sql", "--map", "lake=lake")
    assert "depends on today's rows" in outcome.stderr


def test_a_data_flow_that_reads_the_clock_is_refused(folder):
    script = "source() ~> A\nA derive(day = toString(currentDate())) ~> D\nD sink() ~> Out\n"
    adf_cases.lay_out(f"{script}== A.csv\nk\n1\n", folder)
    outcome = levada("convert", "dataflow/Flow.json", "--to", "sql", "--map", "lake=lake")
    assert "the time of the run" in outcome.stderr


def test_a_data_flow_from_quoted_text_to_quoted_text(script_target, folder):
    to, run = script_target
    (folder / "lake/input").mkdir(parents=True)
    drivers = 'driverId,name,ssn,location,certified,wage-plan\n1,"O\\"Neil, A",1,"",N,miles\n\n'
    (folder / "lake/input/drivers.csv").write_text(drivers + "2,Bo\r\n")
    timesheet = "driverId,week,hours-logged,miles-logged\n1,1,7,70\n1,2,x,5\n2,1,1.5,1\n"
    (folder / "lake/input/timesheet.csv").write_text(timesheet)
    flow = [CASES / "adf/drivers-factory/dataflow/DriverTotals.json", *whole_paths(folder, "lake")]
    script = converted(*flow, "--to", to)
    run(script)
    report = lines_in(folder / "lake/report")
    shutil.rmtree(folder / "lake/report")
    assert levada("run", *flow).status == 0
    assert report == lines_in(folder / "lake/report")
    assert len(report[1]) == 2

    (folder / "lake/input/timesheet.csv").write_text(timesheet.replace("week,", ""))
    with pytest.raises(Exception, match=r"header .*has changed"):
        run(script)


@pytest.mark.parametrize("name", PINOT)
def test_a_pinot_job_as_sql(name, folder):
    shutil.copytree(CASES / "pinot" / name, folder, dirs_exist_ok=True)
    if not (script := converted("job-spec.yml", "--to", "sql", "--map", "/data=./data")):
        assert name not in PINOT_AS_SQL
        return
    ((table, rows),) = load_flow("job-spec.yml", map={"/data": "./data"}).collect().items()
    with duckdb.connect() as connection:
        run_sql(script, connection)
        assert connection.table(table).to_arrow_table().to_pylist() == rows.to_arrow().to_pylist()


def test_a_converted_job_never_takes_the_first_of_repeated_keys(script_target, folder):
    to, run = script_target
    shutil.copytree(CASES / "pinot/combine-fields", folder, dirs_exist_ok=True)
    script = converted("job-spec.yml", "--to", to, "--map", f"/data={folder / 'data'}")
    Path("data/import.json").write_text('{"name": "Al", "name": "Ann", "surname": "Lee"}\n')
    if to == "pyspark":
        with pytest.raises(Exception, match="a key is repeated"):
            run(script)
        return
    with duckdb.connect() as connection:
        run_sql(script, connection)
        assert connection.sql("SELECT fullName FROM people").fetchall() == [("Ann Lee",)]


def pinot_factory(name, folder):
    shutil.copytree(CASES / "pinot" / name, folder, dirs_exist_ok=True)
    assert converted("job-spec.yml", "--to", "adf", "--map", "/data=./data", "-o", "f") is not None
    return ["run", "f/pipeline/JobSpecPipeline.json", "--map", "lake=."]


@pytest.mark.parametrize(
    "name", ["chained-transforms", "combine-fields", "filter-rows", "null-handling"]
)
def test_a_pinot_job_as_a_factory(name, folder):
    assert levada(*pinot_factory(name, folder)).status == 0
    ((table, rows),) = load_flow("job-spec.yml", map={"/data": "./data"}).collect().items()
    written = duckdb.read_parquet(f"output/{table}/*.parquet").to_arrow_table()
    assert written.to_pylist() == rows.to_arrow().to_pylist()


def test_a_pinot_factory_stops_at_a_record_that_it_cannot_work_out(folder):
    command = pinot_factory("filter-rows", folder)
    Path("data/later.json").write_text('{"id": 1.5, "price": 50, "qty": 2, "status": "paid"}\n')
    assert "converts by a rule that ADF lacks" in levada(*command).stderr
    assert not Path("output").exists()


def test_a_pinot_factory_stops_at_a_cell_that_pinot_may_trim(folder):
    assert "has spaces around it" in levada(*pinot_factory("csv-multi-value", folder)).stderr


def test_pipes(script_target, folder):
    to, run = script_target
    Path("job.py").write_text(PIPES)
    Path("notes").mkdir()
    Path("notes/a.csv").write_text("who,text\nann,b a b\n")
    Path("notes/b c+.csv").write_text("who,text\nbo,a\n")
    flow = ["job.py", "-p", f"in={folder / 'notes'}"]
    run(converted(*flow, "-p", f"out={folder / 'converted'}", "--to", to))
    assert levada("run", *flow, "-p", "out=own").status == 0
    assert lines_in(folder / "converted") == lines_in(folder / "own")
    assert lines_in(folder / "own") == ("who;word;count", ["ann;a;1", "ann;b;2", "bo;a;1"])


@pytest.mark.parametrize(
    ("line", "fault"),
    [
        ('{"name": 12, "surname": "Lee"}', "`name` that is not a string"),
        ('{"name": "Al", "name": "Ann", "surname": "Lee"}', "`name` twice"),
        ('{"Name": "Ann", "surname": "Lee"}', "another letter case"),
        ('[{"name": "Ann", "surname": "Lee"}]', "not one object"),
    ],
)
def test_a_pinot_factory_stops_at_a_later_record_of_another_shape(line, fault, folder):
    command = pinot_factory("combine-fields", folder)
    Path("data/later").mkdir()
    Path("data/later/import.json").write_text(f"{line}\n")
    assert fault in levada(*command).stderr
    assert not Path("output").exists()


def test_a_pinot_factory_stops_at_a_later_string_among_numbers(folder):
    command = pinot_factory("filter-rows", folder)
    Path("data/later.json").write_text('{"id": 1, "price": "12", "qty": 2, "status": "paid"}\n')
    assert "that is not a number" in levada(*command).stderr


def test_a_later_file_with_another_header_stops_a_pinot_job(script_target, folder):
    to, run = script_target
    command = pinot_factory("csv-multi-value", folder)
    script = converted("job-spec.yml", "--to", to, "--map", f"/data={folder / 'data'}")
    Path("data/later.csv").write_text("other,columns\n1,2\n")
    assert "another header" in levada(*command).stderr
    with pytest.raises(Exception, match=r"header .*has changed"):
        run(script)


LATER = ("b.csv", "c[1].csv", "d.txt", "_e.csv", "old/f.csv", "old/.g/h.csv", "i.csv/j")


@pytest.mark.parametrize("wildcards", ["", "'in/*.csv', 'in/[!a]*.*'", "'in/**/?.csv'"])
def test_a_data_flow_reads_the_files_that_come_later(wildcards, script_target, folder):
    to, run = script_target
    factory.dataset("From", "in/")
    factory.dataset("To", "out/")
    factory.flow(f"output(name as string), wildcardPaths: [{wildcards}]", "truncate: true")
    factory.put("lake/in/a.csv", "name\na\n")
    script = converted(factory.FLOW, "--to", to, *whole_paths(folder, "lake"))
    for name in LATER:
        factory.put(f"lake/in/{name}", f"name\n{name}\n")
    run(script)
    written = lines_in(folder / "lake/out")
    factory.run()
    assert written == lines_in(folder / "lake/out") and "b.csv" in written[1]


def copying_script(to, folder):
    factory.dataset("From", "in/")
    factory.dataset("To", "out/")
    factory.flow("output(name as string)")
    factory.put("lake/in/a.csv", "name\na\n")
    return converted(factory.FLOW, "--to", to, *whole_paths(folder, "lake"))


def test_a_later_partition_with_a_hidden_name_is_not_skipped(script_target, folder):
    to, run = script_target
    script = copying_script(to, folder)
    factory.put("lake/in/_c0=x/b.csv", "name\nb\n")
    if to == "sql":
        run(script)
        assert lines_in(folder / "lake/out") == ("name", ["a", "b"])
    else:
        with pytest.raises(ValueError, match="has a hidden name"):
            run(script)


def test_each_run_of_a_script_adds_to_a_sinks_folder(script_target, folder):
    to, run = script_target
    script = copying_script(to, folder)
    run(script)
    run(script)
    assert lines_in(folder / "lake/out")[1].count("a") == 2


def test_files_that_are_chosen_by_time_are_refused(folder):
    factory.dataset("From", "in/")
    factory.dataset("To", "out/")
    factory.flow("output(name as string), modifiedAfter: (toTimestamp('2020-01-01 00:00:00'))")
    factory.put("lake/in/a.csv", "name\na\n")
    outcome = levada("convert", factory.FLOW, "--to", "sql", "--map", "lake=lake")
    assert "chosen by their times" in outcome.stderr


@pytest.mark.parametrize("type", ["Json", "Parquet"])
def test_a_column_that_would_drift_in_later_stops_a_script(type, script_target, folder):
    def save(**row):
        factory.put("lake/in/a", json.dumps(row))
        if type == "Parquet":
            pq.write_table(pa.Table.from_pylist([row]), "lake/in/a")

    to, run = script_target
    factory.dataset("From", "in/", type)
    factory.dataset("To", "out/")
    factory.flow("output(name as string), allowSchemaDrift: true", "truncate: true")
    save(name='"no": field')
    script = converted(factory.FLOW, "--to", to, *whole_paths(folder, "lake"))
    run(script)
    save(name="a", age=3)
    with pytest.raises(Exception, match=r"a new column, age|a field that the input lacked"):
        run(script)
