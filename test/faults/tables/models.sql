SELECT *, label, predicted_class, explanation FROM tpredict('t', :fitted_model)
SELECT *, predicted_margin FROM tpredict('SELECT i, v FROM t', :linear_model) WHERE key <> 1
SELECT total(prediction) FROM tpredict('SELECT i / 999.0 AS x, k AS word FROM many LIMIT 300', :xgboost_model)
SELECT t.i, predicted.prediction FROM t CROSS JOIN predicted USING (i)
