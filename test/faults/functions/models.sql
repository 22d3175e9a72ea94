SELECT tensor_model(:xgboost_file), tensor_model(:lightgbm_file), tensor_model(:linear_file)
SELECT tensor_predict(tensor_model(:linear_leaves_file), 1, 0)
SELECT tensor_model(:xgboost_model, tfit('a zscore, b number', 1, 2), 'iterations=1')
SELECT tensor_model_json(:xgboost_model), tensor_model_json(:linear_model), tensor_model_json(:fitted_model), tensor_fit(:fitted_model)
SELECT tensor_predict(:xgboost_model, x, word), tensor_classify(:lightgbm_model, tensor_record('x', x, 'word', word)) FROM t WHERE j = 1
SELECT tensor_predict(:linear_model, :positions), tensor_margin(:linear_model, tensor_sparse('[0,2]')), tensor_classify(:linear_model, '[1,2]')
SELECT tensor_margin(:xgboost_model, tensor_sparse('[0,2]')), tensor_predict(:fitted_model, 1, 'red')
SELECT tensor_explain(:lightgbm_model, 0, 'red'), tensor_explain(:linear_model, 1, 2), tensor_explain(:fitted_model, 1, 'red')
