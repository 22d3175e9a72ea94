tensor_model(:linear_file)
tensor_model_json(:linear_model)
tensor_predict(:linear_model, :vector)
tensor_explain(:linear_model, :vector)
