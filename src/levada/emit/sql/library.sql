-- The files at any depth below a path, and the links to folders, which DuckDB does not enter.
CREATE OR REPLACE TEMP MACRO below(path) AS TABLE
SELECT file, false AS is_link FROM glob(path || '/**/*')
UNION ALL
SELECT file, true FROM (FROM glob(path || '/**/*/') EXCEPT FROM glob(path || '/**/'));

-- One of those as a glob, which is what DuckDB's readers take.
CREATE OR REPLACE TEMP MACRO as_glob(file, is_link) AS if(
  is_link, error(file || ' is a link to a folder, which DuckDB would skip'),
  regexp_replace(file, '[*?[]', '[\0]', 'g')
);

-- The files that a path names, in order. Hadoop hides those that start with `_` or `.`.
CREATE OR REPLACE TEMP MACRO files_at(path) AS (
  SELECT list(as_glob(file, is_link) ORDER BY string_split(file, '/'))
  FROM (SELECT file, false AS is_link FROM glob(path) UNION ALL FROM below(path))
    CROSS JOIN (SELECT len(string_split(path, '/')) - (path ~ '.*[*?[][^/]*')::INTEGER AS named)
  WHERE file = path
    OR NOT regexp_matches(array_to_string(string_split(file, '/')[named + 1:], '/'), '(^|/)[._]')
);

-- Those at any depth of a folder whose paths are wanted, with `shown` in place of the folder.
CREATE OR REPLACE TEMP MACRO files_in(folder, shown, wanted, unwanted, ignored) AS (
  SELECT list(as_glob(file, is_link) ORDER BY string_split(file, '/'))
  FROM (
    SELECT file, is_link, '/' || array_to_string(string_split(file, '/')[depth + 1:], '/') AS rest
    FROM below(folder), (SELECT if(folder = '.', 0, len(string_split(folder, '/'))) AS depth)
  )
  WHERE NOT regexp_matches(rest, '/(' || ignored || ')(/|$)') AND (
    is_link OR regexp_full_match(shown || rest, wanted) AND NOT regexp_full_match(shown || rest, unwanted)
  )
);

-- Every line, blank ones too, whether it ends with LF, CR or CRLF. Each file is read whole.
CREATE OR REPLACE TEMP MACRO read_lines(files, has_header := false) AS TABLE
SELECT unnest(string_split(text, e'\n')[1 + has_header::INTEGER:]) AS line, filename
FROM (
  SELECT filename, regexp_replace(
    replace(replace(content, e'\r\n', e'\n'), e'\r', e'\n'), '^\x{FEFF}|\n\z', '', 'g'
  ) AS text
  FROM read_text(files)
  WHERE content NOT IN ('', chr(65279))
);

-- Every line of large or compressed files. All lines of a file must end in the same way.
CREATE OR REPLACE TEMP MACRO stream_lines(files, has_header := false) AS TABLE
SELECT coalesce(line, '') AS line, filename
FROM read_csv(
  files, columns = {'line': 'VARCHAR'}, delim = chr(65535), quote = '', escape = '',
  header = has_header, auto_detect = false, hive_partitioning = false, filename = true
);

-- The same with a stated line end, for the check below. Threads would lose their place.
CREATE OR REPLACE TEMP MACRO lines_ending(files, has_header, ending) AS TABLE
FROM read_csv(
  files, columns = {'line': 'VARCHAR'}, delim = chr(65535), quote = '', escape = '',
  header = has_header, auto_detect = false, hive_partitioning = false,
  new_line = ending, strict_mode = false, parallel = false
);

-- No line was gained or cut if none is blank, and each file's size leaves one byte for each end.
CREATE OR REPLACE TEMP MACRO adds_up(files) AS (
  SELECT bool_and(coalesce(shortest > 0 AND bytes - size IN (0, 1) AND filename NOT LIKE '%.gz', size = 0))
  FROM (SELECT filename, size FROM read_blob(files)) LEFT JOIN (
    SELECT filename, sum(strlen(line) + 1) AS bytes, min(strlen(line)) AS shortest
    FROM stream_lines(list_distinct(files)) GROUP BY filename
  ) USING (filename)
);

-- DuckDB stops at most files that mix line ends. In the rest it gains a line or loses a space.
CREATE OR REPLACE TEMP MACRO require_even_ends(is_proved, files, has_header := false) AS TABLE
SELECT error('an input has a lone CR, or mixes its line ends: make them all LF')
FROM (SELECT count(*) AS lines, sum(strlen(line)) AS bytes FROM stream_lines(files, has_header))
WHERE NOT is_proved AND (
  lines <> (SELECT count(*) FROM lines_ending(files, has_header, '\r\n'))
  OR bytes <> (SELECT coalesce(sum(strlen(line)), 0) FROM lines_ending(files, has_header, '\n'))
);

-- Hive and Spark 2 have another calendar before some day and time, and DuckDB would misread those.
CREATE OR REPLACE TEMP MACRO old_calendars(files) AS TABLE
WITH notes AS (
  SELECT file_name, replace(key::VARCHAR, 'org.apache.spark.', '') AS key, value::VARCHAR AS value
  FROM parquet_kv_metadata(files)
), schemas AS (
  SELECT file_name, bool_or(name = 'hive_schema') AS is_hive, bool_or(type = 'INT96') AS has_int96
  FROM parquet_schema(files) GROUP BY ALL
), writers AS (
  SELECT file_name, is_hive, has_int96, list(key) AS keys, coalesce(
    max(value) FILTER (key = 'version'),
    max('2') FILTER (key = 'sql.parquet.row.metadata' AND created_by ~ 'parquet-mr version 1\.(\d|10)\..*')
  ) AS spark, bool_or(key = 'timeZone' AND value <> 'UTC') AS has_zone,
    count() FILTER (key = 'writer.date.proleptic' AND value = 'true') = 0 AS is_julian
  FROM parquet_file_metadata(files) JOIN schemas USING (file_name) LEFT JOIN notes USING (file_name)
  GROUP BY ALL
)
SELECT file_name AS _path, spark < '3.0' OR 'legacyDateTime' IN keys AS _is_old,
  if(_is_old OR is_hive AND is_julian, DATE '1582-10-15', NULL) AS _day,
  CASE WHEN _is_old OR has_int96 AND (is_hive OR spark < '3.1' OR 'legacyINT96' IN keys)
    THEN if(has_zone, TIMESTAMPTZ '1900-01-02 00:00:00Z', TIMESTAMPTZ '1582-10-15 00:00:00Z')
  END AS _time
FROM writers WHERE _day IS NOT NULL OR _time IS NOT NULL;

-- A line's fields, with no quoting. An empty field is null.
CREATE OR REPLACE TEMP MACRO split_fields(line, delimiter) AS
  list_transform(string_split(line, delimiter), lambda _field: nullif(_field, ''));

-- One of them, counted from 0.
CREATE OR REPLACE TEMP MACRO field(line, delimiter, place) AS
  nullif(string_split(line, delimiter)[place + 1], '');

-- DuckDB has no mkdir, but writing these rows by partition makes a folder and no file.
CREATE OR REPLACE TEMP VIEW empty_folder AS SELECT 0 AS part, 0 AS other LIMIT 0;
