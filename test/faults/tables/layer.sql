-- Queries with parameters, and joins on keys that need converting or folding.
SELECT * FROM tvocab(tensor_query('SELECT word FROM t WHERE i < ? AND x > ? AND word <> ? AND ? IS NOT ?', 2, 0.5, 'b', x'00', NULL))
SELECT * FROM tdedup(tensor_query('SELECT t.word AS "a.b" FROM t UNION SELECT ?', 'z'))
SELECT t.i, once.i FROM t CROSS JOIN once ON once.word = upper(t.word) COLLATE NOCASE
SELECT (SELECT id FROM vocabulary WHERE value = t.word) FROM t
SELECT id FROM t CROSS JOIN tvocab('SELECT ''0.1234567890123456789''') ON value = t.x
-- A filter that reaches the source, and a row-value IN.
SELECT value FROM treduce('SELECT i, x FROM t', '[]') WHERE i0 > 0
SELECT value FROM treduce('SELECT rowid, x FROM t', '[]', 0, 'sum', '[99]') WHERE i0 > 1
SELECT value FROM tvocab('SELECT i FROM t') WHERE (value, count) IN (SELECT i, j FROM t)
-- A large argument from a table of one row.
SELECT count(*) FROM long_query CROSS JOIN t LEFT JOIN tdedup(long_query.query)
