-- Scripts with enough rows and memory for helpers to count and sort, one to a line.
SELECT *, snapshot FROM tprofile('WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 5000) SELECT i, i % 999 / 8.0 AS x, i % 7 AS few, printf(''%0*d'', i % 30, i % 50) AS word, iif(i % 2, i, ''odd'') AS mixed FROM n')
