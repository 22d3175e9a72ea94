-- The file that the target `pages` damages. Its table has three levels, every serial type, records that
-- overflow, and records that end before an added column.
PRAGMA damaged.page_size = 512;
PRAGMA damaged.synchronous = OFF;
CREATE TABLE damaged.paged(id INTEGER PRIMARY KEY, n, x REAL, word TEXT);
WITH RECURSIVE c(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM c WHERE i < 129)
INSERT INTO paged SELECT iif(i < 30, i, i << 55), (1 << i % 63) - i % 3, nullif(i / 2.0, 5),
  printf('%0*d', CASE WHEN i % 50 = 7 THEN 1100 WHEN i < 30 THEN i ELSE 130 END, i % 9) FROM c;
ALTER TABLE paged ADD added DEFAULT x'00';
INSERT INTO paged VALUES (-1, x'ff', 0.5, '', 1);
CREATE VIRTUAL TABLE temp.firsts USING tdedup(paged);
SELECT must(tensor_source_plan('paged') = 'pages');
