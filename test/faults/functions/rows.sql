SELECT tcounts(word), tcounts(v, 2) FROM t
