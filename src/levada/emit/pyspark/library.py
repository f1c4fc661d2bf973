"""Functions for converted scripts. Each script gets the text of those that it calls.

Nothing imports this module. A function named like one of the plan's has that function's meaning.
"""

import re
from collections.abc import Callable
from functools import reduce
from pathlib import Path

from pyspark.sql import Column, DataFrame, SparkSession, Window
from pyspark.sql import functions as F
from pyspark.sql.functions import col, lit, when


def files_in(*searches: tuple[str, str, str, str, str]) -> list[str]:
    """The files in each folder whose paths are wanted, with `shown` in place of the folder."""

    def under(path: Path, ignored: str) -> list[Path]:
        if not path.is_dir():
            return [path]
        inside = sorted(each for each in path.iterdir() if not re.fullmatch(ignored, each.name))
        return [file for each in inside for file in under(each, ignored)]

    found = {}
    for folder, shown, wanted, unwanted, ignored in searches:
        for path in under(Path(folder), ignored) if Path(folder).is_dir() else ():
            below = f"/{path.relative_to(folder).as_posix()}"
            if re.fullmatch(wanted, shown + below) and not re.fullmatch(unwanted, shown + below):
                if re.search("/[._]", below):
                    raise ValueError(f"{path} has a hidden name, which Spark may skip")
                found[path] = re.sub(r"[*?[\]{}\\]", r"\\\g<0>", str(path))
    if not found:
        raise FileNotFoundError(f"no file in {searches[0][0]} is wanted")
    return list(found.values())


def read_files(spark: SparkSession, paths: list[str], kind: str, schema: str) -> DataFrame:
    """Each `record`, its `file_name`, and a `position` that sorts records as they were read."""
    reader = spark.read.format(kind).schema(schema).option("recursiveFileLookup", True)
    file, block = F.split("_metadata.file_path", "/"), col("_metadata.file_block_start")
    name = F.url_decode(F.replace("_metadata.file_name", lit("+"), lit("%2B")))
    row = F.monotonically_increasing_id().alias("row")
    frames = (
        reader.load(path).select(
            F.struct("*").alias("record"),
            name.alias("file_name"),
            F.struct(lit(number), file.alias("file"), block.alias("block"), row).alias("position"),
        )
        for number, path in enumerate(paths)
    )
    return reduce(DataFrame.union, frames)


def read_lines(spark: SparkSession, paths: list[str], header: bool = False) -> DataFrame:
    """Every `line`, blank ones too. With `header`, all but the first of each file."""
    rows = read_files(spark, paths, "text", "value string")
    if header:
        in_block = Window.partitionBy("position.col1", "position.file", "position.block")
        is_first = col("position.row") == F.min("position.row").over(in_block)
        rows = rows.withColumn("is_header", is_first & (col("position.block") == 0))
        rows = rows.filter(~col("is_header"))
    return rows.select(F.validate_utf8("record.value").alias("line"), "file_name", "position")


def require_header(lines: DataFrame, paths: list[str], header: str) -> DataFrame:
    """Columns are read by their places, so each input must still start with this line."""
    for path in paths:
        first = lines.sparkSession.read.text(path).first()
        if first and first.value != header:
            raise ValueError(f"the header of {path} has changed")
    return lines


def require_columns(rows: DataFrame, paths: list[str], known: list[str]) -> DataFrame:
    """The original would pass on a new column, which this script cannot."""
    reader = rows.sparkSession.read.options(mergeSchema=True, recursiveFileLookup=True)
    if new := sorted(set(reader.parquet(*paths).columns) - set(known)):
        raise ValueError(f"the input has a new column, {new[0]}")
    return rows


def require_one_calendar(rows: DataFrame) -> DataFrame:
    """Hive and early Spark count old days in another calendar, which Spark does not notice."""
    spark, suspects = rows.sparkSession, dict[str, list[str]]()
    java, settings = spark._jvm, spark._jsc.hadoopConfiguration()
    assert java, "a Parquet footer is read in Java, so run this with spark-submit"
    for file in rows.inputFiles():
        path = java.org.apache.hadoop.fs.Path(java.java.net.URI(file))
        read = java.org.apache.parquet.hadoop.ParquetFileReader.readFooter
        footer = read(settings, path).getFileMetaData()
        notes = footer.getKeyValueMetaData()
        is_early = re.match(r"parquet-mr version 1\.(\d|10)\.", footer.getCreatedBy() or "")
        is_sparks = "org.apache.spark.sql.parquet.row.metadata" in notes
        if footer.getSchema().getName() == "hive_schema" or (is_early and is_sparks):
            dates = "CORRECTED" if notes.get("writer.date.proleptic") == "true" else "EXCEPTION"
            pattern = re.sub(r"[*?[\]{}\\]", r"\\\g<0>", path.toString())
            suspects.setdefault(dates, []).append(pattern)
    for dates, files in suspects.items():
        reader = spark.read.options(datetimeRebaseMode=dates, int96RebaseMode="EXCEPTION")
        read = reader.schema(rows.select("record.*").schema).parquet(*files)
        read.write.format("noop").mode("overwrite").save()
    return rows


