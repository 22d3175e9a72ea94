SELECT tensor_model(replace(:xgboost_file, '"tree_info":[0]', '"tree_info":[0,0]'))
SELECT tensor_model(replace(:lightgbm_file, 'left_child=1 -1', 'left_child=1 0'))
SELECT tensor_predict(:fitted_model, NULL, 'red')
SELECT * FROM tpredict('SELECT x AS i, word FROM t', :fitted_model)
