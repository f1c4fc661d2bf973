"""`levada test`, as a user meets it."""

import shutil
from pathlib import Path
from textwrap import dedent
from xml.etree import ElementTree

import pytest

from tests.support.command import levada

ROOT = Path(__file__).parents[2]
COPY = "rows = LOAD 'in' AS (id:int, code:chararray);\nSTORE rows INTO 'out';\n"
ONE_ROW = "given: {rows: [[1, a]]}\n"


def run(test, flow=COPY, *arguments, name="flow.pig"):
    Path(name).write_text(dedent(flow))
    Path("flow.test.yml").write_text(f"flow: {name}\n{dedent(test)}")
    outcome = levada("test", *arguments)
    return outcome.status, outcome.stdout.decode() + outcome.stderr


def passes(*arguments, **more):
    status, printed = run(*arguments, **more)
    assert (status, printed.splitlines()[-1]) == (0, "1 of 1 passed"), printed


pytestmark = pytest.mark.usefixtures("folder")


def test_the_example_passes_and_leaves_nothing(folder, engine):
    shutil.copytree(ROOT / "examples" / "drivers", "drivers")
    before = sorted(folder.rglob("*"))
    outcome = levada("test", "--engine", engine)
    assert (outcome.status, outcome.lines[-1]) == (0, "2 of 2 passed"), outcome.stdout
    assert sorted(folder.rglob("*")) == before
    assert (ROOT / "examples/drivers/report.test.yml").read_text() in (
        ROOT / "docs/testing.md"
    ).read_text()


def test_differences_are_shown_by_column():
    status, printed = run("""
        given: {in: [[1, a], [2, b], [3, c], [3, c]]}
        expect: {rows: [{id: 1, code: a}, {id: 2, code: B}, {id: 3, code: c}]}
    """)
    assert status == 1
    assert printed == dedent("""\
        failed flow.test.yml: flow

            rows: 2 rows equal, 1 changed, 1 only in actual

            code differs in 1 row
              id  expected  actual
              --  --------  ------
              2   B         b

            1 row only in actual
              id  code
              --  ----
              3   c

        0 of 1 passed, 1 failed
        """)


@pytest.mark.parametrize(
    "value",
    [
        *("007", "no", "on", "NULL", "1:30", "2024-01-31", "1.50", "1.0", "1e3", "0x1F", "1_000"),
        *(".inf", "+1", "-0", "True", "9223372036854775808"),
    ],
)
def test_a_value_reaches_the_flow_as_it_was_typed(value):
    flow = COPY + "marked = FOREACH rows GENERATE CONCAT('<', code, '>');"
    passes(f"given: {{rows: [[1, {value}]]}}\nexpect: {{marked: [['<{value}>']]}}", flow)


@pytest.mark.parametrize(
    ("given", "expected", "same"),
    [
        ("7, a", "7.0, a", True),
        ("7, a", "007, a", False),
        ("1, 7", "1, 007", False),
        ("1, 1.0", "1, 1", False),
        ("1, no", "1, false", False),
        ("1, null", "1, ~", True),
        ("1, null", "1, 'null'", False),
        ("1, null", "1, ''", False),
    ],
)
def test_expected_values_are_read_by_the_flows_types(given, expected, same):
    status, printed = run(f"given: {{rows: [[{given}]]}}\nexpect: {{rows: [[{expected}]]}}")
    assert printed.startswith("ok" if same else "failed") and status == (not same)


def test_order_counts_only_if_asked():
    flow = COPY + "sorted = ORDER rows BY id DESC;"
    test = "given: {rows: [[1, a], [2, b]]}\nexpect: {sorted: {ordered: %s, rows: [%s]}}"
    passes(test % ("false", "[1, a], [2, b]"), flow)
    passes(test % ("true", "[2, b], [1, a]"), flow)
    status, printed = run(test % ("true", "[1, a], [2, b]"), flow)
    assert status == 1 and "the right rows, in the wrong order" in printed


def test_named_rows_are_put_in_the_sources_order():
    passes("given: {in: [{code: a, id: 1}]}\nexpect: {rows: [[1, a]], out: [[1, a]]}")
    passes("given: {rows: [{code: a}]}\nexpect: {rows: [[null, a]]}")


