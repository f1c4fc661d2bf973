import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.pipelines.factories import pipeline, recorded, save
from tests.support.command import levada

RECURRENCES = yaml.safe_load(Path(__file__).with_name("recurrences.yml").read_text("utf-8"))
HOURLY = {"frequency": "Hour", "interval": 1, "startTime": "2024-01-01T00:00:00Z"}


@pytest.fixture(autouse=True)
def _main(folder):
    """It takes 100 s, and fails if `at` has the text `bad`."""
    pipeline(
        {"name": "Nap", "type": "Wait", "waitTimeInSeconds": 100},
        {
            "name": "If",
            "type": "IfCondition",
            "expression": "@contains(pipeline().parameters.at, pipeline().parameters.bad)",
            "ifTrueActivities": [{"name": "Fail", "type": "Fail", "message": "bad"}],
        },
        parameters={"at": {"type": "string"}, "bad": {"type": "string", "defaultValue": "never"}},
    )


def call(at):
    return {"pipelineReference": {"referenceName": "Main"}, "parameters": {"at": at}}


def schedule(recurrence=HOURLY, name="Every", calls=1, **properties):
    pipelines = [call("@trigger().scheduledTime")] * calls
    properties |= {"pipelines": pipelines, "typeProperties": {"recurrence": recurrence}}
    save("trigger", name, {"type": "ScheduleTrigger", **properties})


def windows(name="Windows", **settings):
    at = "@{trigger().outputs.windowStartTime}/@{trigger().outputs.windowEndTime}"
    properties = {"pipeline": call(at), "typeProperties": HOURLY | settings}
    save("trigger", name, {"type": "TumblingWindowTrigger", **properties})


def serve(now, *options):
    return levada("schedule", "--skip-waits", "--now", f"2024-01-01T{now}Z", *options)


def ran():
    return [f"{run.parameters['at'][11:16]} {run.status}" for run, _ in recorded()]


@pytest.mark.parametrize("case", RECURRENCES.values(), ids=RECURRENCES)
def test_recurrence(case):
    schedule(case["recurrence"])
    if "error" in case:
        outcome = levada("schedule", "--next")
        assert outcome.status == 1
        assert case["error"] in outcome.stderr and "trigger/Every.json:" in outcome.stderr
        return
    outcome = levada("schedule", "--next", len(case["next"]), "--now", case["now"])
    assert outcome.lines == [f"{time}  Every  Main" for time in case["next"] if time != "last"]
    assert outcome.status == 0 and not Path("warehouse").exists()


def test_a_misspelt_parameter_uses_up_no_firing():
    schedule()
    outcome = serve("06:00", "--once", "-p", "badd=T06")
    assert outcome.status == 1 and "has a parameter `badd`" in outcome.stderr and ran() == []
    assert serve("06:00", "--once", "-p", "BAD=x", "-p", "globalParameters.g=1").status == 0


def test_a_restart_repeats_no_run_and_makes_up_none():
    schedule()
    assert serve("00:30", "--until", "2024-01-01T02:00Z").status == 0
    assert "1 run, 0 failed" in serve("01:00", "--until", "2024-01-01T03:10Z").stderr
    serve("05:30", "--until", "2024-01-01T06:10Z")
    assert ran() == [f"0{hour}:00 Succeeded" for hour in (1, 2, 3, 6)]
    run = recorded()[0][0]
    assert (run.trigger, run.scheduled) == ("Every", "2024-01-01T01:00:00Z")
    assert run.started.startswith("2024-01-01T01:00:0")


def test_once_runs_the_latest_firing_of_each_pipeline_once():
    schedule(calls=2)
    assert [serve("05:30", "--once").status, serve("05:40", "--once").status] == [0, 0]
    assert serve("06:00", "--once", "-p", "bad=T06").status == 1
    assert ran() == ["05:00 Succeeded"] * 2 + ["06:00 Failed"] * 2


def test_a_moved_factory_repeats_no_run(folder):
    schedule()
    serve("05:30", "--once")
    (folder / "moved").mkdir()
    for kind in ("pipeline", "trigger"):
        (folder / kind).rename(folder / "moved" / kind)
    outcome = serve("05:30", "--once", "moved")
    assert "0 runs" in outcome.stderr and "Main.json, which is gone" in outcome.stderr
    assert outcome.status == 0


def copy_factory():
    for kind in ("pipeline", "trigger"):
        shutil.copytree(kind, f"other/{kind}")


def name_factory(folder, name):
    Path(folder, "factory").mkdir()
    Path(folder, "factory", f"{name}.json").write_text('{"properties": {}}')


