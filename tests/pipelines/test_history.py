"""The record of runs, and runs that are stopped."""

import json
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from threading import Event

import pytest

from levada.frontends import pipeline_at
from levada.pipelines import run_pipeline
from levada.settings import Settings
from tests.pipelines.factories import pipeline, recorded, save
from tests.support.command import levada

pytestmark = pytest.mark.usefixtures("folder")
FIRST = {"name": "First", "type": "Wait", "waitTimeInSeconds": 0}
LONG = {"name": "Long", "type": "Wait", "waitTimeInSeconds": 600, "after": "First"}
HANDLER = {**FIRST, "name": "Handler", "after": {"Long": "Completed Skipped"}}


def statuses():
    return [(run.status, [each.status for each in activities]) for run, activities in recorded()]


def test_runs_are_listed_and_shown():
    assert levada("runs").lines == ["no runs are recorded"] and not Path("warehouse").exists()
    fail = {"name": "Stop", "type": "Fail", "message": "no \x1b[31m@{item()}"}
    path = pipeline({"name": "Loop", "type": "ForEach", "items": [7], "activities": [fail]})
    outcome = levada("run", path)
    assert outcome.status == 1 and "no \\x1b[31m7" in outcome.stderr
    levada("run", pipeline(FIRST, name="Other"))

    listed = [line.split() for line in levada("runs").lines[1:]]
    assert [line[1:3] for line in listed] == [["Other", "Succeeded"], ["Main", "Failed"]]
    assert len(levada("runs", "--pipeline", "main").lines) == 2
    shown = levada("runs", listed[1][0]).lines[-1]
    assert shown.startswith("  Stop [1]  Fail") and shown.endswith("Main.json:15:16: no \\x1b[31m7")
    (activity,) = json.loads(levada("runs", "last", "--json").stdout)["activities"]
    assert (activity["name"], activity["status"]) == ("First", "Succeeded")
    assert "there is no run" in levada("runs", "zz").stderr


def test_a_newer_format_is_refused():
    levada("run", pipeline(FIRST))
    with closing(sqlite3.connect("warehouse/_levada/runs/runs.sqlite")) as connection:
        connection.execute("PRAGMA user_version = 2")
    assert "upgrade Levada" in levada("runs").stderr
    assert "upgrade Levada" in levada("run", "pipeline/Main.json").stderr


def test_no_secret_is_recorded_or_shown():
    Path("vault.json").write_text('{"value": "hunter2-vault"}')
    said = {"name": "Say", "type": "Fail", "message": "@string(pipeline().parameters)"}
    pipeline(said, name="Child", parameters={"plain": {"type": "string"}})
    path = pipeline(
        {"name": "Vault", "type": "WebActivity", "policy": {"secureOutput": True}},
        {
            "name": "Keep",
            "type": "SetVariable",
            "after": "Vault",
            "variableName": "v",
            "value": "@{activity('Vault').output.value} @{pipeline().parameters.key}",
        },
        {
            "name": "Call",
            "type": "ExecutePipeline",
            "after": "Keep",
            "pipeline": {"referenceName": "Child"},
            "waitOnCompletion": True,
            "parameters": {"plain": "@variables('v')"},
        },
        said,
        {
            "name": "Part",
            "type": "Wait",
            "waitTimeInSeconds": "@take(pipeline().parameters.key, 7)",
        },
        parameters={
            "key": {"type": "securestring"},
            **{name: {"type": "string"} for name in ("dbPassword", "url", "day")},
        },
        variables={"v": {"type": "String"}},
    )
    given = 'key=hunter2"key', "dbPassword=hunter2-db", "url=pg://me:hunter2@db/x", "day=Monday"
    options = [part for each in given for part in ("-p", each)]
    outcome = levada("run", path, "--stub", "Vault=vault.json", *options)
    stored = b"".join(file.read_bytes() for file in Path("warehouse").rglob("runs.sqlite*"))
    assert outcome.status == 1 and "Monday" in outcome.stderr and b"Monday" in stored
    assert "hunter2" not in outcome.stderr and b"hunter2" not in stored


def test_secrets_are_hidden_wherever_they_are_declared():
    def setting(name, value):
        return {"name": name, "type": "SetVariable", "variableName": name, "value": value}

    given = {"storageKey": "hunter2-a", "api-key": 'hunter2"é', "blobSas": "hunter2-b"}
    said = "@{pipeline().parameters} @{variables('password')}"
    path = pipeline(
        {"name": "Say", "type": "Fail", "message": said},
        setting("pwd", "zq"),
        setting("n", "@pipeline().parameters.db.login[0].token"),
        parameters={
            **{name: {"type": "String", "defaultValue": text} for name, text in given.items()},
            "db": {"type": "Object", "defaultValue": {"login": [{"token": 987654321}]}},
        },
        variables={
            "password": {"type": "String", "defaultValue": "hunter2-c"},
            "pwd": {"type": "String"},
            "n": {"type": "Integer"},
        },
    )
    shown = levada("run", path).stderr + levada("run", path, "-p", "db={pwd: hunter2}").stderr
    assert "storageKey" in shown and "must be an object" in shown
    assert not any(each in shown + str(recorded()) for each in ("hunter2", '"zq"', "987654321"))


def test_progress_and_cancelling():
    cancel, events = Event(), []

    def note(progress):
        record = progress.activity or progress.run
        events.append(f"{getattr(record, 'name', 'run')} {record.status}")
        if events[-1] == "Long InProgress":
            cancel.set()

    definition = pipeline_at(str(pipeline(FIRST, LONG, HANDLER)))
    result = run_pipeline(definition, Settings(), on_progress=note, cancel=cancel)
    assert result.status == "Cancelled" and not result.succeeded
    assert events == [
        *("run InProgress", "First InProgress", "First Succeeded", "Long InProgress"),
        *("Long Cancelled", "run Cancelled"),
    ]
    assert statuses() == [("Cancelled", ["Succeeded", "Cancelled"])]


@pytest.mark.parametrize(
    ("stop", "exit_status", "status"),
    [
        (signal.SIGINT, 130, "Cancelled"),
        (signal.SIGTERM, 130, "Cancelled"),
        (signal.SIGKILL, -9, "Interrupted"),
    ],
)
def test_a_stopped_scheduler_repeats_no_run(stop, exit_status, status):
    pipeline(FIRST, LONG, HANDLER)
    recurrence = {"frequency": "Day", "startTime": "2024-01-01"}
    calls = [{"pipelineReference": {"referenceName": "Main"}}]
    properties = {"pipelines": calls, "typeProperties": {"recurrence": recurrence}}
    save("trigger", "Daily", {"type": "ScheduleTrigger", **properties})
    command = ["schedule", "--now", "2024-01-02T00:00:00Z"]
    with subprocess.Popen(
        [sys.executable, "-m", "levada", *command],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            while statuses() != [("InProgress", ["Succeeded", "InProgress"])]:
                with pytest.raises(subprocess.TimeoutExpired):
                    process.wait(0.05)
        finally:
            process.send_signal(stop)
        assert process.wait(60) == exit_status
    assert "0 runs" in levada(*command, "--once").stderr
    assert statuses() == [(status, ["Succeeded", status])]
