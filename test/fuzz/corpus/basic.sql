-- Where fuzzing starts, and what make check replays. Add each input that once broke a target.
CREATE TABLE corpus(target, input);

INSERT INTO corpus SELECT 'json', column1 FROM (VALUES
  ('[[1,2],[3,-9223372036854775808]]'), ('[0.1,-2e-308,null,9e999,1.7976931348623157e308]'),
  ('[true, false]'), ('["x","\u00e9\ud83d\ude00\n\"",""]'), ('[[],[]]'), (' -12.5e3 '), ('a,b'),
  ('{"shape":[2,9223372036854775807],"indices":[[1,5],[0,1],[1,5]],"values":[5,6,7]}'),
  ('["a",{"b":["x",7]}]'), ('[[[[[[[[1]]]]]]]]'), ('[2,-1]'), ('["x",7]'),
  ('{{1,NULL},{t,-Infinity}}'), ('[[ 1.  nan] [True -2.e-3]]'), (char(65279) || 'True' || char(160)));

INSERT INTO corpus SELECT 'tensor', column1 FROM (VALUES
  (tensor('[1,0,1]')), (tensor('[[1,2,3],[4,5,6]]', 'int32')), (tensor('[0.5,null,-0.0]')),
  (tensor('[[1,2],[3,4]]', 'float32')), (tensor('[[true],[false]]')), (tensor('["a","","bc"]')),
  (tensor('[[],[]]')), (tensor('[[[],[]]]', 'text')), (tensor('[[[1,2]],[[3,4]]]')),
  (tensor_sparse('[[0,1.5,0],[2,0,3]]')), (tensor_sparse('[0,7,1]')),
  (tensor_sparse(tensor('[["a",""],["","b"]]'))),
  (tensor('{"shape":[9223372036854775807,3,4],"indices":[[7,1,3]],"values":[5]}')),
  (tensor_label('[[1,2],[3,4]]', '["a",{"b":["x",7]}]')),
  (tensor_label(tensor_sparse('[[0,2],[3,0]]'), '[{"a":[1,2]},{"b":["x","y"]}]')));

CREATE TEMP TABLE npy(version, type, fortran, shape, elements);
INSERT INTO npy VALUES
  (1, '<f8', 'False', '(1,)', x'000000000000f03f'), (1, '>i2', 'True', '(2, 2)', x'0001000200030004'),
  (2, '<u8', 'False', '()', x'0100000000000000'), (3, '<U2', 'False', '(1, 1)', x'e900000000f60100'),
  (1, '|S2', 'True', '(2, 1)', x'61006263'), (1, '|b1', 'False', '(2,)', x'0001'),
  (1, '<f2', 'False', '(2,)', x'003c01fc'), (1, '<f4', 'False', '(0, 3)', x'');
INSERT INTO corpus
SELECT 'npy', x'93' || 'NUMPY' || char(version, 0, length(header), 0)
              || iif(version = 1, '', char(0, 0)) || header || elements
FROM (SELECT *, printf('{''descr'': ''%s'', ''fortran_order'': %s, ''shape'': %s, }' || char(10),
                       type, fortran, shape) AS header FROM npy);

CREATE TEMP TABLE specs AS VALUES
  ('a number'), ('a zscore(missing=?, missing="n/a")'), ('"a" scale01'), ('a buckets(n=3)'),
  ('a vocab(top_k=2, oov_buckets=2)'), ('b onehot(frequency_threshold=1)'), ('b hash(n=8)'),
  ('b tfidf(top_k=3, norm=l2)');
INSERT INTO corpus SELECT 'spec', column1 FROM specs;
INSERT INTO corpus VALUES ('spec', 'a zscore, "b ""c""" onehot(top_k=1), d tfidf');

CREATE TEMP TABLE training(x, word, note);
INSERT INTO training VALUES (1, 'red', 'a b a'), (2, 'blue', 'b c'), (3.5, 'red', NULL);
INSERT INTO corpus SELECT 'fit', tfit(column1, iif(column1 LIKE 'b %', note, x))
FROM specs, training GROUP BY column1;
INSERT INTO corpus SELECT 'fit', tfit('a zscore', json_array(x, 1)) FROM training;
INSERT INTO corpus SELECT 'fit', tfit('a buckets(n=2), b vocab', CAST(x AS INT), word) FROM training;
INSERT INTO corpus SELECT 'fit', tfit('a zscore, c onehot, b tfidf', x, word, note) FROM training;

INSERT INTO corpus SELECT 'options', column1 FROM (VALUES
  ('treduce(source, dims=''i,j'', value=x, axes=j, op=mean, keep_dims=1, shape=[2,3])'),
  ('treduce(''SELECT i, x''''0000803f0000c07f'''' AS v FROM source'', dims=i, value=v, raw=float32, op=''count,max,mean'')'),
  ('treduce("source", dims=["word","i"], value="n", axes=''[]'', op=NULL)'),
  ('tvocab(main.source, value=word, weight=n, top_k=2, frequency_threshold=1)'),
  ('tvocab(''SELECT word FROM source -- all'')'),
  ('tdedup([source], key=''word,a b'', window=2)'), ('tdedup(source=viewed, keep=last)'),
  ('tdedup(''/* one */ WITH t AS (VALUES (1, 2)) SELECT * FROM t;'', key=`column1`)'),
  ('tdedup(''SELECT 1, ''''2024-03-04 09:00:00.5'''' AS at'', time=at, within=0.5)'),
  ('tdedup(source, key=word, source_rowid=origin)'), ('tbatch(source, sparse_float=x, keep_nan=1)'),
  ('tbatch(source, size=2, dense_float=''x,vector(2)'', sparse_float=n, sparse_int=j)'),
  ('tbatch(source, drop_remainder=1, size=3, dense_float=x, carry=''i(int64),word(text)'')'));
