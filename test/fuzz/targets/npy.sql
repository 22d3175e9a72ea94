-- A .npy file.
SELECT tensor(:blob)
SELECT must(tensor_json(tensor(tensor_npy(tensor(:blob)))) = tensor_json(tensor(:blob)))
