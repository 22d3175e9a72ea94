-- The operands of interrupts.sql: enough work that an operation looks for an interrupt.
CREATE TABLE counting AS
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1200) SELECT i FROM n;

CREATE TEMP TABLE operand(name, value);
INSERT INTO operand SELECT 'row', tstack(i * 7 % 1201 + 0.5) FROM counting;
INSERT INTO operand
SELECT 'matrix', tensor_add(value, tensor_mul(tensor_reshape(value, '[-1,1]'), 2000)) FROM operand;
INSERT INTO operand SELECT 'vector', tensor_reshape(value, -1) FROM operand WHERE name = 'matrix';
INSERT INTO operand SELECT 'sparse', tensor_sparse(value) FROM operand WHERE name = 'matrix';
INSERT INTO operand SELECT 'json', tensor_json(tensor(tensor_greater(value, 0), 'int32'))
FROM operand WHERE name = 'vector';
INSERT INTO operand SELECT 'words', tensor_split(trim(value, '[]'), ',') FROM operand WHERE name = 'json';
INSERT INTO operand SELECT 'fit', tfit('a hash(n=2000000), b tfidf', 1, 'one');
