SELECT tensor_reasons(:judged_model, 1, 2), tensor_reasons(:linear_model, 1, 2), tensor_reasons(:lightgbm_model, 0, 'red')
