-- A summary of one column, with a histogram drawn in the shell.
.mode box

-- 1,000 response times in milliseconds. They are text, with some empty cells, as after .import.
CREATE TABLE requests(route TEXT, ms TEXT);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000)
INSERT INTO requests
SELECT iif(i % 3 = 0, '/search', '/home'),
       iif(i % 50 = 0, '', iif(i % 3 = 0, 45, 5) + i * 7 % 23 + i * 11 % 31 + i * 13 % 19)
FROM n;

.print max() compares this column as text, and avg() takes an empty cell for 0:
SELECT max(ms), tmax(ms), round(avg(ms), 1) AS "avg(ms)", round(tmean(ms), 1) AS "tmean(ms)"
FROM requests;

.print Each route, with bins of 10 ms:
SELECT route, tsize(ms) AS n, tmin(ms) AS min, tquantiles(ms, 4) AS quartiles, tmax(ms) AS max,
       round(tmean(ms), 1) AS mean, round(tvar(ms), 1) AS variance,
       tensor_bars(thistogram(ms, '[10,20,30,40,50,60,70,80,90,100,110]')) AS histogram
FROM requests GROUP BY route;
