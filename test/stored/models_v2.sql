-- What made models_v2.db:  ./dev shell test/stored/models_v2.db <test/stored/models_v2.sql
-- Never make that file again: it stands for data that users hold. A new format gets a new file.
PRAGMA page_size = 512;

CREATE TABLE t(x, word, y, kind);
WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n LIMIT 60)
INSERT INTO t
SELECT nullif(i % 10, 9), iif(i % 3, 'red', 'blue'), 2 * (i % 10) + 5 * (i % 10 = 4) + i * i % 7,
       CASE WHEN i % 10 < 4 THEN 'low' WHEN i % 3 THEN 'mid' ELSE 'top' END
FROM n;

CREATE TABLE models(name TEXT PRIMARY KEY, model BLOB);
INSERT INTO models SELECT column1, model FROM (VALUES
  ('linear', 'y label, x number(fill=9), word onehot', 'model=linear'),
  ('blend', 'y label, x number, word onehot', 'model=auto'),
  ('classes', 'kind label, x number, word onehot', 'rounds=2, rate=0.5, leaves=3, column_share=1'),
  ('quantile', 'y label, x number, word onehot', 'quantile=0.9, rounds=1, rate=1, leaves=2')),
  ttrain('t', column2, column3);

CREATE VIEW current AS SELECT model FROM models WHERE name = 'blend';
CREATE VIRTUAL TABLE scored USING tpredict(t, model=current);
