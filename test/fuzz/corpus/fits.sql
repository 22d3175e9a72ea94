CREATE TEMP TABLE newer_specs AS VALUES
  ('a robust(fill=median, log=1, indicator=1), b onehot(fold=1)'), ('a buckets(n=2, fill=mean), b hash(n=2)'),
  ('a date(parts="year days", format=%s, scale=1), b tfidf(stop="c d", ngrams=1-2, min_df=0.1)'),
  ('a zscore(fill=-1, raw=float32), b tfidf(chars=1-2, tokenizer="porter ascii", sublinear=1)');
INSERT INTO corpus SELECT 'spec', column1 FROM newer_specs;
INSERT INTO corpus VALUES ('spec', 'a label(missing=?), b target(smooth=1, folds=2)');
INSERT INTO corpus SELECT 'fit', tfit(column1, x, note) FROM newer_specs, training GROUP BY column1;
INSERT INTO corpus SELECT 'fit', tfit('y label, b target(folds=2)', x, word) FROM training;
INSERT INTO corpus SELECT 'part', tfit_part(column1, x, note) FROM newer_specs, training GROUP BY column1;
INSERT INTO corpus SELECT 'part', tfit_part('v zscore', json_array(x, 1, 2, 3, 4, 5, 6, 7, 8)) FROM training;
INSERT INTO corpus VALUES
  ('record', tensor_record('a', 1.5, 'B', 'red', 'c', NULL, 'd', x'00')),
  ('record', tensor_record('b', tensor('["red"]'), 'a', 2)),
  ('record', CAST('{"a": -1e3, "b": ["r\u00e9d", "]"], "c": true, "d": null}' AS BLOB)),
  ('date', '2024-02-29T23:59:60.123+05:30'), ('date', '20240229T1200Z'), ('date', '9 Sept 69 1:02:03'),
  ('date', '%d.%m-%Y');

-- The spellings of words and the labels of vectors, which came with version 3.
CREATE TEMP TABLE spelled(y, a, b);
INSERT INTO spelled VALUES (1, tensor_label('[1,2]', '[{"f":["p",7]}]'), 'Ré'), (0, NULL, 'RÉ'),
  (1, '[3,5]', '01'), (0, NULL, 'True'), (1, NULL, '2.50');
INSERT INTO corpus VALUES ('spec', 'a label(nocase=1), b vocab(nocase=1, missing=É)');
INSERT INTO corpus SELECT 'fit', fit FROM tfit('spelled', 'a zscore, b onehot(nocase=1)');
INSERT INTO corpus SELECT 'fit', fit FROM tfit('spelled', 'y label(nocase=1), b target(nocase=1, folds=2)');
INSERT INTO corpus SELECT 'part', tfit_part('a number, b vocab(nocase=1)', a, b) FROM spelled;
-- A part of version 1, with a word that is not in NFC, and the fit of version 2 that it gives.
CREATE TEMP TABLE old_part AS SELECT x'5450F5FF01000000076120766F63616202020365CC810103392E300100' AS part;
INSERT INTO corpus SELECT 'part', part FROM old_part;
INSERT INTO corpus SELECT 'fit', tensor_fit(part) FROM old_part;
