-- Scripts that read tables and change nothing, one to a line.
SELECT * FROM tensor_each('[1,2]')
SELECT *, i0, reduced_shape FROM treduce('SELECT i, j, x FROM t', 'j', 1, 'mean', '[3,3]')
SELECT * FROM treduce('SELECT word, i, x FROM t', '[1]', 0, 'max')
SELECT sum(value) FROM treduce('WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 1300) SELECT iif(i = 1290, ''stray'', i / 16), i FROM n', '[]')
SELECT * FROM tvocab('SELECT word, x FROM t', 2, 0)
SELECT rowid, * FROM tdedup('SELECT word FROM t')
SELECT value FROM tdedup('WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i / 2 FROM n') LIMIT 3
SELECT t.i, v.id FROM t LEFT JOIN tvocab('SELECT word FROM t') AS v ON v.value = t.word
SELECT t.i, sums.x FROM t CROSS JOIN sums ON sums.word = t.word
SELECT t.i, id FROM t CROSS JOIN vocabulary ON id = CAST(t.i AS TEXT) OR id = t.x
SELECT t.j, once.* FROM t LEFT JOIN once USING (word)
SELECT t.j, once.i FROM t CROSS JOIN once
SELECT * FROM counts
SELECT * FROM recent
SELECT * FROM latest
SELECT * FROM batches
