-- The spec of tfit.
SELECT 1
SELECT tensor_apply(tfit(:text, n), 2) FROM source
SELECT tensor_apply(f, 'red'), tensor_fit_json(f) FROM (SELECT tfit(:text, word) f FROM source)
SELECT tensor_apply(tfit(:text, n, word), 1, 'new') FROM source
SELECT tensor_feature_names(tfit(:text, x, word, note)) FROM source
SELECT tensor_feature_names(tensor_fit(tfit_part(:text, n, note))) FROM source
