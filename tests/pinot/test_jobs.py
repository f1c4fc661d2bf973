import datetime as dt
import gzip
import io
import json
from decimal import Decimal

import fastavro
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from levada.frontends import compile_flow
from levada.runner.run import Run
from levada.settings import Settings
from tests.support.command import levada

DAY = 86_400_000
TIME = {"dataType": "LONG", "format": "1:MILLISECONDS:EPOCH", "granularity": "1:DAYS"}
TIMED = {"segmentsConfig": {"timeColumnName": "at"}}


def test_running_again_replaces_the_segment_of_the_same_name(project):
    project.configure({"n": "INT"})
    project.write("data/b.json", [{"n": 1}])
    project.write("data/c.json", [{"n": 2}])
    assert "added segment t_1" in project.run()
    (project.folder / "data/c.json").unlink()
    project.write("data/b.json", [{"n": 3}])
    assert "replaced segment t_0" in project.run()
    assert project.rows("select n, $segmentName from t order by n") == [[2, "t_1"], [3, "t_0"]]
    project.write("data/b.json", [{"n": 4}])
    project.job(overwriteOutput=False)
    assert "kept the old segment t_0" in project.run()
    project.job(jobType="SegmentCreation")
    assert "nothing was loaded" in project.run()
    assert project.rows("select sum(n) from t") == [[5]]


def test_hidden_files_are_read_unless_a_tool_left_them(project):
    project.configure({"n": "INT"})
    for n, name in enumerate(["a.json", "_b.json", "_late/c.json", "_late/.d.json"]):
        project.write(f"data/{name}", [{"n": n}])
    for name in ("_SUCCESS", ".a.json.crc", "._a.json", "_temporary/_e.json", "_late/.DS_Store"):
        project.write(f"data/{name}", b"\0")
    project.job(segmentNameGeneratorSpec={"configs": {"use.global.directory.sequence.id": True}})
    project.run()
    assert project.rows("select n from t order by $segmentName") == [[1], [3], [2], [0]]
    project.job(inputDirURI="s3://bucket/data")
    assert "is not on this machine" in project.refusal()


@pytest.mark.parametrize("time", [TIME, {**TIME, "dataType": "STRING"}])
def test_a_null_time_is_marked_and_stands_for_the_time_of_its_job(time, project):
    def run(day, rows):
        project.write("data/1.json", rows)
        return project.run("--now", f"{dt.date(1970, 1, 1) + dt.timedelta(day)}T00:00:00Z")

    project.configure({"at": time}, **TIMED, tableIndexConfig={"nullHandlingEnabled": True})
    assert f"added segment t_{400 * DAY}_{500 * DAY}_0" in run(500, [{"at": 400 * DAY}, {}])
    assert f"added segment t_{600 * DAY}_{600 * DAY}_0" in run(600, [{}])
    missing = 'select cast("at" as long) from t where "at" is null order by 1'
    assert project.rows(missing) == [[500 * DAY], [600 * DAY]]
    assert project.rows('set enableNullHandling=true; select count("at") from t') == [[1]]
    assert "replaced segment" in run(700, [{"at": 600 * DAY}])
    assert project.rows(missing) == [[500 * DAY]]


def test_another_time_range_is_another_segment(project):
    project.configure({"at": TIME}, **TIMED)
    project.write("data/1.json", [{"at": 400 * DAY}, {"at": 500 * DAY}])
    project.write("data/2.json", [{"at": 600 * DAY}])
    project.run()
    project.write("data/2.json", [{"at": 700 * DAY}])
    summary = project.run()
    assert f"replaced segment t_{400 * DAY}_{500 * DAY}_0" in summary
    assert f"added segment t_{700 * DAY}_{700 * DAY}_1" in summary
    assert project.rows("select count(*) from t") == [[4]]
    project.write("data/2.json", [{"at": 5}])
    assert "2.json: column `at` has the time 5" in project.refusal()


