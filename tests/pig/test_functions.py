"""What the case files cannot hold: refusals, settings, and the shape of the SQL."""

import re
from pathlib import Path

import pytest

from levada.frontends.pig import functions
from tests.support.command import levada

LOAD = "a = LOAD 'in.txt' AS (s:chararray, n:int, u);\n"
PIGGYBANK = "org.apache.pig.piggybank.evaluation"


@pytest.fixture
def run(folder):
    def script(expression, *command):
        (folder / "in.txt").write_text("a b\t1\tx\n")
        (folder / "job.pig").write_text(f"{LOAD}b = FOREACH a GENERATE {expression};\nDUMP b;\n")
        return levada(*command or ["run"], "job.pig")

    return script


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("Lower(s)", "LOWER"),
        ("LENGTH(s)", f"DEFINE LENGTH {PIGGYBANK}.string.LENGTH;"),
        ("CONCAT(s, n)", "CONCAT does not apply to (chararray, int)"),
        ("ToDate(u)", "cast to choose: (long) or (chararray)"),
        ("ROUND_TO(u, 1)", "cast to choose"),
        ("INDEXOF(s)", "it takes 2 or more arguments"),
        ("UCFIRST(u)", "UCFIRST does not cast"),
        ("REGEX_EXTRACT(s, '(', 1)", "is not a valid regular expression"),
        ("ToDate(s, 'yyyy-MM-dd')", "'a b' is not a date"),
        ("ToDate(s)", "'a b' is not an ISO 8601 date"),
        ("ToString(ToDate(1L), 'q')", "has no meaning in the date pattern"),
        ("SPRINTF('%d', s)", "does not fit the value a b"),
        ("TOP(1, n, TOBAG(s))", "must be a constant"),
        ("Bloom(s)", "cannot run `Bloom`"),
        (f"{PIGGYBANK}.Over(TOBAG(n), 'rnak')", "rank"),
        (f"{PIGGYBANK}.Over(TOBAG(0.5), 'max(int)')", "does not take a field of type double"),
        (f"{PIGGYBANK}.math.MIN(1f, (float)u)", "was given a null"),
        ("REGEX_EXTRACT(s, '(a)', n - 2)", "needs a group of 0 or more"),
        ("STRSPLIT(s, ' ', (int)u)", "was given a null"),
        (f"{PIGGYBANK}.Stitch(TOBAG(n, n), TOBAG(n))", "shorter than its first"),
    ],
)
def test_a_bad_call_names_its_line_and_cause(run, expression, cause):
    outcome = run(expression)
    assert (outcome.status != 0, outcome.lines) == (True, [])
    assert "job.pig:2:" in outcome.stderr
    assert cause in outcome.stderr


def test_an_argument_that_pig_would_not_cast_is_counted(run):
    outcome = run("INDEXOF(u, 'x')")
    assert outcome.lines == ["()"]
    assert "1 value became null as INDEXOF needs a cast to chararray" in outcome.stderr


def test_current_time_follows_the_settings(run):
    flags = "--now", "2024-07-01T12:00:00Z", "--timezone", "Europe/Lisbon"
    assert run("CurrentTime()", "run", *flags).lines == ["(2024-07-01T13:00:00.000+01:00)"]


def test_one_pattern_is_run_once_a_row(run):
    groups = ", ".join(f"REGEX_EXTRACT(s, '(\\\\w+) (\\\\w*)', {group})" for group in (1, 2))
    sql = run(groups, "explain", "--sql").stdout.decode()
    assert (sql.count("regexp_extract("), sql.count("python_")) == (1, 0)


def test_the_manual_lists_only_functions_that_exist():
    manual = (Path(__file__).parents[2] / "docs" / "pig-functions.md").read_text(encoding="utf-8")
    tables = re.findall(r"(?m)^\|.*?\|(.*)", manual.partition("## Refused")[0])
    listed = set(re.findall(r"`(\w+)`", "".join(tables)))
    known = {
        part
        for in_piggybank in (False, True)
        for table in functions._tables(in_piggybank)
        for name in table
        for part in name.split(".")
    }
    assert listed - known == {"MATCHES"}


def test_over_sums_ints_as_longs(run):
    summed = run(f"FLATTEN({PIGGYBANK}.Over(TOBAG(3000000000L), 'sum(int)'))")
    assert summed.lines == ["(3000000000)"]


def test_a_change_of_zone_does_not_leave_earlier_datetimes_behind(run):
    run("ToDate(0L)")
    script = f"{Path('job.pig').read_text()}SET pig.datetime.default.tz 'Asia/Tokyo';\n"
    assert levada("pig", "-e", f"{script}DUMP a;").status == 0
    assert "`b` has datetimes from before" in levada("pig", "-e", f"{script}DUMP b;").stderr


@pytest.mark.parametrize(
    ("use", "cause"),
    [
        ("FOREACH b GENERATE FLATTEN($0)", "is not UTF-8"),
        ("ORDER b BY $0", "cannot sort by a tuple"),
    ],
)
def test_what_a_field_of_varying_type_would_get_wrong_is_refused(folder, use, cause):
    (folder / "in.txt").write_bytes(b"a\t1\t\xff\n")
    script = f"{LOAD}t = FOREACH a GENERATE TOTUPLE(u); b = UNION a, t;\nc = {use}; DUMP c;"
    assert re.match(f"-e:3:.*{cause}", levada("pig", "-e", script).stderr)


@pytest.mark.parametrize("flags", [(), ("--no-rewrites",)])
@pytest.mark.parametrize("count", ["COUNT_STAR", "SIZE"])
@pytest.mark.parametrize(("kept", "rows"), [("a.s", 3), ("a.n", 2), ("a.(s, n)", 4), ("a", 4)])
def test_every_distinct_row_of_a_group_is_counted(folder, kept, rows, count, flags):
    (folder / "in.txt").write_text("x\t1\nx\t1\nx\t2\ny\t1\n\t1\n")
    nested = f"{{ u = DISTINCT {kept}; GENERATE {count}(u); }}"
    (folder / "job.pig").write_text(f"{LOAD}b = FOREACH (GROUP a ALL) {nested};\nDUMP b;\n")
    assert levada("run", "job.pig", *flags).lines == [f"({rows})"]