def test_bags_maps_fractions_and_parameters():
    flow = """
        rows = LOAD 'in' AS (id:int, code:chararray);
        bags = FOREACH (GROUP rows BY id) GENERATE group AS id, rows.code AS codes,
            TOMAP('n', COUNT(rows)) AS counts, 1.0 / $BY AS share, CurrentTime() AS at;
    """
    test = """
        parameters: {BY: 3}
        now: 2024-01-31T12:00:00Z
        given: {rows: [[1, 7]]}
        expect:
          bags:
            tolerance: %s
            rows: [{id: 1, codes: [[7]], counts: {n: 1}, share: 0.3333, at: 2024-01-31 12:00}]
    """
    passes(test % "1e-3", flow)
    assert "share differs in 1 row" in run(test % "1e-6", flow)[1]


def test_an_expected_error():
    flow = COPY.replace("STORE", "ASSERT rows BY id > 1, 'too small';\nSTORE")
    passes(ONE_ROW + "error: too small", flow)
    assert run(ONE_ROW + "error: rows BY id", flow)[1].startswith("failed")
    assert "the flow succeeded" in run(ONE_ROW + "error: too small")[1]
    assert "the flow failed" in run(ONE_ROW + "expect: {rows: [[1, a]]}", flow)[1]


def test_files_and_tables(folder):
    Path("old.csv").write_text("code,id\nb,2\na,1\n")
    Path("in.tsv").write_text("2\tb\n")
    flow = """
        rows = LOAD 'hdfs://cluster/in' AS (id:long, code:chararray);
        STORE rows INTO 'codes' USING org.apache.hive.hcatalog.pig.HCatStorer();
    """
    test = """
        files: {'hdfs://cluster/in': {copy: in.tsv}}
        tables: {codes: [{id: 1, code: a}]}
        expect: {codes: {file: old.csv}}
    """
    passes(test, flow)
    assert not Path("warehouse").exists()


def test_a_pinot_spec():
    shutil.copytree(ROOT / "examples" / "pinot", ".", dirs_exist_ok=True)
    test = """
        given:
          walks:
            - {origin: A, goal: B, metres: 1500, began: 04/05/2024 09:15, place: {parish: C}}
            - {origin: A, goal: C, metres: 100, began: 04/05/2024 09:15, place: null}
        expect:
          walks:
            ignore: [tags]
            rows: [{route: A to B, parish: C, km: 1.5, startedAt: 2024-05-04 09:15:00}]
    """
    passes(test, Path("job-spec.yml").read_text(), name="job-spec.yml")
    checked = levada("check", ".", "flow.test.yml")
    assert (checked.status, checked.lines[-1]) == (0, "1 of 1 flows compile")


PIPES = """
    from levada.pipes import *
    %s
    pipe = Every(GroupBy(Pipe("words"), Fields("word")), Count())
    source = Hfs(TextDelimited(Fields("word")), "in")
    FlowConnector().connect(source, Hfs(TextLine(), "/counts"), Pipe("counts", pipe)).complete()
"""
WORDS = "given: {words: [{word: a}, {word: a}]}\nexpect: {counts: [{word: a, count: 2}]}"


def test_a_script_of_pipes():
    passes(WORDS, PIPES % "open('note', 'w').close()", name="flow.py")
    assert not Path("note").exists()


def test_a_typed_source_keeps_spellings_too():
    flow = """
        from levada.pipes import *
        taps = (Hfs(TextDelimited(Fields("a", "b", "c", "d")), path) for path in ("in", "out"))
        FlowConnector().connect(*taps, Pipe("rows")).complete()
    """
    rows = "[[1.50, 100000000.5, 3, true], [2.00, 0.5, 2.5, false]]"
    test = f"given: {{in: {{columns: [a, b, c, d], rows: {rows}}}}}\nexpect: {{out: {rows}}}"
    passes(test, flow, name="flow.py")


def test_a_flows_paths_stay_in_the_scratch_folder(folder):
    Path("precious").write_text("kept")
    flow = f"""
        rmf {folder}/precious
        rows = LOAD 'in' AS (id:int, code:chararray);
        STORE rows INTO '{folder}/out';
        STORE rows INTO 'file://{folder}/out2';
        STORE rows INTO '{"../" * 20}{folder}/out3';
    """
    passes(ONE_ROW + f"expect: {{'{folder}/out': [[1, a]]}}", flow)
    assert sorted(path.name for path in folder.iterdir()) == [
        "flow.pig",
        "flow.test.yml",
        "precious",
    ]


def test_a_scripts_own_code_cannot_write_outside(folder):
    status, printed = run(WORDS, PIPES % f"open('{folder}/note', 'w')", name="flow.py")
    assert status == 1 and "outside the test's folder" in printed
    assert not Path("note").exists()


