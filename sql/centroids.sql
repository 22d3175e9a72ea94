-- The centroid of each topic's embeddings, from headerless float32 BLOBs and back to them.
-- Such BLOBs are what sqlite-vec stores in a float column, and what NumPy's tobytes() gives.
.mode box

CREATE TABLE notes(title TEXT, topic TEXT, embedding BLOB);
INSERT INTO notes
SELECT column1, column2, tensor_raw(column3, 'float32') FROM (VALUES
  ('Sourdough',    'food',   '[1.0,  0.25, 0.0,  0.0 ]'),
  ('Ramen',        'food',   '[0.75, 0.0,  0.25, 0.0 ]'),
  ('Street food',  'food',   '[0.5,  0.5,  0.5,  0.0 ]'),
  ('Night trains', 'travel', '[0.0,  1.0,  0.25, 0.5 ]'),
  ('Ferries',      'travel', '[0.25, 0.5,  0.75, 0.25]'));

-- The 0 keeps the positions apart: one mean for each dimension.
CREATE TABLE centroids AS
SELECT topic, count(*) AS notes,
       tensor_raw(tmean(tensor_from_raw(embedding, 'float32'), 0), 'float32') AS centroid
FROM notes GROUP BY topic;

.print Each centroid is a BLOB like the embeddings:
SELECT topic, notes, length(centroid) AS bytes,
       tensor_json(tensor_from_raw(centroid, 'float32')) AS centroid
FROM centroids;

-- The variances of the dimensions add up to the mean squared distance from the centroid.
.print How far the notes of a topic lie from it:
SELECT topic, round(tsum(variances), 3) AS mean_squared_distance
FROM (SELECT topic, tvar(tensor_from_raw(embedding, 'float32'), 0) AS variances
      FROM notes GROUP BY topic)
GROUP BY topic;
