-- LightGBM's text.
SELECT length(tensor_model(:blob))
SELECT must(json_valid(tensor_model_json(tensor_model(:blob)))), must(tensor_model(tensor_model(:blob)) = tensor_model(:blob))
SELECT tensor_predict(tensor_model(:blob), vector), tensor_explain(tensor_model(:blob), vector) FROM source
-- The last rows meet quantized trees, and the first few alone are walked.
SELECT must(late.prediction IS early.prediction) FROM tpredict('eighths', tensor_model(:blob)) AS late CROSS JOIN tpredict('SELECT * FROM eighths LIMIT 7', tensor_model(:blob)) AS early USING (key) WHERE late.rowid > 293
SELECT tensor_predict(tensor_model(replace(:blob, 'pandas_', ''), tfit('word onehot, x number', 'a', 1)), 'b', 2)
