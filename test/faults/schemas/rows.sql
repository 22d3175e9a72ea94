CREATE VIRTUAL TABLE temp.o USING tdedup(t, key=word, source_rowid=origin); SELECT * FROM o
