-- The database and the operands of the scripts in this directory.
CREATE TEMP TABLE operand(name, value);
INSERT INTO operand VALUES
  ('vector', tensor('[0.5,0,3,1,0.25,7,2,1,9]', 'float32')),
  ('matrix', tensor('[[1.5,0,-3],[4,null,0.25]]')),
  ('integers', tensor('[[1,0,3],[4,5,3]]')),
  ('positions', tensor('[1,0]', 'int32')),
  ('flags', tensor('[true,false,true]')),
  ('words', tensor('["red","é","a word of more than fifteen bytes","red"]')),
  ('sparse', tensor_sparse('[[0,2.5,0],[1,0,-1]]')),
  ('sparse_vector', tensor_sparse('[0,4,0,2]')),
  ('wide', tensor('{"shape":[9000000000,9000000000,2],"indices":[[1,7,0],[5,2,1]],"values":[3,4]}')),
  ('labeled', tensor_label('[[1,2,3],[4,5,6]]', '[{"user":[7,8]},{"month":["jan","feb","mar"]}]')),
  ('monthly', tensor_label('[0.5,1,2]', '[{"month":["jan","feb","mar"]}]')),
  ('labeled_sparse', tensor_label(tensor_sparse('[[0,2],[3,0]]'), '["user",{"kind":["a","b"]}]')),
  ('raw', tensor_raw('[1,2,3,4]', 'float32')),
  ('npy', tensor_npy('[[1.5,2],[3,4]]')),
  ('text_npy', tensor_npy('["é","bc"]'));

CREATE TABLE t(i INTEGER, j INTEGER, x REAL, word TEXT, note TEXT, v, s, tags);
INSERT INTO t VALUES
  (0, 1, 1.5, 'red', 'One fish, two fish', tensor('[1.0,2.0]'), tensor_sparse('[0,1,0]'), '[1,2]'),
  (1, 0, 1e100, 'é', 'red fish', '[3,null]', tensor_sparse('[2,0,0.5]'), 7),
  (0, 1, NULL, 'a word of more than fifteen bytes', NULL, tensor('[5,7]'), NULL, NULL),
  (2, 2, -4, 'red', 'blue fish', NULL, tensor_sparse('[0,3,0]'), '[]');
INSERT INTO operand
SELECT 'fit', tfit('x zscore, i buckets(n=3), j vocab(oov_buckets=2), word onehot, note tfidf(norm=l2),
                    v scale01, tags hash(n=8)', x, i, j, word, note, v, word) FROM t;
INSERT INTO operand SELECT 'dense_fit', tfit('v zscore, word vocab', v, word) FROM t;

CREATE VIEW viewed AS SELECT i, j, x, word FROM t WHERE i < 9;
CREATE VIRTUAL TABLE sums USING treduce(t, dims='i,word', value=x, axes=i);
CREATE VIRTUAL TABLE vocabulary USING tvocab(viewed, value=word, weight=j);
CREATE VIRTUAL TABLE once USING tdedup(t, key='word');
CREATE VIRTUAL TABLE counts USING treduce(viewed, dims='i,j', value=x, axes=j, shape=[3,3], op=count);
CREATE VIRTUAL TABLE recent USING tdedup(t, key='i,j', window=1);
CREATE VIRTUAL TABLE latest USING tdedup(once, key=i, keep=last);
CREATE VIRTUAL TABLE batches USING tbatch(t, size=3, dense_float='x,v(2)', sparse_float='s(3)',
                                          sparse_int=tags, carry='i(int64),j');

-- Enough keys to pass the least memory that a table ever takes.
CREATE TABLE many AS
WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 1499)
SELECT i, i * 7 % 1201 AS k, 'a key of more than fifteen bytes ' || (i * 7 % 1201) AS name FROM n;
CREATE VIRTUAL TABLE many_latest USING tdedup(many, key=name, keep=last);
CREATE VIRTUAL TABLE many_recent USING tdedup(many, key=name, window=1300);
