SELECT * FROM tdrift('t', NULL, '{"snapshot":1,"rows":2,"columns":[{"name":"word","type":"category","missing":0,"top":["a"],"counts":[1,0]}]}')
SELECT * FROM tdrift('t', 'no_such_table')
SELECT fit FROM tfit('SELECT either FROM messy', '*')
