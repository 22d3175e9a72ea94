-- Scripts that need a temporary file under a small tensor_memory_limit, one to a line.
SELECT tuniques(name, 5) FROM many
SELECT tdistinct(name) FROM many
SELECT sum(id * count), max(value) FROM tvocab('SELECT k FROM many')
SELECT sum(i0 * value) FROM treduce('SELECT k, 0, i FROM many', 1)
SELECT sum(rowid), max(value) FROM tdedup('SELECT name FROM many')
SELECT sum(rowid * k) FROM many_latest
SELECT sum(rowid * k) FROM many_recent
SELECT t.i, v.value FROM t LEFT JOIN tvocab('SELECT name FROM many') AS v ON v.id = t.i
