-- Scripts that connect to a table or to FTS5, or change the database, one to a line. Each run has a new connection.
SELECT * FROM tensor_each(NULL)
SELECT tensor_tokens('a')
SELECT * FROM treduce(NULL)
SELECT * FROM tvocab(NULL), tdedup(NULL)
SELECT * FROM vocabulary LIMIT 0
INSERT INTO t SELECT * FROM once
DROP TABLE t; DROP TABLE sums
CREATE VIRTUAL TABLE r USING treduce(viewed, dims=["i","j"], value=x, axes=j, shape=[3,3])
CREATE VIRTUAL TABLE temp.v USING tvocab('SELECT v FROM t', top_k=2); SELECT * FROM v
CREATE VIRTUAL TABLE b USING tbatch(t, dense_float='x,v(2)', sparse_int=tags, carry='i(int64)')