def test_a_shell_command_needs_consent():
    test, flow = "expect: {rows: [[1, null]]}\n", "sh echo 1 > in\n" + COPY
    assert "add `shell: true`" in run(test, flow)[1]
    passes(test + "shell: true", flow)


def test_the_projects_data_is_not_read():
    Path("in").write_text("1\ta\n")
    Path("levada.toml").write_text('[map]\n"in" = "in"')
    assert "has only what is under `given`" in run("expect: {rows: [[1, a]]}")[1]


@pytest.mark.parametrize(
    ("test", "message"),
    [
        (ONE_ROW, "this test expects nothing"),
        (ONE_ROW + "expect:", "this test expects nothing"),
        (ONE_ROW + "expect: {rows: }", "`rows` must have a list of rows"),
        (ONE_ROW + "expects: {rows: []}", "flow.test.yml:3:1: error[config]: there is no key"),
        (ONE_ROW + "expect: {rows: {orderd: true, rows: []}}", "did you mean `ordered`?"),
        (ONE_ROW + "expect: {rows: {ordered: yes, rows: []}}", "`ordered` cannot be `yes`"),
        (ONE_ROW + "expect: {row: []}", "did you mean `rows`?"),
        (ONE_ROW + "expect: {rows: []}\nexpect: {rows: []}", "`expect` is here twice"),
        (ONE_ROW + "activities: {Copy: Failed}", "only a pipeline has `activities`"),
        (ONE_ROW + "expect: {rows: [[1, a], [2]]}", "this row has 1 values, not 2"),
        (ONE_ROW + "expect: {rows: [{id: 1}, {di: 2}]}", "the other rows have no `di`"),
        (ONE_ROW + "expect: {rows: [{id: 1,000}]}", "YAML takes `000` for a key"),
        (ONE_ROW + "expect: {rows: [[1, !a b]]}", "for a tag"),
        (ONE_ROW + "expect: {rows: [[1, &co ltd]]}", "nothing refers to this anchor"),
        (ONE_ROW + "error: flat #4", "for a comment"),
        (ONE_ROW + "tests: []", "there are no tests here"),
        ("given: {row: [[1, a]]}\nexpect: {rows: []}", "the flow has no source `row`"),
        ("given: {rows: [{cod: a}]}\nerror: cod", "`rows` has no field `cod`"),
        ("given: {rows: {types: {id: integer}, rows: [{id: a}]}}\nerror: a", "cannot be integer"),
        ("given: " + "[" * 5000, "nested too deeply"),
        ("given: &a [*a]", "repeats itself"),
    ],
)
def test_a_mistake_in_a_test_is_an_error(test, message):
    status, printed = run(test)
    assert status == 1 and printed.startswith("error") and message in printed, printed


def test_junit_has_each_test():
    Path("broken.test.yml").write_text("flwo: flow.pig\n")
    test = """
        given: {rows: [[1, "<a>\\x01"]]}
        tests:
          - {name: right, expect: {rows: [[1, "<a>\\x01"]]}}
          - {name: "wrong & \\x02", expect: {rows: []}}
    """
    assert run(test, COPY, "--junit", "build/tests.xml")[0] == 1
    root = ElementTree.parse("build/tests.xml").getroot()
    assert [root.get(count) for count in ("tests", "failures", "errors")] == ["3", "1", "1"]
    outcomes = {case.get("name"): [each.tag for each in case] for case in root.iter("testcase")}
    assert outcomes == {"(file)": ["error"], "right": [], "wrong & \\x02": ["failure"]}
    assert levada("test", "flow.test.yml", "-k", "right").lines[-1] == "1 of 1 passed"
    assert levada("test", "flow.test.yml", "-k", "nothing").status == 1


def test_no_tests_is_no_success():
    assert levada("test").status == 1


def test_no_test_behind_a_link_is_passed_over():
    Path("suite").mkdir()
    Path("far").mkdir()
    Path("far/flow.pig").write_text(COPY)
    Path("far/a.test.yml").write_text(f"flow: flow.pig\n{ONE_ROW}expect: {{rows: [[1, a]]}}\n")
    for name, target in {"near": "../far", "loop": ".", "b.test.yml": "gone"}.items():
        Path("suite", name).symlink_to(target)
    outcome = levada("test", "suite")
    assert (outcome.status, outcome.lines[-1]) == (1, "1 of 2 passed, 1 could not run")
