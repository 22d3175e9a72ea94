CREATE TEMP TABLE sketch_kinds AS VALUES ('moments'), ('distinct(error=0.5)'), ('quantiles'), (' TOP ( size = "2" )');
INSERT INTO corpus SELECT 'sketch_kind', column1 FROM sketch_kinds;
CREATE TEMP TABLE sketched AS
WITH RECURSIVE n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n LIMIT 1100)
SELECT tsketch('distinct(error=0.5)', i) AS s FROM n
UNION ALL SELECT tensor_sketch(kinds.column1, vectors.column1) FROM sketch_kinds AS kinds,
  (VALUES (tensor('[-300,0,1,1,2,9000000000]')), (tensor('[-1e300,0,1.5,1.5,5e-324,9e999]'))) AS vectors
UNION ALL SELECT tsketch('top(size=2)', column1, 0.5) FROM (VALUES ('é'), (1), ('a'), ('a'))
UNION ALL SELECT tsketch('top', column1) FROM (VALUES ('é'), (-1), (''), (0.5));
INSERT INTO corpus SELECT 'sketch', substr(s, 1, length(s) - 8) FROM sketched;
