-- ttrain: each learner, with classes, weights, folds, groups, times and a quantile.
SELECT * FROM ttrain('SELECT ''c'' || (rowid % 3) AS y, i, 2 AS w FROM t', 'y label, i number', 'weight=w, balanced=1')
SELECT * FROM ttrain('t', 'i label, j number', 'task=regression, folds=2')
SELECT * FROM ttrain('t', 'i label, x number, word onehot, note tfidf', 'rounds=2, leaves=3')
SELECT * FROM ttrain('t', 'i label, j number', 'model=auto, quantile=0.5, time=j')
-- Trees that stop by themselves need more room than some sweeps leave, and model=auto plans by it.
SELECT tensor_memory_limit(10000000); SELECT * FROM ttrain('SELECT i % 4 AS g, i % 3 AS y, i FROM many LIMIT 12', 'y label, i number', 'rate=1, group=g, folds=2')
SELECT tensor_memory_limit(10000000); SELECT length(model), loss FROM ttrain('SELECT i % 3 AS a, i % 3 % 2 + i % 7 AS y FROM many LIMIT 50', 'y label, a number', 'model=auto')
