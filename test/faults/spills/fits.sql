SELECT length(fit) FROM tfit('many', 'i label, k robust(fill=median), name target(folds=2)')
SELECT length(tfit('a onehot(top_k=3), b tfidf(top_k=3)', name, name)) FROM many
