-- Scripts that fail with SQLITE_ERROR after some work, one to a line.
SELECT tensor('[[1,2],["a"]]')
SELECT tensor_label(:integers, '["a",{"b":["x","y","x"]}]')
SELECT tsum(iif(i = 2, :labeled, v), 0) FROM t
SELECT tstack(iif(i = 2, s, v)) FROM t
SELECT tfit('a onehot, b zscore', word, iif(i = 2, word, x)) FROM t
SELECT tensor_tokens('a', 'no_such_tokenizer')
SELECT * FROM treduce('SELECT i, word FROM t')
SELECT * FROM tdedup('SELECT word FROM nowhere')
CREATE VIRTUAL TABLE b USING tbatch(t, dense_float='x,nothing')
SELECT * FROM tvocab('SELECT tensor(word) FROM once')
