-- Training.
ttrain('SELECT i % 50 AS y, i FROM counting', 'y label, i hash(n=5000)', 'task=classification')
