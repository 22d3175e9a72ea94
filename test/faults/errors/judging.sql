SELECT * FROM tevaluate('SELECT i, j, 7 AS word FROM t', :judged_model)
SELECT * FROM timportance('SELECT i, word AS k FROM t', :judged_regression)
