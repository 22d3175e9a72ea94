-- A fit, which is described and applied.
SELECT 1
SELECT must(json_valid(tensor_fit_json(:blob)))
SELECT must(json_valid(tensor_feature_names(:blob)))
SELECT tensor_apply(:blob, n) FROM source
SELECT tensor_apply(:blob, word) FROM source
SELECT tensor_apply(:blob, vector) FROM source
SELECT tensor_apply(:blob, n, word) FROM source
SELECT tensor_apply(:blob, x, word, note) FROM source
SELECT tensor_apply_column(:blob, 'a', x) FROM source
SELECT tensor_apply_column(:blob, 'b', note) FROM source
SELECT features FROM tapply('SELECT n AS y, n AS a, note AS b, word AS c FROM source', :blob, 1)
SELECT length(fit) FROM tfit('SELECT n AS y, n AS a, note AS b, word AS c FROM source', :blob)
SELECT tensor_apply_column(:blob, 'b', n), tensor_apply_column(:blob, 'b', 2.5) FROM source
SELECT tensor_apply_column(:blob, 'a', tensor_label('[1,2]', '[{"f":[7,"p"]}]'))
