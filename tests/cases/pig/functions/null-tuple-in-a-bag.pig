-- TOBAG makes a null tuple a tuple of one null.
n = LOAD 'data/nested.txt' AS (id:chararray, t:(n:int, s:chararray), b:{(k:int, v:chararray)}, m:[]);
made = FOREACH n GENERATE id, TOBAG(t), {t, (0, id)}, SIZE(TOBAG(t)), COUNT_STAR(TOBAG(t, t)),
    COUNT(TOBAG(t)), IsEmpty(TOBAG(t)), BagToString(TOBAG(t, t)), BagToTuple(TOBAG(t, t));
STORE made INTO '$OUT/made';
flat = FOREACH n GENERATE id, FLATTEN(TOBAG(t)), 9;
STORE flat INTO '$OUT/flat';
pairs = FOREACH n GENERATE t, t AS again;
starred = FOREACH pairs GENERATE TOBAG(*);
STORE starred INTO '$OUT/starred';
