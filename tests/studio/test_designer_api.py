"""What the designer learns of a flow: its steps, rows, statistics, lineage and runs."""

import json
import os
import shutil
import sys
import time
from pathlib import Path

import pytest

from levada.runner.heads import LARGE_INPUT
from tests.support.designer import TOTALS, flow_text, write_dataset, write_factory, write_lake
from tests.support.designer_calls import studio_calls

FLOW = "dataflow/Totals.json"
EXAMPLES = Path(__file__).parents[2] / "examples"
PIG = """\
weeks = LOAD 'lake/input/timesheet.csv' USING PigStorage(',') AS (id:int, week:int, h:int, m:int);
weeks = FILTER weeks BY id IS NOT NULL;
grouped = GROUP weeks BY id;
totals = FOREACH grouped GENERATE group AS id, SUM(weeks.m) AS miles;
STORE totals INTO '$out';
"""
OUT = {"parameters": {"out": "totals"}}


@pytest.fixture(scope="module")
def studio(tmp_path_factory):
    folder = tmp_path_factory.mktemp("studio")
    report = write_lake(folder / "lake")
    write_factory(folder)
    (folder / "totals.pig").write_text(PIG)
    shutil.copytree(EXAMPLES / "pinot", folder / "pinot")
    with studio_calls(
        folder, lake=str(folder / "lake"), **{"/data": str(folder / "pinot/data")}
    ) as calls:
        calls.report = report
        yield calls


def flow(*lines):
    return flow_text("Totals", *TOTALS[:2], *lines, Drivers="D", Timesheet="T")


def test_the_project_lists_its_flows(studio):
    (studio.folder / "loose.json").write_text(flow().replace('"Totals"', '"Loose"'))
    (studio.folder / "dataflow/Broken.json").write_text("{")
    files = studio.client.get("/project").json()["files"]
    assert {(each["name"], each["kind"]) for each in files} >= {
        ("Totals", "dataflow"),
        ("Loose", "dataflow"),
        ("Broken", "dataflow"),
        ("D", "dataset"),
        ("totals.pig", "pig"),
        ("job-spec.yml", "pinot"),
    }
    assert not any(each["path"].startswith("pinot/data") for each in files)


def test_a_preview_has_the_right_rows_and_writes_nothing(studio):
    preview = studio.ask("preview", FLOW, step="Report")
    assert sorted(preview["rows"]) == studio.report and preview["sample"] is None
    assert [column["type"] for column in preview["columns"]][::4] == ["integer", "long"]
    assert not (studio.folder / "lake/report").exists()


def test_unsaved_datasets_count(studio):
    text = (studio.folder / "dataset/D.json").read_text().replace("drivers.csv", "absent.csv")
    answer = studio.ask("preview", FLOW, step="Drivers", others={"dataset/D.json": text})
    assert "absent.csv" in answer["error"]


def test_each_error_is_placed_in_its_step_and_field(studio):
    text = flow(
        "Drivers derive(a = 1, b = concat('😀', nmae)) ~> Misspelt",
        "Timesheet sort(asc(ERROR_FUNCTION('week +* 2'), true)) ~> Unparsed",
        "Unparsed filter(true()) ~> Later",
    )
    misspelt, unparsed = studio.ask("outline", FLOW, text)["problems"]
    assert (misspelt["step"], misspelt["route"], misspelt["range"]) == ("Misspelt", [1], [13, 17])
    assert misspelt["hint"] == "did you mean `name`?"
    assert (unparsed["kind"], unparsed["route"], unparsed["range"]) == ("syntax", [0, 0], [6, 7])
    assert "nmae" not in studio.ask("preview", FLOW, text, step="Later")["error"]
    assert studio.ask("preview", FLOW, text, step="Drivers")["count"] == 12


def test_a_flow_has_columns_even_without_its_data_or_parameters(studio):
    others = {
        "dataset/T.json": (studio.folder / "dataset/T.json").read_text().replace("lake", "far")
    }
    text = (
        (studio.folder / FLOW).read_text().replace('"source(', '"parameters{n as long} source(', 1)
    )
    outline = studio.ask("outline", FLOW, text, others=others)
    assert [column["name"] for column in outline["steps"][-1]["columns"]][-2:] == ["hours", "miles"]
    assert [problem["kind"] for problem in outline["problems"]] == ["parameter"]
    assert studio.ask("outline", FLOW, others=others)["doubts"]
    assert (
        "--map far=" in studio.ask("preview", FLOW, step="Totals", others=others)["problem"]["hint"]
    )


