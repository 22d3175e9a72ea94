SELECT length(tfit('k robust(fill=median)', k)) FROM many
SELECT length(tfit('y label, k target(folds=2)', i, k)) FROM many WHERE i < 700
SELECT length(tfit('a tfidf(top_k=3)', (SELECT group_concat(k) FROM many WHERE i < 700)))
SELECT length(tfit('k vocab(nocase=1, top_k=3)', k)) FROM many
