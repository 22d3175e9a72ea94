SELECT tensor_distance('[1,2]', '[1,2,3]')
SELECT * FROM tnearest('SELECT i, iif(i = 9, s, v) FROM points', '[1,2,3]')
SELECT * FROM tneighbors('SELECT i, iif(i = 9, bare, v) FROM points')