def split_fields(delimiter: str) -> Column:
    """A line's fields, with no quoting. An empty field is null."""
    return F.transform(F.split("line", re.escape(delimiter)), lambda text: when(text != "", text))


def field(delimiter: str, place: int) -> Column:
    """A line's field, counted from 0, with no quoting. An empty field is null."""
    return F.nullif(F.split_part("line", lit(delimiter), lit(place + 1)), lit(""))


def joined(delimiter: str, *fields: Column) -> Column:
    """A line of fields, with nothing for a null."""
    return F.concat_ws(delimiter, *(F.coalesce(each, lit("")) for each in fields))


def with_header(header: str, lines: DataFrame) -> DataFrame:
    return lines.sparkSession.range(1).select(lit(header)).union(lines).coalesce(1)


def write_file(lines: DataFrame, path: str) -> None:
    """Spark names its own files, so this one is written by the driver."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        file.writelines(f"{line}\n" for (line,) in lines.toLocalIterator())


def write_beside(folder: str, name: str, text: str) -> None:
    Path(folder, name).write_text(text, encoding="utf-8")


def dump(lines: DataFrame) -> None:
    for (line,) in lines.toLocalIterator():
        print(line)


def fail_if(rows: DataFrame, condition: Column, message: Column) -> None:
    if bad := rows.filter(condition).select(message).first():
        raise ValueError(bad[0])


def collect(value: Column, where: Column | None = None) -> Column:
    """A group's values as a list. Spark's own drops nulls."""
    boxed = F.struct(value.alias("value"))
    return F.collect_list(boxed if where is None else when(where, boxed))["value"]


def java_number(text: Column, type: str) -> Column:
    """Text as Java reads it, or null. Spark's cast also takes `inf` and `nan` in any case."""
    is_java = ~text.rlike("[nN]") | text.rlike(r"^[\x00- ]*[+-]?(NaN|Infinity)[\x00- ]*\z")
    return when(is_java, text.cast(type))


def divide_whole(dividend: Column, divisor: Column) -> Column:
    """Cut toward zero; null if the divisor is zero."""
    return F.call_function("div", dividend.cast("bigint"), divisor)


def truncate(value: Column, bits: int) -> Column:
    """Cut toward zero; null if that does not fit."""
    limit = 2.0 ** (bits - 1)
    return when(((value > -limit - 1) | (value == -limit)) & (value < limit), value)


def is_negative_zero(value: Column) -> Column:
    return (value == 0) & (value.cast("string") == "-0.0")


def is_power_of_two(value: Column) -> Column:
    return value == F.pow(lit(2), F.rint(F.log2(value)))


def logarithm(function: Callable[[Column], Column], value: Column) -> Column:
    """Spark's own is null where Java's is not a finite number."""
    outside = when(value == 0, float("-inf")).when(value < 0, float("nan"))
    return when(value > 0, function(value)).otherwise(outside)


def whole(function: Callable[[Column], Column], value: Column) -> Column:
    """Spark's own gives a long, which has no infinity and no negative zero."""
    return when(F.abs(value) < 4.6e15, F.abs(function(value)) * F.signum(value)).otherwise(value)


def math_atan2(y: Column, x: Column) -> Column:
    """Spark's own takes a negative zero for a positive one."""
    angle = when(x.cast("string").startswith("-"), F.pi()).otherwise(0.0)
    sign = when(y.cast("string").startswith("-"), -1.0).otherwise(1.0)
    return when((y == 0) & (x <= float("inf")), angle * sign).otherwise(F.atan2(y, x))


def moment(millis: Column) -> Column:
    """Null outside the years 1600 to 9999."""
    return when(millis.between(-11676096000000, 253402300799999), F.timestamp_millis(millis))