@pytest.mark.parametrize(
    ("naming", "name"),
    [
        ({}, "t_2024-02-01_2024-03-05_0"),
        ({"type": "simple", "configs": {"segment.name.postfix": "x"}}, "t_20240201_20240305_x_0"),
        ({"type": "fixed", "configs": {"segment.name": "one"}}, "one"),
        (
            {
                "type": "inputFile",
                "configs": {
                    "file.path.pattern": ".*/(.+).json",
                    "segment.name.template": "s_@{filePathPattern:\\1}",
                },
            },
            "s_first",
        ),
    ],
)
def test_segment_names(naming, name, project):
    day = {**TIME, "dataType": "STRING", "format": "1:DAYS:SIMPLE_DATE_FORMAT:yyyyMMdd"}
    project.configure({"at": day}, **TIMED)
    project.job(segmentNameGeneratorSpec=naming)
    text = (project.folder / "job.yml").read_text()
    project.write("job.yml", text.replace("\\", "\\\\").replace("@", "\\$"))
    project.write("data/first.json", [{"at": "20240305"}, {"at": "20240201"}])
    assert f"added segment {name}\n" in project.run()


def test_a_consistent_refresh_removes_the_other_segments(project):
    batch = {"segmentIngestionType": "REFRESH", "consistentDataPush": True}
    project.configure({"n": "INT"}, ingestion={"batchIngestionConfig": batch})
    project.write("data/1.json", [{"n": 1}])
    second = project.write("data/2.json", [{"n": 2}])
    project.run()
    second.unlink()
    assert "removed segment t_1" in project.run()
    assert project.rows() == [[1]]


def test_files_that_would_overwrite_each_other_are_refused(project, monkeypatch):
    monkeypatch.setattr("levada.engines.duckdb.json_fields.SMALL_INPUT", 0)
    project.configure({"n": "INT"})
    project.write("data/a/1.json", [{"n": 1}])
    project.write("data/b[1]/1.json", [{"n": 2}])
    assert "would both be segment t_0" in project.refusal()
    assert not (project.folder / "warehouse/t").exists()
    project.job(segmentNameGeneratorSpec={"configs": {"use.global.directory.sequence.id": True}})
    project.run()
    project.run()
    assert project.rows("select n from t order by n") == [[1], [2]]


@pytest.mark.parametrize("text", ["n;s\n1;a\n", "Report\nn,s\n1,a\n", "N,S\n1,a\n"])
def test_a_csv_with_none_of_the_columns_is_refused(text, project):
    project.configure({"n": "INT", "s": "STRING"})
    project.job("csv")
    project.write("data/1.csv", "n\n1\n")
    project.write("data/2.csv", text)
    assert "2.csv has none of the table's columns" in project.refusal()


def test_of_two_jobs_at_once_on_one_segment_the_later_fails(project):
    project.configure({"n": "INT"})
    project.write("data/1.json", [{"n": 1}])
    project.run()
    with Run(Settings(map={"/data": "data"}), io.BytesIO()) as slow:
        compile_flow("job.yml", slow)
        slow._advance()
        slow._prepare()
        project.run()
        with pytest.raises(Exception, match="another program changed table t"):
            slow.finish()
    assert project.rows() == [[1]]


def test_patterns_see_the_path_in_the_spec_and_templates_are_filled(project):
    project.configure({"n": "INT"})
    for number, name in enumerate(("x/a.json", "x/b.txt", "x/old.json", "y/a.json")):
        project.write(f"data/{name}", [{"n": number}])
    project.job(
        includeFileNamePattern="glob:/data/${part}/*.{json,txt}",
        excludeFileNamePattern="regex:.*old.*",
    )
    assert "job.yml:6:" in project.refusal()
    assert "matches the job's patterns" in project.refusal("-p", "part=z")
    project.run("-p", "part=x")
    assert project.rows() == [[0], [1]]


def test_a_schema_update_gives_old_rows_the_default(project):
    project.configure({"n": "INT"})
    project.write("data/1.json", [{"n": 1}])
    project.run()
    project.configure(
        {"n": "INT", "s": {"dataType": "STRING", "defaultNullValue": "-"}, "xs": "INT[]"}
    )
    assert levada("pinot-admin", "AddSchema", "-schemaFile", "schema.json", "-exec").status == 0
    assert levada("query", "from t", "--format", "csv").lines[1] == "1,-,[-2147483648]"
    project.configure({"n": "INT", "s": "STRING", "xs": "INT[]", "b": "BOOLEAN"})
    assert "replaced segment t_0" in project.run()
    assert project.rows("select n, b from t") == [[1, False]]
    project.configure({"n": "LONG"})
    assert "cannot change `n` from dimension INT to dimension LONG" in project.refusal()


