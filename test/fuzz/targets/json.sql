-- Tensors as JSON or as PostgreSQL and NumPy print them, and axes, labels and shapes.
SELECT 1
SELECT must(tensor_json(tensor(tensor_json(:text))) = tensor_json(:text))
SELECT tensor(:text, 'float32'), tensor(:text, 'int32')
SELECT tensor(:text, 'text')
SELECT tensor_label('[[1,2],[3,4]]', :text)
SELECT tensor_sum(tensor_label('[[1,2],[3,4]]', '["a","b"]'), :text)
SELECT tensor_reshape('[1,2,3,4]', :text)
SELECT tensor_take(tensor_label('[1,2]', '[{"a":["x",7]}]'), 0, :text)
SELECT thistogram(1, :text)