def from_millis(millis: Column) -> Column:
    """Null outside the years 1 to 9999."""
    return when(millis.between(-62135596800000, 253402300799999), F.timestamp_millis(millis))


def add_months(millis: Column, months: Column) -> Column:
    """Null far outside the years 1 to 9999."""
    moved = F.timestamp_add("MONTH", months, F.timestamp_millis(millis))
    is_near = millis.between(-62135596800000, 253433923199999) & months.between(-120000, 120000)
    return when(is_near, F.unix_millis(moved))


def month_millis(month: Column) -> Column:
    """The start of the month that is `12 * year + month - 1`."""
    day = F.make_date((month / 12).cast("int"), month % 12 + 1, lit(1))
    return when(month.between(12, 119999), F.unix_date(day).cast("bigint") * 86400000)


def parse_plain_millis(text: Column) -> Column:
    """Null unless it is `2020-01-31`, and then maybe ` 12:00:00.123Z`."""
    day, time = r"[1-9]\d{3}-\d\d-\d\d", r"[ T][0-2]\d:[0-5]\d:[0-5]\d([.]\d{1,9})?Z?"
    return when(text.rlike(rf"^{day}({time})?\z"), F.unix_millis(text.cast("timestamp")))


def zone_offset(millis: Column, zone: Column) -> Column:
    """Null outside the years 1972 to 2099."""
    local = F.unix_millis(F.from_utc_timestamp(F.timestamp_millis(millis), zone))
    return when(millis.between(63072000000, 4102444799999), local - millis)


def json_string(json: Column) -> Column:
    return when(json.startswith('"'), F.get_json_object(json, "$"))


def json_integer(json: Column) -> Column:
    return when(~json.contains("."), json.try_cast("bigint"))


def json_member(json: Column, path: Column) -> Column:
    """As JSON. Only under a wildcard does Spark leave a string its quotes."""
    arguments = F.concat(lit("["), json, lit("]")), F.concat(lit("$[*]"), path)
    found = F.nullif(F.call_function("get_json_object", *arguments), lit("null"))
    # Spark would take the first of repeated keys, not the last. Its variants refuse them.
    stop = F.raise_error(F.concat(lit("a key is repeated in "), json))
    return when(found.isNotNull() & F.try_parse_json(json).isNull(), stop).otherwise(found)


def json_items(json: Column) -> Column:
    def item(_: Column, place: Column) -> Column:
        path = F.concat(lit("$[*]["), place.cast("string"), lit("]"))
        return F.call_function("get_json_object", F.concat(lit("["), json, lit("]")), path)

    return F.transform(F.array_repeat(lit(0), F.json_array_length(json)), item)


def regexp_groups(text: Column, pattern: str, *names: str) -> Column:
    groups = (F.regexp_extract(text, pattern, n).alias(name) for n, name in enumerate(names, 1))
    return when(text.isNotNull(), F.struct(*groups))


def parse_int64(text: Column) -> Column:
    """Spark also takes `1.5` and ` 1 ` for integers."""
    return when(text.rlike(r"^[+-]?[0-9]+\z"), text.cast("bigint"))


def parse_plain_float64(text: Column) -> Column:
    """Spark also takes `inf` and `nan` for doubles."""
    return when(~(text.contains("n") | text.contains("N")), text.cast("double"))


def from_one(place: Column) -> Column:
    """By way of a double, the largest place does not wrap."""
    return (place + 1.0).cast("int")


def list_contains(values: Column, value: Column) -> Column:
    found = F.coalesce(F.array_contains(values, value), lit(False))
    return when(values.isNotNull() & value.isNotNull(), found)


def list_sum(values: Column, type: str) -> Column:
    def add(total: Column, value: Column) -> Column:
        return F.coalesce(total + value, total, value).cast(type)

    return F.aggregate(values, lit(None).cast(type), add)


def sort_list(entries: Column, *directions: str) -> Column:
    """The entries' values, in the order of their keys. Ties keep their order."""

    def compare(one: Column, other: Column) -> Column:
        result = lit(0)
        for place, direction in reversed(list(enumerate(directions))):
            a, b = one[f"key{place}"], other[f"key{place}"]
            less = 1 if direction.startswith("DESC") else -1
            null = -1 if direction.endswith("FIRST") else 1
            nulls = when(a.eqNullSafe(b), result).when(a.isNull(), null).when(b.isNull(), -null)
            result = nulls.when(a < b, less).otherwise(-less)
        return result

    return F.array_sort(entries, compare)["value"]
