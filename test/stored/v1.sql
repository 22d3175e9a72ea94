-- What made v1.db:  ./dev shell test/stored/v1.db <test/stored/v1.sql
-- Never make that file again: it stands for data that users hold. A new format gets a new file.
PRAGMA page_size = 512;

CREATE TABLE tensors(name TEXT PRIMARY KEY, x BLOB) WITHOUT ROWID;
INSERT INTO tensors VALUES
  ('float32', tensor('[0.1, -0.0, null, 9e999]', 'float32')),
  ('float64', tensor('[[0.1, -2.5], [1e300, null]]')),
  ('int32', tensor('[-2147483648, 0, 7]', 'int32')),
  ('int64', tensor('[-9223372036854775808, 9223372036854775807]')),
  ('bool', tensor('[true, false, true]')),
  ('text', tensor('[["a", ""], ["é", "日本"]]')),
  ('empty', tensor_reshape('[]', '[2, 0]')),
  ('rank 8', tensor('[[[[[[[[1, 2]]]]]]]]')),
  ('labeled', tensor_label('[[[1, 2], [3, 4]]]', '["run", {"year":[1999, -1]}, {"m":["jan", "é"]}]')),
  ('sparse float32', tensor(tensor_sparse('[[1], [3]]', '[0.0, 1.5]', '[5]'), 'float32')),
  ('sparse float64', tensor_sparse('[[4000000000, 1]]', '[2.5]', '[9223372036854775807, 2]')),
  ('sparse int32', tensor_sparse(tensor('[0, -3]', 'int32'))),
  ('sparse int64', tensor_sparse('[0, 0]')),
  ('sparse bool', tensor_sparse('[false, true]')),
  ('sparse text', tensor_sparse('[[2]]', '["x"]', '[3]')),
  ('sparse labeled', tensor_label(tensor_sparse('[0, 9]'), '[{"k":["a", "b"]}]'));

CREATE TABLE train(id INTEGER, x REAL, vector, word TEXT, note TEXT);
INSERT INTO train VALUES
  (0, 1, '[0, 10]', 'red', 'a b'),
  (1, 1, '[0, 10]', 'red', 'a a c'),
  (1, 5, '[4, 30]', 'blue', 'a b'),
  (2, 5, '[4, 30]', '?', 'a');

CREATE TABLE fits(name TEXT PRIMARY KEY, fit BLOB);
INSERT INTO fits SELECT 'number', tfit('c number(missing=-1)', x) FROM train;
INSERT INTO fits SELECT 'zscore', tfit('c zscore', x) FROM train;
INSERT INTO fits SELECT 'zscore of vectors', tfit('c zscore', vector) FROM train;
INSERT INTO fits SELECT 'scale01', tfit('c scale01', x) FROM train;
INSERT INTO fits SELECT 'buckets', tfit('c buckets(n=2)', x) FROM train;
INSERT INTO fits SELECT 'vocab', tfit('c vocab(missing=?)', word) FROM train;
INSERT INTO fits SELECT 'vocab with buckets', tfit('c vocab(top_k=1, oov_buckets=1000)', word) FROM train;
INSERT INTO fits SELECT 'onehot', tfit('c onehot(missing=?, oov_buckets=1)', word) FROM train;
INSERT INTO fits SELECT 'hash', tfit('c hash(n=1000)', word) FROM train;
INSERT INTO fits SELECT 'tfidf', tfit('c tfidf', note) FROM train;
INSERT INTO fits SELECT 'tfidf l2', tfit('c tfidf(norm=l2)', note) FROM train;
INSERT INTO fits SELECT 'two columns', tfit('x zscore, word onehot(missing=?)', x, word) FROM train;
INSERT INTO fits
WITH RECURSIVE n(i) AS (SELECT 100 UNION ALL SELECT i + 1 FROM n LIMIT 200)
SELECT 'many words', tfit('c vocab', 'w' || i) FROM n;

CREATE VIRTUAL TABLE reduced USING treduce(train, dims='id,word', value=x, axes=word, op=mean);
CREATE VIRTUAL TABLE shaped USING treduce(train, dims=["id"], value=x, keep_dims=1, shape=[3]);
CREATE VIRTUAL TABLE words USING tvocab(train, value=word, weight=x, top_k=5, frequency_threshold=3);
CREATE VIRTUAL TABLE firsts USING tdedup(train, key=note, window=1);
CREATE VIRTUAL TABLE lasts USING tdedup("train", key='x', keep=last);
CREATE VIRTUAL TABLE batches USING tbatch(train, size=3, drop_remainder=1, dense_float='vector(2)',
                                          sparse_float=x, sparse_int=id, carry='word(text)');
VACUUM;
