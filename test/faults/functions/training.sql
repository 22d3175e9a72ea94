-- tmetric.
SELECT tmetric('rmse', x, i), tmetric('r2', i, j), tmetric('accuracy', word, 'red') FROM t
SELECT tmetric('auc', i % 2, x), tmetric('average_precision', i % 2, j), tmetric('logloss', i % 2, '0.25') FROM t
