INSERT INTO operand
SELECT 'judged_model', tensor_model('{"coef":[1]}', fit) FROM tfit('SELECT 1 AS y, 1 AS x', 'y label, x number');