@pytest.mark.parametrize("trigger", [schedule, windows])
def test_two_factories_with_no_name_neither_share_nor_repeat_a_firing(trigger):
    trigger()
    copy_factory()
    serve("01:30", "--once")
    outcome = serve("01:30", "--once", "other")
    assert outcome.status == 1 and "neither factory has a name" in outcome.stderr
    assert "other/trigger/" in outcome.stderr
    assert serve("01:30", "--once", "other", "--same-factory").status == 0
    assert len(ran()) == 1
    name_factory("other", "Other")
    assert [serve("01:30", "--once", "other").status for _ in range(2)] == [0, 0]
    assert len(ran()) == 2


def test_a_doubt_about_one_trigger_stops_no_other():
    schedule()
    serve("01:30", "--once")
    windows()
    copy_factory()
    assert serve("01:30", "--once", "other").status == 1
    assert [run.trigger for run, _ in recorded()] == ["Every", "Windows"]


def test_naming_a_factory_repeats_no_run():
    windows()
    serve("02:30", "--once")
    name_factory(".", "Shop")
    serve("03:30", "--once")
    assert ran() == [f"0{hour}:00 Succeeded" for hour in range(3)]


def test_stopped_and_event_triggers_are_named_and_left_out():
    schedule(runtimeState="Stopped")
    save("trigger", "Blobs", {"type": "BlobEventsTrigger", "runtimeState": "Started"})
    outcome = serve("05:30", "--once")
    assert outcome.status == 1 and "--trigger NAME" in outcome.stderr
    assert "Blobs: left out" in outcome.stderr and "Every: left out" in outcome.stderr
    assert "does not run triggers" in serve("05:30", "--once", "--trigger", "Blobs").stderr
    serve("05:30", "--once", "--trigger", "every")
    serve("06:30", "--once", "trigger/Every.json")
    assert ran() == ["05:00 Succeeded", "06:00 Succeeded"]


def test_a_pipeline_that_cannot_run_is_refused_at_the_start():
    schedule()
    pipeline({"name": "Web", "type": "WebActivity"}, parameters={"at": {"type": "string"}})
    outcome = serve("00:30", "--until", "2024-01-01T02:00Z")
    assert outcome.status == 1 and "--stub" in outcome.stderr and ran() == []


def test_windows_are_backfilled_oldest_first_after_their_delay():
    windows(delay="00:10:00", maxConcurrency=2, endTime="2024-01-01T05:00:00Z")
    serve("04:05", "--once")
    runs = [run for run, _ in recorded()]
    assert runs[0].parameters["at"] == "2024-01-01T00:00:00Z/2024-01-01T01:00:00Z"
    assert [run.started[11:16] for run in runs] == ["04:05", "04:05", "04:06"]
    serve("09:00", "--once")
    assert ran() == [f"0{hour}:00 Succeeded" for hour in range(5)]


def test_a_failed_window_is_retried_and_later_only_on_request():
    windows(retryPolicy={"count": 1, "intervalInSeconds": 60})
    assert serve("01:00", "--once", "-p", "bad=T00").status == 1
    assert serve("01:30", "--once").status == 0
    assert ran() == ["00:00 Failed"] * 2
    for _ in range(2):
        serve("01:40", "--once", "--rerun-failed")
    assert ran()[2:] == ["00:00 Succeeded"]


def test_a_window_waits_for_those_that_it_depends_on():
    windows(dependsOn=[{"offset": "-01:00:00", "size": "01:00:00"}])
    windows("Daily", interval=2, dependsOn=[{"referenceTrigger": {"referenceName": "Windows"}}])
    outcome = serve("04:00", "--once", "-p", "bad=T02:00:00Z/2024-01-01T03")
    assert outcome.status == 1 and "wait for others" in outcome.stderr

    def by_trigger(name):
        return [
            each for each, (run, _) in zip(ran(), recorded(), strict=True) if run.trigger == name
        ]

    assert by_trigger("Windows") == ["00:00 Succeeded", "01:00 Succeeded", "02:00 Failed"]
    assert by_trigger("Daily") == ["00:00 Succeeded"]
    assert serve("04:30", "--once", "--rerun-failed").status == 0
    assert by_trigger("Daily") == ["00:00 Succeeded", "02:00 Succeeded"]


def test_several_schedulers_share_the_runs():
    windows(frequency="Minute", maxConcurrency=3)
    command = [sys.executable, "-m", "levada", "schedule", "--once", "--skip-waits"]
    processes = [
        subprocess.Popen([*command, "--now", "2024-01-01T03:00Z"], stderr=subprocess.DEVNULL)
        for _ in range(3)
    ]
    assert [process.wait(120) for process in processes] == [0, 0, 0]
    assert sorted(ran()) == [f"{n // 60:02}:{n % 60:02} Succeeded" for n in range(180)]
