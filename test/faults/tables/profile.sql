SELECT *, snapshot FROM tprofile('messy')
SELECT * FROM tdrift('SELECT town, price, day, gap, 1 AS fresh FROM messy', 'SELECT price, town, day, gap, raw FROM messy')
SELECT * FROM tdrift('t', NULL, '{"snapshot":1,"rows":1,"columns":[{"name":"word","type":"category","missing":0,"top":["\u00e9"],"counts":[1,0]}]}')
SELECT tensor_fit_spec(fit) FROM tfit('SELECT gap, price, day FROM messy', 'gap ignore, *')
