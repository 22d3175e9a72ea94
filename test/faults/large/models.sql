INSERT INTO operand SELECT 'linear_file', '{"coef":' || value || '}' FROM operand WHERE name = 'json';
INSERT INTO operand SELECT 'linear_model', tensor_model(value) FROM operand WHERE name = 'linear_file';
