SELECT total(value), total(baseline) FROM tevaluate('many', :judged_regression)
SELECT * FROM timportance('many', :judged_regression)
