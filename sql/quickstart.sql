-- A first look: a sum, a vocabulary, a sparse reduction and a deduplicated stream.
.mode box

CREATE TABLE ratings(user TEXT, movie TEXT, month INTEGER, stars REAL, taste TEXT);
INSERT INTO ratings VALUES
  ('ann', 'Alien',  1, 5, '[1.0, 0.0]'),
  ('ann', 'Brazil', 1, 3, '[0.5, 0.5]'),
  ('bob', 'Alien',  1, 4, '[1.0, 0.0]'),
  ('bob', 'Alien',  1, 4, '[1.0, 0.0]'),
  ('bob', 'Casino', 2, 2, '[0.0, 1.0]'),
  ('cy',  'Brazil', 2, 5, '[0.5, 0.5]');

.print tsum rounds correctly, and adds vectors position by position:
SELECT (SELECT tsum(column1) FROM (VALUES (1e100), (1), (-1e100))) AS "1e100 + 1 - 1e100",
       tensor_json(tsum(taste, 0)) AS total_taste
FROM ratings;

.print tuniques gives a vocabulary, most frequent first, and tvocab the same as a table:
SELECT tuniques(movie, 2) AS top_two FROM ratings;
SELECT * FROM tvocab('SELECT movie FROM ratings');

.print tdedup keeps the first row of each key, in order:
CREATE VIRTUAL TABLE rated_once USING tdedup(ratings, key='user,movie');
SELECT rowid AS position, user, movie, stars FROM rated_once;

.print treduce takes rows as a sparse user x movie x month tensor, here averaged over movies:
CREATE VIRTUAL TABLE by_month
USING treduce(rated_once, dims='user,movie,month', value=stars, axes=movie, op=mean);
SELECT * FROM by_month;
