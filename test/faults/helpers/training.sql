-- A tree on enough rows for helpers to find slopes, fill histograms, part rows and settle leaves.
SELECT * FROM ttrain('WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 16400) SELECT i % 5 + i % 3 AS y, i % 5 AS a, ''w'' || (i % 3) || '' x'' || (i % 2) AS b FROM n', 'y label, a number, b tfidf', 'rounds=1, leaves=3, quantile=0.5')
