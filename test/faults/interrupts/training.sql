-- Training.
ttrain('SELECT i % 50 AS y, i FROM counting', 'y label, i hash(n=5000)', 'task=classification')
ttrain('SELECT i * i % 1000 AS y, i FROM counting', 'y label, i number', 'rounds=100000')
ttrain('SELECT i % 50 AS y, i FROM counting', 'y label, i number', 'model=auto, task=classification')
