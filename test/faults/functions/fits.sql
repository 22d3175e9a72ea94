SELECT tensor_apply(:whole_fit, tensor_record('x', 1, 'word', 'É', 'note', 'two fish', 'day', NULL))
SELECT tensor_apply_column(:whole_fit, 'note', tensor_record('{"note": ["a", "fish"], "b": "\n", "c": true}'))
SELECT tensor_fit_spec(:whole_fit), tensor_fit_json(:whole_fit), tensor_feature_names(:whole_fit), tensor_fit(:whole_fit)
SELECT tfit_part('x robust, v zscore(fill=1), n tfidf(chars=2-3, stop=a)', x, :vector, note) FROM t
SELECT tensor_fit(tfit_merge(:part)) FROM t WHERE i = 0
SELECT tensor_record(tensor_record('b', 1), tensor_record('a', 'x', 'c', NULL))
SELECT tensor_fit_json(tensor_fit(tfit_part('c vocab(nocase=1, missing=Й), v number', c, v))) FROM spelled
SELECT tensor_fit(tfit_merge(column1)) FROM (VALUES (:old_part), ((SELECT tfit_part('c vocab', 9))))
SELECT tmetric('accuracy', c, 'Й'), tfit('c tfidf(stop=й)', c) FROM spelled
