-- Training and its metrics.
SELECT tmetric('auc', i % 2, k * 1.5 + i) FROM many
SELECT loss FROM ttrain('SELECT i, k % 9 AS y FROM many', 'y label, i number')
SELECT cv_loss FROM ttrain('SELECT k, i % 9 AS y FROM many', 'y label, k number', 'folds=2, group=k')
