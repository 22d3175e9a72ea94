-- Enough rows that tpredict quantizes the trees.
CREATE TABLE eighths AS
WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 299)
SELECT i % 7 / 8.0 AS x, 'red' AS word, '[' || (i % 7 / 8.0) || ',' || (i % 7) || ']' AS vector FROM n;
