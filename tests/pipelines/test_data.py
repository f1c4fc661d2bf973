"""Activities that move data: limits, stopping them, and looking at them without a run."""

import json
from pathlib import Path
from threading import Event

import pytest

import levada as api
from levada.frontends import pipeline_at
from levada.pipelines import run_pipeline
from levada.settings import Settings
from tests.pipelines.factories import pipeline, recorded, save
from tests.support.command import levada

DRIVERS = Path(__file__).parents[1] / "cases/adf/drivers-factory/pipeline/DriversReport.json"
NUMBERS = {"referenceName": "Numbers"}


@pytest.fixture
def lake(folder):
    (folder / "lake/input").mkdir(parents=True)
    Path("lake/input/drivers.csv").write_text(
        "driverId,name,ssn,location,certified,wage-plan\n1,Ana,11,Funchal,Y,miles\n"
    )
    Path("lake/input/timesheet.csv").write_text(
        "driverId,week,hours-logged,miles-logged\n1,1,40,100\n1,2,2,50\n"
    )
    return folder / "lake"


def numbers(lake, rows):
    (lake / "n.csv").write_text("n\n" + "".join(f"{row}\n" for row in rows))
    settings = {"location": {"container": "lake", "fileName": "n.csv"}, "firstRowAsHeader": True}
    service = {"linkedServiceName": {"referenceName": "Store"}}
    save("dataset", "Numbers", {"type": "DelimitedText", **service, "typeProperties": settings})


def endless(lake, **settings):
    """A flow that would replace lake/out after 27 billion comparisons."""
    numbers(lake, range(3000))
    (lake / "out").mkdir()
    (lake / "out/old.csv").write_text("old")
    script = """
        source(output(n as long)) ~> A
        A select(mapColumn(m = n)) ~> B
        A select(mapColumn(k = n)) ~> C
        A, B join(n + m >= 0, joinType: 'cross') ~> Pairs
        Pairs, C join((n + m + k) % 7 == 1, joinType: 'cross') ~> Triples
        Triples aggregate(total = sum(k)) ~> Total
        Total sink(format: 'delimited', container: 'lake', folderPath: 'out', truncate: true) ~> Out
    """
    parts = {"sources": [{"name": "A", "dataset": NUMBERS}], "script": script}
    save("dataflow", "Endless", {"type": "MappingDataFlow", "typeProperties": parts})
    flow = {"name": "Flow", "type": "ExecuteDataFlow", "dataflow": {"referenceName": "Endless"}}
    after = {"name": "Look", "type": "Lookup", "after": {"Flow": "Failed"}, "dataset": NUMBERS}
    return pipeline(flow | settings, after)


def left_in(lake):
    return sorted(path.name for path in lake.rglob("*") if "input" not in path.parts)


def test_a_row_that_azure_would_skip_takes_no_failure_path(lake):
    numbers(lake, ["1", "2,3"])
    ends = {"inputs": [NUMBERS], "outputs": [NUMBERS], "source": {}, "sink": {}}
    path = pipeline(
        {"name": "Copy", "type": "Copy", "enableSkipIncompatibleRow": True, **ends},
        {"name": "Handle", "type": "Wait", "waitTimeInSeconds": 0, "after": {"Copy": "Failed"}},
    )
    outcome = levada("run", path, "--map", "lake=lake")
    assert outcome.status == 1 and "cannot skip incompatible rows" in outcome.stderr
    assert [each.name for each in recorded()[0][1]] == ["Copy"]


def test_the_drivers_report(lake, engine):
    outcome = levada("run", DRIVERS, "--map", "lake=lake", "--engine", engine)
    assert outcome.status == 0 and "3 rows in, 1 out" in outcome.stderr
    lines = [line for part in lake.glob("report/*") for line in part.read_text().splitlines()]
    assert lines[-1] == "1,Ana,11,Funchal,Y,miles,42,150"
    ((run, (activity,)),) = recorded()
    assert (run.status, activity.rows_in, activity.rows_out) == ("Succeeded", 3, 1)


def test_a_timeout_stops_the_work_and_leaves_the_output(lake, engine):
    timeout = "00:00:04" if engine == "spark" else "00:00:00.5"
    path = endless(lake, policy={"timeout": timeout})
    result = api.run_pipeline(path, map={"lake": lake}, engine=engine)
    assert [each.status for each in recorded()[0][1]] == ["TimedOut", "Succeeded"]
    assert result.succeeded and left_in(lake) == ["n.csv", "old.csv", "out"]


def test_cancelling_stops_the_work_and_leaves_the_output(lake):
    cancel = Event()
    result = run_pipeline(
        pipeline_at(str(endless(lake))),
        Settings(map={"lake": "lake"}),
        on_progress=lambda progress: progress.activity and cancel.set(),
        cancel=cancel,
    )
    assert [result.status, *(each.status for each in recorded()[0][1])] == ["Cancelled"] * 2
    assert left_in(lake) == ["n.csv", "old.csv", "out"]


def test_a_lookup_gives_5000_rows_and_at_most_4_mb(lake):
    path = pipeline({"name": "Look", "type": "Lookup", "dataset": NUMBERS, "firstRowOnly": False})
    numbers(lake, range(6000))
    output = api.run_pipeline(path, map={"lake": lake}).outputs["Look"]
    assert (output["count"], output["value"][-1]) == (5000, {"n": "4999"})
    numbers(lake, ["x" * 1000] * 5000)
    assert "over 4 MB" in api.run_pipeline(path, map={"lake": lake}).error.message


def test_a_pipeline_is_checked_without_its_data(folder):
    assert levada("check", DRIVERS).status == 0
    path = pipeline({"name": "Look", "type": "Lookup", "dataset": NUMBERS})
    (verdict,) = json.loads(levada("check", path, "--json").stdout)["flows"]
    assert verdict["errors"][0]["message"] == "the factory has no dataset `Numbers`"
    assert not Path("warehouse").exists()


def test_other_commands_look_into_its_data_flows(lake):
    def shown(command, *rest):
        return levada(command, DRIVERS, *rest, "--map", "lake=lake").stdout.decode()

    assert shown("explain").startswith(
        "-- DriversReport/Run DriverTotals: ExecuteDataFlow\n\nWrite"
    )
    assert "timesheet.csv" in shown("lineage")
    assert "Funchal" in shown("preview", "Drivers")
    assert "--map lake=" in levada("preview", DRIVERS).stderr
    assert not (lake / "report").exists()
    with pytest.raises(api.LevadaError, match=r"levada\.run_pipeline"):
        api.load_flow(DRIVERS)


def test_one_of_an_exports_pipelines_runs(folder):
    def resource(name, value):
        returned = [{"key": "from", "value": {"type": "String", "content": value}}]
        settings = {"variableName": "pipelineReturnValue", "setSystemVariable": True}
        activity = {"name": "Set", "type": "SetVariable"}
        return {
            "name": f"[concat(parameters('factoryName'), '/{name}')]",
            "type": "Microsoft.DataFactory/factories/pipelines",
            "properties": {
                "activities": [activity | {"typeProperties": settings | {"value": returned}}]
            },
        }

    Path("export.json").write_text(json.dumps({"resources": [resource(n, n) for n in "AB"]}))
    assert levada("run", "export.json#B").lines == ['{"from": "B"}']
