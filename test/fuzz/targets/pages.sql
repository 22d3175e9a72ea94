-- Pairs of statements that give the same rows: one that reads pages, and plain SQL. See damage.c.
SELECT * FROM firsts
SELECT DISTINCT +id, +n, +x, +word, +added FROM paged NOT INDEXED
SELECT count, CAST(value AS REAL) FROM tvocab('SELECT n FROM paged')
SELECT count(*), CAST(n AS REAL) FROM paged GROUP BY n HAVING n NOT NULL ORDER BY 1 DESC, n DESC
