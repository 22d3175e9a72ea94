-- Statements that write while they read a table, and sources that changed or must be put in order.
UPDATE t SET i = (SELECT id FROM vocabulary WHERE value = t.word)
INSERT INTO t SELECT a.* FROM once AS a CROSS JOIN once AS b USING (word)
CREATE TEMP TABLE copied(i); INSERT INTO copied SELECT a.id FROM vocabulary AS a CROSS JOIN vocabulary AS b
CREATE TABLE w(k PRIMARY KEY) WITHOUT ROWID; PRAGMA reverse_unordered_selects = ON; SELECT * FROM tdedup('w'), once
CREATE TABLE g(a); CREATE VIRTUAL TABLE h USING tdedup(g); DROP TABLE g; CREATE TABLE g(b, a); SELECT * FROM h
