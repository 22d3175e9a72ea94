-- What made sketches_v1.db:  ./dev shell test/stored/sketches_v1.db <test/stored/sketches_v1.sql
-- Never make that file again: it stands for data that users hold. A new format gets a new file.
PRAGMA page_size = 512;

CREATE VIEW numbers AS
WITH RECURSIVE n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n LIMIT 9000)
SELECT i, (i * i * 4063 + i * 7919) % 1000003 AS h FROM n;

CREATE VIEW samples AS
SELECT i, h % 2001 - 1000 AS whole, (h - 300000) / 7.0 / i AS fraction,
       iif(i % 9, h << 40, iif(i % 2, h / 8.0, printf('é%.*c%d', i % 300, 'x', h))) AS key,
       iif(h % 2, 'page ' || (1000003 / (h + 1)), h) AS page
FROM numbers;

CREATE TABLE sketches(name TEXT PRIMARY KEY, sketch BLOB);
INSERT INTO sketches
SELECT 'moments of integers', tsketch('moments', whole) FROM samples UNION ALL
SELECT 'moments of reals', tsketch('moments', fraction) FROM samples UNION ALL
SELECT 'hashes', tsketch('distinct', key) FROM samples WHERE i <= 300 UNION ALL
SELECT 'registers', tsketch('distinct', key) FROM samples UNION ALL
SELECT 'few registers', tsketch('distinct(error=0.07)', key) FROM samples UNION ALL
SELECT 'quantiles of integers', tsketch('quantiles', whole) FROM samples UNION ALL
SELECT 'quantiles of reals', tsketch('quantiles(error=0.03)', fraction) FROM samples UNION ALL
SELECT 'exact top', tsketch('top', column1) FROM (VALUES (-5), (2.5), ('é'), ('é'), (1 << 62)) UNION ALL
SELECT 'pruned top', tsketch('top(size=20)', page) FROM samples UNION ALL
SELECT 'pruned top with weights', tsketch('top(size=20)', page, i / 3.0) FROM samples;
