-- A stored model. The functions do not compare its checksum, so they meet every damaged byte.
SELECT 1
SELECT must(json_valid(tensor_model_json(:blob)))
SELECT tensor_predict(:blob, vector), tensor_classify(:blob, vector) FROM source
SELECT tensor_margin(:blob, x, word), tensor_predict(:blob, tensor_record('x', n, 'word', word)) FROM source
SELECT tensor_explain(:blob, tensor_sparse('[0,2]')), tensor_explain(:blob, 0, 1)
SELECT length(tensor_model(:blob, NULL, 'iterations=1'))
SELECT must(json_valid(tensor_reasons(:blob, x, word))) FROM source
SELECT count(*) FROM tevaluate('source', :blob)
SELECT count(*) FROM timportance('source', :blob)
SELECT length(tensor_fit(:blob))