def test_values_and_marks_reach_the_page_as_text(studio):
    text = flow(
        "Drivers select(mapColumn(driverId)) ~> Ids",
        "Ids derive(big = 9007199254740993L, none = toString(null()), list = [1, 2], "
        "at = toTimestamp('2024-01-31 12:00:00'), part = toFloat(0.1)) ~> Made",
        "Made alterRow(deleteIf(driverId == 10)) ~> Marked",
    )
    preview = studio.ask("preview", FLOW, text, step="Marked")
    values = ["10", "9007199254740993", None, "[1, 2]", "2024-01-31 12:00:00Z", "0.1", "delete"]
    assert preview["rows"][0] == values
    assert len(studio.ask("statistics", FLOW, text, step="Marked")["columns"]) == 6


def test_statistics(studio):
    _, week, *_ = studio.ask("statistics", FLOW, step="Timesheet")["columns"]
    assert (week["distinct"], week["nulls"]) == (52, 0)
    assert [week["figures"][name] for name in ("min", "max", "mean")] == ["1", "52", "26.5"]
    assert week["histogram"] == [33] * 17 + [11]
    *_, plan = studio.ask("statistics", FLOW, step="Drivers")["columns"]
    assert sorted(plan["commonest"]) == [["hours", 6], ["miles", 6]]


def lit(lineage):
    return {
        step: [each["name"] for each in found] for step, found in lineage["steps"].items() if found
    }


def test_lineage_goes_both_ways(studio):
    lineage = studio.ask("lineage", FLOW, step="Totals", column=2)
    later = {step: ["miles"] for step in ("Totals", "Joined", "Tidy", "Report")}
    assert lit(lineage) == {"Timesheet": ["miles-logged"], **later}
    assert lineage["origins"] == ["Timesheet@miles-logged"]


def test_a_script_has_a_graph_and_lineage_through_its_bags(studio):
    steps = studio.ask("outline", "totals.pig", **OUT)["steps"]
    assert [(step["name"], step["verb"], step["inputs"]) for step in steps] == [
        ("weeks", "source", []),
        ("weeks (2)", "filter", ["weeks"]),
        ("grouped", "aggregate", ["weeks (2)"]),
        ("totals", "derive", ["grouped"]),
        ("→ totals", "sink", ["totals"]),
    ]
    assert [PIG.count("\n", 0, step["start"]) for step in steps] == [0, 1, 2, 3, 4]
    found = lit(studio.ask("lineage", "totals.pig", step="totals", column=1, **OUT))
    assert (found["weeks"], found["grouped"]) == (["m"], ["weeks"])
    assert studio.ask("preview", "totals.pig", step="weeks", **OUT)["rows"][0] == [None] * 4


def test_a_pinot_spec_has_a_preview(studio):
    steps = studio.ask("outline", "pinot/job-spec.yml")["steps"]
    assert [(step["verb"], step["inputs"]) for step in steps] == [
        ("source", []),
        ("sink", ["records"]),
    ]
    previews = (studio.ask("preview", "pinot/job-spec.yml", step=step["name"]) for step in steps)
    assert [preview["count"] for preview in previews] == [3, 2]


def test_a_converted_script_gives_the_same_rows(studio):
    path = studio.about("/convert", "totals.pig", **OUT)["path"]
    assert path.startswith("totals-adf/dataflow/")
    *_, sink = studio.ask("outline", path)["steps"]
    rows = studio.ask("preview", path, step=sink["name"])["rows"]
    assert sorted(rows) == [[row[0], row[-1]] for row in studio.report]


def test_a_large_input_gives_right_rows_or_says_sample(studio):
    count = LARGE_INPUT // 90
    lines = (f"{number},{'x' * 90}\n" for number in range(count))
    (studio.folder / "lake/input/large.csv").write_text("n,text\n" + "".join(lines))
    write_dataset(studio.folder, "L", "lake/input/large.csv")
    text = flow_text(
        "Totals",
        "source(output(n as integer, text as string)) ~> Large",
        "Large filter(n % 7 == 0) ~> Some",
        f"Large filter(n == {count - 1}) ~> Last",
        "Large aggregate(rows = count()) ~> Counted",
        Large="L",
    )

    def preview(step, **more):
        answer = studio.ask("preview", FLOW, text, step=step, **more)
        return [row[0] for row in answer["rows"]], bool(answer["sample"])

    assert preview("Some") == ([str(n * 7) for n in range(200)], False)
    assert preview("Last") == ([], True) and preview("Counted")[1]
    assert preview("Last", whole=True) == ([str(count - 1)], False)
    assert preview("Counted", whole=True) == ([str(count)], False)


