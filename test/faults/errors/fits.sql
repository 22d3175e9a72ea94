SELECT * FROM tfit('listed', 'note tfidf, day date')
SELECT * FROM tapply('SELECT *, ''x'' AS x FROM (SELECT word, note, day FROM listed)', :whole_fit)
SELECT tfit_merge(column1) FROM (VALUES (:part), (substr(:part, 1, length(:part) - 1)))
