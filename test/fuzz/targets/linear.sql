-- A linear model's JSON.
SELECT length(tensor_model(:blob))
SELECT must(json_valid(tensor_model_json(tensor_model(:blob)))), must(tensor_model(tensor_model(:blob)) = tensor_model(:blob))
SELECT tensor_predict(tensor_model(:blob), vector), tensor_explain(tensor_model(:blob), vector) FROM source
