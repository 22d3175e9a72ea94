-- Training and its metrics.
SELECT tmetric('auc', i % 2, k * 1.5 + i) FROM many
