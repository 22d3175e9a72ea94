CREATE VIRTUAL TABLE temp.n USING tbatch('SELECT ''[1,null]'' AS v', sparse_float='v(2)', keep_nan=1); SELECT * FROM n
