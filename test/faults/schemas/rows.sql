CREATE VIRTUAL TABLE temp.o USING tdedup(t, key=word, source_rowid=origin); SELECT * FROM o
CREATE VIRTUAL TABLE temp.hourly USING tdedup('SELECT word, datetime(i * 2000, ''unixepoch'') AS at FROM t', time=at, within=3600); SELECT * FROM hourly
CREATE VIRTUAL TABLE temp.several USING treduce(t, dims=word, value=x, axes=[], op='count,sum,max'); SELECT * FROM several
CREATE VIRTUAL TABLE temp.centroids USING treduce('SELECT word, tensor_label(json_array(i, j, x), ''["at"]'') AS v FROM t UNION ALL SELECT NULL, NULL', dims=word, value=v, axes=[], op='mean,min'); SELECT * FROM centroids
