-- The tables that the targets' statements read.
CREATE TABLE two AS VALUES (1), (2);
CREATE TABLE source(i INTEGER, j, n INTEGER, x REAL, word TEXT, note, vector, "a b");
INSERT INTO source VALUES (0, 1, 1, 0.5, 'red', 'a b a', '[1,2]', 1),
 (0, 2, 2, NULL, 'blue', 'b c', '[3,4]', 1), (1, 1, 3, -2.5, 'red', NULL, NULL, x'00');
CREATE VIEW viewed AS SELECT i, n FROM source;
