-- ttrain: classes with weights, and a regression with folds.
SELECT * FROM ttrain('SELECT ''c'' || (rowid % 3) AS y, i, 2 AS w FROM t', 'y label, i number', 'weight=w, balanced=1')
SELECT * FROM ttrain('t', 'i label, j number', 'task=regression, folds=2')
