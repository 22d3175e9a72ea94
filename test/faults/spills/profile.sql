SELECT uniques, quantiles FROM tprofile('SELECT k FROM many LIMIT 700')
SELECT uniques, top, length(snapshot) FROM tprofile('SELECT name FROM many LIMIT 400')
SELECT psi, unseen FROM tdrift('SELECT name FROM many LIMIT 3', 'SELECT name FROM many LIMIT 400')
