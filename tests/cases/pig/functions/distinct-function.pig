n = LOAD 'data/nested.txt' AS (id:chararray, t:(n:int, s:chararray), b:{(k:int, v:chararray)}, m:[]);
sets = FOREACH n GENERATE id, Distinct(b), SIZE(Distinct(TOBAG(id, 'a', 'a')));
STORE sets INTO '$OUT/sets';
