-- What made fit_v2.db:  ./dev shell test/stored/fit_v2.db <test/stored/fit_v2.sql
-- Never make that file again: it stands for data that users hold. A new format gets a new file.
PRAGMA page_size = 512;

CREATE TABLE training(y, x, v, day, town, note);
INSERT INTO training VALUES
  (1, 1, '[0,0,0,0,0,0,0,0,1]', '01/01/1970', 'Zürich', 'the red fox'),
  (0, 3, '[0,0,0,0,0,0,0,0,3]', '03/01/1970', 'ZURICH', 'red'),
  (1, 11, NULL, NULL, 'Bern', 'किताब'),
  (1, NULL, NULL, NULL, NULL, NULL);

CREATE TABLE fits(name TEXT PRIMARY KEY, fit BLOB) WITHOUT ROWID;
INSERT INTO fits SELECT column1, fit FROM (VALUES
  ('number', 'y label, town ignore, x number(log=1, fill=3, indicator=1, raw=float32)'),
  ('zscore', 'x zscore(fill=mean)'), ('scale01', 'x scale01(fill=21)'), ('robust', 'x robust'),
  ('buckets', 'x buckets(n=2, fill=median)'),
  ('date', 'day date(parts="days day", format=%d/%m/%Y, fill=mean, scale=1)'),
  ('vocab', 'town vocab(fold=1)'), ('onehot', 'town onehot(fold=1)'), ('hash', 'town hash(n=1000, fold=1)'),
  ('target', 'y label, town target(fold=1, smooth=2, folds=2)'),
  ('ngrams', 'note tfidf(stop=The, ngrams=1-2, sublinear=1)'),
  ('chars', 'note tfidf(tokenizer=ascii, min_length=3, chars=3, min_df=2)')), tfit('training', column2);

CREATE TABLE parts AS
SELECT tfit_part('y label, x zscore(fill=median), v zscore, day date(parts=day, format=%d/%m/%Y, fill=mean),
                  town onehot(fold=1), note tfidf(min_df=2)', y, x, v, day, town, note) AS part
FROM training GROUP BY y;

CREATE VIEW by_town AS SELECT fit FROM fits WHERE name = 'target';
CREATE VIRTUAL TABLE encoded USING tapply(training, fit=by_town, training=1);
