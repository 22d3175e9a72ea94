-- Statements that write while they read a table, and sources that changed or must be put in order.
UPDATE t SET i = (SELECT id FROM vocabulary WHERE value = t.word)
INSERT INTO t SELECT a.* FROM once AS a CROSS JOIN once AS b USING (word)
CREATE TEMP TABLE copied(i); INSERT INTO copied SELECT a.id FROM vocabulary AS a CROSS JOIN vocabulary AS b
CREATE TABLE w(k PRIMARY KEY) WITHOUT ROWID; PRAGMA reverse_unordered_selects = ON; SELECT * FROM tdedup('w'), once
CREATE TABLE g(a); CREATE VIRTUAL TABLE h USING tdedup(g); DROP TABLE g; CREATE TABLE g(b, a); SELECT * FROM h
-- Searches by an index, also in a join and in a write, and a source with a collation.
CREATE INDEX by_word ON t(word); SELECT * FROM once WHERE word IN ('a', 'b', 'c') AND word > ''
CREATE INDEX by_word ON t(word); SELECT once.i FROM t CROSS JOIN once ON once.word = t.word
CREATE INDEX by_word ON t(word); UPDATE t SET i = (SELECT i FROM once WHERE once.word = t.word)
CREATE TABLE c(a COLLATE NOCASE); CREATE VIRTUAL TABLE d USING tdedup(c); SELECT rowid FROM d
