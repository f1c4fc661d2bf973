-- A null in a tuple stops a match only if that tuple is the whole key.
n = LOAD 'data/nested.txt' AS (id:chararray, t:(n:int, s:chararray));
a = FOREACH n GENERATE id, (t.n, (id == 'a' ? id : null)) AS pair;
b = FOREACH a GENERATE *;
whole = JOIN a BY pair, b BY pair;
STORE whole INTO '$OUT/whole';
part = JOIN a BY (id, pair), b BY (id, pair);
STORE part INTO '$OUT/part';
groups = COGROUP a BY (id, pair), b BY (id, pair);
STORE groups INTO '$OUT/groups';
-- Tuples of no fixed width.
c = LOAD 'data/nested.txt';
d = LOAD 'data/nested.txt';
wide = JOIN c BY TOTUPLE(*), d BY TOTUPLE(*);
ids = FOREACH wide GENERATE $0;
STORE ids INTO '$OUT/wide';
