-- A record, as its bytes and as JSON.
SELECT 1
SELECT tensor_apply(tfit('a number, b onehot', n, word), :blob) FROM source
SELECT tensor_apply(tfit('a number, b onehot', n, word), tensor_record(CAST(:blob AS TEXT))) FROM source
SELECT length(tensor_record(:blob, tensor_record('z', 1)))
