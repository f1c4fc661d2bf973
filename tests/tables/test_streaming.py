"""Regular files go into PostgreSQL unstaged, with the result that staging would give."""

import subprocess
import sys
from contextlib import closing
from itertools import count
from time import sleep
from uuid import uuid4

import pyarrow as pa
import pytest

from levada import tables
from levada.errors import DataError
from levada.loading import delimited, job, regular, streaming
from levada.tables.options import Options
from levada.tables.targets import open_target, postgres
from tests.tables.test_targets import sql

pytestmark = [pytest.mark.database, pytest.mark.parametrize("table", ["postgres"], indirect=True)]
ROWS = [f'{n},"N,{n}",{n}.25,2024-02-{n % 28 + 1:02},' for n in range(3000)]
HIDDEN = "SELECT relname FROM pg_class WHERE relname ~ '^_levada_new'"
KILLED_BEFORE_THE_RENAME = """
import os, sys
from levada.loading import delimited, load, regular, streaming
from levada.tables.targets import postgres
delimited.LARGE, streaming._HUGE, regular._CHUNK, in_lanes = 0, 0, 4096, postgres.in_lanes
postgres.in_lanes = lambda *given: os._exit(in_lanes(*given) // 1000)
load(sys.argv[1:2], sys.argv[2])
"""


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "LARGE", 0)
    monkeypatch.setattr(regular, "_CHUNK", 4096)
    stream, streamed = job.stream, []

    def noted(*arguments):
        streamed.append(stream(*arguments))
        return streamed[-1]

    def load(table, *last_rows, staged=False, **options):
        monkeypatch.setattr(job, "stream", (lambda *_: None) if staged else noted)
        file = tmp_path / "flights.csv"
        file.write_text("\n".join(["id,tail,fare,day,note", *ROWS, *last_rows, ""]))
        report = job.load([str(file)], table, Options(**options))
        return report, bool(streamed and streamed[-1])

    return load


def content(table):
    return tables.read(table).read_all().sort_by("id")


@pytest.mark.parametrize(
    ("last", "streams"),
    [("3000,,,,", True), ("3000.5,x,1,2024-03-01,", False), ("3000,x,1.125,2024-03-01,a", False)],
)
@pytest.mark.parametrize("huge", [0, 10**9])
def test_the_rows_and_types_are_those_of_a_staged_load(
    table, load, last, streams, huge, monkeypatch
):
    monkeypatch.setattr(streaming, "_HUGE", huge)
    report, streamed = load(table, last)
    staged, _ = load(table + "_staged", last, staged=True)
    assert (streamed, report.rows, report.changes) == (streams, 3001, staged.changes)
    assert content(table) == content(table + "_staged")
    assert not sql(table, HIDDEN)


@pytest.mark.parametrize("fare", [pa.float64(), pa.decimal128(9, 3), pa.string()], ids=str)
def test_declared_types_stream_too(table, load, fare):
    declared = pa.schema({"fare": fare, "extra": pa.int32()})
    report, streamed = load(table, declared=declared)
    staged, _ = load(table + "_staged", staged=True, declared=declared)
    assert streamed and report.changes == staged.changes
    assert content(table) == content(table + "_staged") and content(table)["fare"].type == fare


def test_a_table_gains_columns_and_keeps_or_replaces_its_rows(table, load):
    sql(table, "CREATE TABLE {0} (ID integer, other text); INSERT INTO {0} VALUES (-1, 'old')")
    assert load(table)[1]
    assert sql(table, "SELECT count(*), count(other), sum(fare)::int FROM {}") == [
        (3001, 1, 4499250)
    ]
    assert load(table, mode="overwrite")[1]
    assert sql(table, "SELECT count(*), count(other) FROM {}") == [(3000, 0)]


def test_a_column_with_a_width_is_measured_first(table, load):
    sql(table, "CREATE TABLE {} (tail varchar(4))")
    report, streamed = load(table)
    assert not streamed
    assert "widen tail from varchar(4) to varchar(8)" in report.changes


def test_so_is_a_column_that_would_round(table, load):
    sql(table, "CREATE TABLE {} (fare money)")
    with pytest.raises(DataError, match="would be changed"):
        load(table, "3000,x,1.125,2024-03-01,")