@pytest.mark.parametrize("native", [False, True])
@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('{"s": "x"}', "1.json:3: column `n`: plus failed: cannot convert the STRING"),
        ('{"n": [1, 2]}', "1.json:3: column `n`: cannot read a single value from [1,2]"),
        ('{"s": ', "1.json:3: this record is not JSON"),
        ('{"s": NaN}', "1.json:3: NaN is not JSON"),
        ("null", "1.json:3: a record must be a JSON object"),
        ('{"s": 3,}', "1.json:3: this record is not JSON"),
        ('{"s": 3, "unread": [-inf]}', "1.json:3: this record is not JSON"),
    ],
)
def test_a_bad_record_is_named_or_else_counted(line, words, native, project, monkeypatch):
    if native:
        monkeypatch.setattr("levada.engines.duckdb.json_fields.SMALL_INPUT", 0)
    project.configure({"n": "INT"}, {"n": "s + 1"})
    project.write("data/1.json", f'{{"s": 1}}\n\n{line}\n{{"s": 2}}\n')
    assert words in project.refusal()
    assert not (project.folder / "warehouse/t").exists()
    project.configure({"n": "INT"}, {"n": "s + 1"}, ingestion={"continueOnError": True})
    assert "; 1 value " in project.run()
    assert project.rows("select n from t where n > 0") == [[2], [3]]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"transforms": {"a": "b", "b": "a"}}, "transforms form a cycle"),
        ({"transforms": {"a": "upper(a)"}}, "reads `a` itself"),
        (
            {"transforms": {"c": "a"}},
            "table.json:11:19: error[config]: the schema `t` has no column `c`",
        ),
        ({"transforms": {"a": "upper(b, )"}}, "table.json:12:36: error[syntax]: unexpected `)`"),
        ({"transforms": {"a": "b = 'x'"}}, "write strcmp(a, b) = 0"),
        ({"tableType": "REALTIME"}, "reads no streams"),
        ({"tenants": None}, "`tenants` is missing"),
        ({"tableIndexConfig": {"sortedColumn": ["c"]}}, "no column `c`"),
        ({"segmentsConfig": {"timeColumnName": "a"}}, "not a date-time field"),
        (
            {"schema": {"metricFieldSpecs": [{"name": "m", "dataType": "STRING"}]}},
            "a metric cannot",
        ),
        (
            {"schema": {"metricFieldSpecs": [{"name": "m", "dataType": "int"}]}},
            "did you mean `INT`",
        ),
    ],
)
def test_what_pinot_would_reject(settings, words, project):
    project.configure({"a": "STRING", "b": "STRING"}, **settings)
    project.write("data/1.json", [{"b": "x"}])
    assert words in project.refusal()


@pytest.mark.parametrize(
    ("format", "options", "content"),
    [
        ("json", None, '\ufeff[\n{"n": 1,\n "s": "a|b"}, {"n": 2}]'),
        ("json", None, gzip.compress(b'{"n": 1, "s": "a|b"}{"n": 2}')),
        ("csv", None, 'n , s\r\n1, "a|b" \r\n\r\n2\r\n'),
        ("csv", {"delimiter": "|", "header": "n|s", "escapeCharacter": "!"}, "1|a!|b\n2|"),
        ("csv", {"commentMarker": "#", "nullStringValue": "-"}, '#"\ns,n,x\na|b,1,"\n""\n"\n-,2\n'),
    ],
)
def test_text_formats(format, options, content, project):
    project.configure({"n": "INT", "s": "STRING"})
    project.job(format, options)
    project.write("data/1", content)
    project.run()
    assert project.rows() == [[1, "a|b"], [2, "null"]]


def test_csv_options_count_only_with_a_config_class(project):
    project.configure({"n": "INT"})
    project.job(recordReaderSpec={"dataFormat": "csv", "configs": {"delimiter": "|"}})
    project.write("data/1.csv", 'n,s\n1,a|b\n"2,c\n')
    assert "1.csv:3: a quote is never closed" in project.refusal()


