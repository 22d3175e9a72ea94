-- Scripts that read the pages of ../pages.sql, one to a line.
SELECT * FROM tvocab('SELECT word FROM t')
SELECT * FROM tvocab('SELECT added, x FROM t')
SELECT * FROM treduce('SELECT k, id, x FROM t', 1)
SELECT rowid, * FROM firsts
SELECT *, iif(rowid = 30, run('PRAGMA user_version = 1'), NULL) FROM firsts
