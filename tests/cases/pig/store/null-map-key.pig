n = LOAD 'data/nested.txt' AS (id:chararray, t:(n:int, s:chararray));
maps = FOREACH n GENERATE id, TOMAP(t.s, t.n) AS m;
shown = FOREACH maps GENERATE id, m, TOMAP('in', m), (m, 1), BagToString(TOBAG(m));
DUMP shown;
STORE shown INTO '$OUT/shown';
mixed = FOREACH maps GENERATE id, TOMAP('m', m, 'id', id)#'m';
DUMP mixed;
STORE mixed INTO '$OUT/mixed';