def test_avro(project):
    types = {
        "at": {"type": "long", "logicalType": "timestamp-millis"},
        "f": ["null", "float"],
        "m": {"type": "map", "values": "boolean"},
        "n": "long",
    }
    schema = {
        "type": "record",
        "name": "r",
        "fields": [{"name": k, "type": v} for k, v in types.items()],
    }
    fastavro.writer(
        file := io.BytesIO(), schema, [{"at": 1500, "f": 0.1, "m": {"k": True}, "n": 7}]
    )
    project.configure({"at": "STRING", "f": "STRING", "m": "JSON", "n": "TIMESTAMP"})
    project.job("avro")
    project.write("data/1.avro", file.getvalue())
    project.run()
    assert project.rows() == [
        ["1970-01-01 00:00:01.5", "0.1", '{"k":"true"}', "1970-01-01 00:00:00.007"]
    ]
    project.write("data/1.avro", file.getvalue()[:-20])
    assert "as Avro" in project.refusal()


@pytest.mark.parametrize("nested", [False, True])
def test_parquet(nested, project):
    columns = {"b": [True, None], "f": pa.array([0.1, 2], pa.float32()), "n": ["1", " 2"]}
    more = {
        "day": [dt.date(1970, 1, 3), None],
        "m": pa.array([[("k", Decimal("1.50"))], None], pa.map_(pa.string(), pa.decimal128(3, 2))),
        "xs": [[{"k": 1}, {"k": 2}], None],
    }
    project.configure(
        {"b": "STRING", "day": "INT", "f": "FLOAT", "m": "JSON", "n": "INT", "xs": "INT[]"}
    )
    project.job("parquet")
    pq.write_table(pa.table(columns | (more if nested else {})), project.write("data/1", b""))
    project.run()
    assert project.rows("select b, f, n from t") == [["true", 0.1, 1], ["null", 2, 2]]
    if nested:
        assert project.rows("select day, m, xs from t limit 1") == [[2, '{"k":1.50}', [1, 2]]]


def test_an_enricher_can_make_the_array_to_unnest(project):
    enricher = {
        "enricherType": "generateColumn",
        "properties": {"fieldToFunctionMap": {"xs": "jsonStringToArray(text)"}},
        "preComplexTypeTransform": True,
    }
    settings = {"enrichmentConfigs": [enricher], "complexTypeConfig": {"fieldsToUnnest": ["xs"]}}
    project.configure({"xs.k": "INT"}, ingestion=settings)
    project.write("data/1.json", [{"text": '[{"k": 1}, {"k": 2}]'}])
    project.run()
    assert project.rows() == [[1], [2]]


def test_sibling_arrays_multiply_and_prefixes_are_renamed(project):
    settings = {"fieldsToUnnest": ["a", "a.ys", "b"], "prefixesToRename": {"a.": ""}}
    project.configure(
        {"b": "INT", "x": "INT", "ys.y": "INT"}, ingestion={"complexTypeConfig": settings}
    )
    project.write(
        "data/1.json", json.dumps({"a": [{"x": 1, "ys": [{"y": 2}, {"y": 3}]}], "b": [4, 5]})
    )
    project.run()
    assert project.rows() == [[4, 1, 2], [5, 1, 2], [4, 1, 3], [5, 1, 3]]


def test_deleting_a_realtime_table_spares_the_offline_one(project):
    project.configure({"n": "INT"})
    project.write("data/1.json", [{"n": 1}])
    project.run()
    outcome = levada("pinot-admin", "DeleteTable", "-tableName", "t_REALTIME", "-exec")
    assert "there is no table `t_REALTIME`" in outcome.stderr
    assert project.rows() == [[1]]


def test_a_property_file_is_read_as_java_reads_it(project, monkeypatch):
    project.configure({"n": "INT"})
    project.job(inputDirURI="/data/${a}/${b}/${c}")
    project.write("data/caf\u00e9:x/long/ours/1.json", [{"n": 1}])
    project.write("job.properties", "# a=no\\\r\na caf\\u00e9\\:x\r\nb = lo\\\r\n   ng\r\nc: no")
    monkeypatch.setenv("c", "ours")
    levada("pinot-admin", "AddTable", "-tableConf", "table.json", "-schema", "schema.json", "-exec")
    job = ("-jobSpecFile", "job.yml", "-propertyFile", "job.properties", "--map", "/data=./data")
    assert levada("pinot-admin", "LaunchDataIngestionJob", *job).status == 0
    assert project.rows() == [[1]]
