-- The database of the scripts in pages/. Its table has three levels, enough leaves for helper threads,
-- records that overflow, and records that end before an added column.
PRAGMA page_size = 512;
CREATE TEMP TABLE operand(name, value);
CREATE TABLE t(id INTEGER PRIMARY KEY, k INTEGER, x REAL, word TEXT);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2500)
INSERT INTO t SELECT i << 40, i * i % 61, i / 4.0, printf('%0*d', iif(i % 700, 3, 1200), i % 50) FROM n;
ALTER TABLE t ADD added DEFAULT 'a default';
INSERT INTO t(k, x, word, added) VALUES (1, 2.5, 'last', 7);
CREATE VIRTUAL TABLE firsts USING tdedup(t, key=word);
