-- What made fit_v3.db:  ./dev shell test/stored/fit_v3.db <test/stored/fit_v3.sql
-- Never make that file again: it stands for data that users hold. A new format gets a new file.
PRAGMA page_size = 512;

CREATE TABLE training(y, price, day, town, zip, v);
INSERT INTO training VALUES
  ('$1,000', '1.250,5 €', '7/5/51', 'Zürich', '02134', tensor_label('[1,20]', '[{"f":["a","b"]}]')),
  ('$2', '3 €', '7/5/29', 'ZÜRICH', '9.0', tensor_label('[40,3]', '[{"f":["b","a"]}]')),
  ('$4', 'lots', NULL, 'Zu' || char(776) || 'rich', 9, NULL), ('$8', '#N/A', 'soon', 'Bern', 'true', NULL);

CREATE TABLE fits(name TEXT PRIMARY KEY, fit BLOB) WITHOUT ROWID;
INSERT INTO fits SELECT column1, fit FROM (VALUES
  ('written', 'price number(decimal=comma, unit=€, invalid=missing, log=both)'),
  ('date', 'day date(parts=year, format=%m/%d/%y, pivot=1930, invalid=missing)'),
  ('nocase', 'town onehot(nocase=1)'), ('hash', 'town hash(n=1000, nocase=1)'), ('numbers', 'zip vocab'),
  ('labels', 'v zscore'), ('target', 'y label(unit=$), town target(nocase=1, smooth=0, folds=2)')),
  tfit('training', column2);
INSERT INTO fits SELECT 'reordered', fit FROM tfit('SELECT 1 AS a, 2 AS b UNION SELECT 3, 4', 'b number, *');

CREATE TABLE parts AS
SELECT tfit_part('price zscore(decimal=comma, unit=€, invalid=missing), town vocab(nocase=1), v zscore',
                 price, town, tensor_take(v, 'f', '["a","b"]')) AS part
FROM training GROUP BY rowid % 2;

CREATE VIEW by_town AS SELECT fit FROM fits WHERE name = 'target';
CREATE VIRTUAL TABLE encoded USING tapply(training, fit=by_town, training=1);

CREATE VIEW numbered AS WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n LIMIT 20200) SELECT i FROM n;
CREATE VIEW june AS
SELECT iif(i % 4, '0,0 €', i || ',5 €') AS price, iif(i % 10, 'c' || (i % 7), 'rare' || (i % 2000)) AS word,
       'user' || (i / 2) AS user, 'this is the review of order ' || i AS note FROM numbered;
CREATE TABLE snapshots AS SELECT snapshot FROM tprofile('june') LIMIT 1;