@pytest.mark.parametrize("last", ["3000,x,1,2024-02-30,", "abc,x,1,2024-02-01,", "7,x,1,,"])
def test_a_bad_last_row_leaves_the_table_as_it_was(table, load, last):
    sql(table, "CREATE TABLE {0} (id bigint UNIQUE, day date); INSERT INTO {0} VALUES (-1)")
    with pytest.raises(DataError, match=r"row 3002|duplicate key"):
        load(table, last, mode="overwrite")
    assert content(table).to_pylist() == [{"id": -1, "day": None}]


@pytest.fixture
def lanes(monkeypatch):
    """How many sessions filled each new table."""
    used, in_lanes = [], postgres.in_lanes

    def noted(work, sessions, items):
        used.append(len(sessions))
        return in_lanes(work, sessions, items)

    monkeypatch.setattr(postgres, "in_lanes", noted)
    monkeypatch.setattr(streaming, "_HUGE", 0)
    return used


def test_only_a_new_table_is_filled_by_several_sessions(table, load, lanes):
    assert load(table)[0].rows == load(table)[0].rows == 3000
    assert lanes == [3]
    assert sql(table, "SELECT count(*), count(DISTINCT id) FROM {}") == [(6000, 3000)]
    assert not sql(table, HIDDEN)


def test_it_may_be_in_a_schema_and_have_an_odd_name(table, load, lanes):
    server, name = table.split("#")
    sql(table, f'CREATE SCHEMA "{name}\'s %s"')
    load(odd := f"{server}#{name}'s%20%25s.A%20%22b")
    assert lanes and len(content(odd)) == 3000


def test_a_refused_row_leaves_no_table_and_names_the_one_that_was_asked_for(table, load, lanes):
    with pytest.raises(DataError, match=f"COPY {table.partition('#')[2]}, line 3001"):
        load(table, "3000,a\0b,1,2024-03-01,")
    assert lanes and tables.schema(table) is None and not sql(table, HIDDEN)


def test_the_server_drops_what_a_killed_load_had_filled(table, load, tmp_path):
    load(table + "_first")
    command = [sys.executable, "-c", KILLED_BEFORE_THE_RENAME, tmp_path / "flights.csv", table]
    assert subprocess.run(command).returncode == 3
    for tries in count():
        if not sql(table, HIDDEN):
            break
        assert tries < 6000
        sleep(0.02)
    assert tables.schema(table) is None
    assert load(table)[0].rows == len(content(table)) == 3000


@pytest.mark.parametrize("staged", [False, True])
def test_the_next_load_drops_what_was_left_when_the_server_went_down(table, load, lanes, staged):
    left, in_use, users = (f"_levada_new_{end}" for end in (uuid4().hex, uuid4().hex, "mine"))
    with closing(open_target(table)) as server:
        server.execute("SELECT pg_advisory_lock(hashtext(%s))", in_use)
        for name in (left, in_use, users):
            server.execute(f"CREATE TABLE {name} (id bigint)")
        assert load(table, staged=staged)[0].rows == 3000
        found = sql(table, HIDDEN)
        server.execute(f"DROP TABLE IF EXISTS {left}, {in_use}, {users}")
    assert sorted(found) == [(in_use,), (users,)]


def test_one_session_does_if_the_server_has_no_more(table, load, lanes):
    name = table.partition("#")[2]
    sql(table, f"CREATE USER {name} PASSWORD 'p' CONNECTION LIMIT 2; CREATE SCHEMA {name}")
    sql(table, f"GRANT ALL ON SCHEMA {name} TO {name}")
    assert load(f"postgresql://{name}:p@{table.partition('@')[2]}")[1]
    assert not lanes and sql(table, f"SELECT count(*) FROM {name}.{name}") == [(3000,)]


def test_an_event_trigger_hears_of_no_hidden_table(table, load, lanes):
    with closing(open_target(table)) as server:
        server.execute(
            "CREATE FUNCTION hear() RETURNS event_trigger LANGUAGE plpgsql AS 'BEGIN END'; "
            "CREATE EVENT TRIGGER hear ON ddl_command_end EXECUTE FUNCTION hear()"
        )
        try:
            assert load(table)[1] and not lanes
        finally:
            server.execute("DROP FUNCTION hear CASCADE")
