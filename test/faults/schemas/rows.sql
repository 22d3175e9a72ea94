CREATE VIRTUAL TABLE temp.o USING tdedup(t, key=word, source_rowid=origin); SELECT * FROM o
CREATE VIRTUAL TABLE temp.hourly USING tdedup('SELECT word, datetime(i * 2000, ''unixepoch'') AS at FROM t', time=at, within=3600); SELECT * FROM hourly
