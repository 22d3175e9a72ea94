SELECT * FROM tevaluate('SELECT i, j, word FROM t UNION ALL VALUES (1, 1, ''teal'')', :judged_model)
SELECT * FROM tevaluate('SELECT i, j AS k FROM t', :judged_regression)
SELECT * FROM timportance('t', :judged_model)
