-- What made old_rules.db, with the release that wrote fits of version 2 and parts and snapshots of
-- version 1. Its rows are those that later rules treat differently. Never make that file again.
PRAGMA page_size = 512;

CREATE TABLE training(y, c, v, t);
INSERT INTO training VALUES
  (1, '9.0', tensor_label('[1,20]', '[{"f":["a","b"]}]'), 1700000001),
  (2, '9.0', NULL, 1700000002), (4, char(4370, 4449), NULL, NULL), (8, '9', NULL, NULL),
  (16, '9.0', NULL, NULL), (32, '007', NULL, NULL), (64, char(4370, 4449), NULL, NULL);

CREATE TABLE fits(name TEXT PRIMARY KEY, fit BLOB) WITHOUT ROWID;
INSERT INTO fits SELECT column1, fit FROM (VALUES
  ('vocab', 'c vocab'), ('tfidf', 'c tfidf'), ('vector', 'v number'),
  ('target', 'y label, c target(smooth=0, folds=2)')), tfit('training', column2);

CREATE TABLE parts AS
SELECT tfit_part('c vocab, d tfidf, v zscore, t number', c, c, v, t) AS part FROM training GROUP BY y < 8;
CREATE TABLE merged AS SELECT tfit_merge(part) AS part, tensor_fit(tfit_merge(part)) AS fit FROM parts;

CREATE VIEW by_category AS SELECT fit FROM fits WHERE name = 'target';
CREATE VIRTUAL TABLE unstated USING tapply(training, fit=by_category);
CREATE VIRTUAL TABLE in_turn USING tapply(training, fit=by_category, training=1);

CREATE VIEW numbered AS WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n LIMIT 1000) SELECT i FROM n;
CREATE VIEW june AS
SELECT iif(i % 10, 0, i) AS zeros, i AS spread, 'old' || (i % 500) AS word, '9.0' || iif(i % 2, 'x', '') AS code,
       'this is the review of order ' || i AS note FROM numbered;
CREATE VIEW july AS
SELECT iif(i % 10, 0, i) AS zeros, iif(i < 910, i, i * 1000) AS spread, 'new' || (i % 500) AS word,
       '9.0' || iif(i % 2, 'x', '') AS code, NULL AS note FROM numbered;
CREATE TABLE snapshots AS SELECT snapshot FROM tprofile('june') LIMIT 1;
CREATE TABLE drift AS SELECT * FROM tdrift('july', NULL, (SELECT snapshot FROM snapshots));
