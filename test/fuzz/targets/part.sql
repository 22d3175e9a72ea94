-- A part, which is merged and finished.
SELECT 1
SELECT must(json_valid(tensor_fit_json(tensor_fit(:blob))))
SELECT tensor_apply_column(tensor_fit(tfit_merge(:blob)), 'a', 1) FROM two
SELECT length(tensor_fit(tfit_merge(column1))) FROM (VALUES (:blob), ((SELECT tfit_part('a vocab', 9))))
