tprofile('SELECT a.i * 1201 + b.i, a.i || ''x'' || b.i FROM counting a, counting b LIMIT 100000')
tdrift('SELECT a.i || ''x'' || b.i AS x FROM counting a, counting b LIMIT 200000', 'SELECT ''a'' AS x')
