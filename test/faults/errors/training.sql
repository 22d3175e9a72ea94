-- Training and its metrics.
SELECT tmetric('auc', i, j) FROM t
SELECT * FROM ttrain('SELECT iif(rowid = 2, ''late'', rowid) AS y, i FROM t', 'y label, i number')
SELECT * FROM ttrain('SELECT rowid AS y, nullif(i, 2) AS x FROM t', 'y label, x zscore')
SELECT * FROM ttrain('t', 'i label, j number', 'l2=1, alpha=2')
