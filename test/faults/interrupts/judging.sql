tevaluate('SELECT a.i AS x, a.i * 2000 + b.i AS y FROM counting a, counting b LIMIT 60000', :judged_model)
timportance('SELECT a.i AS x, b.i AS y FROM counting a, counting b LIMIT 60000', :judged_model)
tensor_reasons(:linear_model, :vector)
