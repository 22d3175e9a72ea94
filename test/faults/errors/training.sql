-- Training and its metrics.
SELECT tmetric('auc', i, j) FROM t
