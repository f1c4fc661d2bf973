-- A field whose type differs by row goes into TOBAG by the rule for what it holds.
n = LOAD 'data/nested.txt' AS (id:chararray, t:(n:int, s:chararray));
maps = FOREACH n GENERATE id, TOMAP('t', t, 'id', id) AS m;
bags = FOREACH maps GENERATE id, TOBAG(m#'t'), TOBAG(m#'id', m#'t');
STORE bags INTO '$OUT/bags';
ids = FOREACH n GENERATE id;
rows = UNION n, ids;
starred = FOREACH rows GENERATE TOBAG(*);
STORE starred INTO '$OUT/starred';
