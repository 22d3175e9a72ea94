SELECT fit FROM tfit('listed', :whole_fit)
SELECT key, features, label FROM tapply('listed', :whole_fit, 0)
SELECT features FROM encoded
SELECT features FROM tapply('spelled', (SELECT tfit('y label(nocase=1), c target(nocase=1, folds=2)', y, c) FROM spelled), 1)
SELECT label, unseen FROM tpredict('SELECT y, c || y AS c, v FROM spelled', :spelled_model)
SELECT fit FROM tfit('spelled', tensor_fit(:old_part))
SELECT rows FROM ttrain('SELECT * FROM spelled', 'y label(nocase=1), c onehot')