def counts(activities):
    return {each["name"]: each["rows_out"] for each in activities}


def test_a_run_counts_each_step_and_is_recorded(studio):
    run = studio.run("totals.pig", **OUT)
    expected = {"weeks": 573, "weeks (2)": 572, "grouped": 11, "totals": 11, "→ totals": 11}
    assert (run["status"], counts(run["activities"])) == ("Succeeded", expected)
    assert run["summary"].startswith("573 rows in, 11 out")
    again = studio.run("totals.pig", **OUT)
    assert again["status"] == "Failed" and "exists" in again["problem"]["message"]
    failed, succeeded, *_ = studio.client.get("/runs").json()
    assert (failed["status"], succeeded["status"]) == ("Failed", "Succeeded")
    assert counts(studio.client.get(f"/runs/past/{succeeded['id']}").json()) == expected


def test_a_cancelled_run_leaves_nothing(studio):
    text = PIG.partition("\n")[0] + "\ntwo = CROSS weeks, (FILTER weeks BY h > 0);"
    text += "\nfour = CROSS two, (FILTER two BY $2 > 0);\nSTORE four INTO 'endless';"
    run = studio.about("/runs", "totals.pig", text)
    while run["status"] == "InProgress" and not list(studio.folder.glob(".levada-*")):
        time.sleep(0.02)
        run = studio.client.get(f"/runs/live/{run['id']}").json()
    studio.post(f"/runs/live/{run['id']}/cancel")
    assert (
        studio.ended(run)["status"] == studio.client.get("/runs").json()[0]["status"] == "Cancelled"
    )
    assert not [*studio.folder.glob(".levada-*"), *studio.folder.glob("endless")]


def test_a_pipeline_reports_its_activities_and_can_be_cancelled(studio):
    wait = {"name": "Pause", "type": "Wait", "typeProperties": {"waitTimeInSeconds": 600}}
    text = json.dumps({"name": "Slow", "properties": {"activities": [wait]}})
    run = studio.about("/runs", "pipeline/Slow.json", text)
    while run["status"] == "InProgress" and not run["activities"]:
        time.sleep(0.02)
        run = studio.client.get(f"/runs/live/{run['id']}").json()
    studio.post(f"/runs/live/{run['id']}/cancel")
    run, recorded = studio.ended(run), studio.client.get("/runs").json()[0]
    assert run["status"] == run["activities"][0]["status"] == recorded["status"] == "Cancelled"


def test_choosing_a_file_in_the_folder_maps_it(folder):
    write_lake(folder)
    write_dataset(folder, "Near", "local/input/drivers.csv")
    (folder / "levada.toml").write_text("seed = 1\n")
    with studio_calls(folder) as studio:
        entries = studio.post("/containers/list", path="local/input").json()
        assert [each["name"] for each in entries] == ["drivers.csv", "timesheet.csv"]
        studio.post("/containers/use", path="local")
        first, *_ = studio.ask("columns", "dataset/Near.json")
    assert first == {"name": "driverId", "type": "String"}
    assert (folder / "levada.toml").read_text() == 'seed = 1\n\n[map]\nlocal = "."\n'


@pytest.mark.skipif(sys.platform != "linux", reason="a file's name must be UTF-8 here")
def test_odd_files_do_not_hide_the_others(tmp_path):
    for name in ("café.pig", os.fsdecode(b"caf\xe9.pig")):
        (tmp_path / name).write_text("a = LOAD 'x';")
    (tmp_path / "loop").symlink_to("loop")
    with studio_calls(tmp_path) as calls:
        listed = calls.client.get("/project").json()["files"]
        browsed = calls.post("/containers/list", path="local").json()
        assert [each["name"] for each in listed + browsed] == ["café.pig"] * 2
        assert calls.post("/containers/list", path="local/loop").json() == []
        assert "cannot read" in calls.post("/files/read", path="x" * 300 + ".pig").json()["error"]
        drawn = calls.post("/render", path="a.json", kind="dataset", base='{"a": 1e999}').json()
        assert "not finite" in drawn["problem"]["message"]
