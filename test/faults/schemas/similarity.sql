SELECT * FROM tnearest(NULL), tneighbors(NULL)
CREATE VIRTUAL TABLE temp.n USING tnearest('SELECT i, v FROM points', query='[1,2,3]', k=1); SELECT * FROM n
