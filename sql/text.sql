-- TF-IDF vectors for a few support tickets, summed by class to find each class's typical words
-- and to classify new text.
CREATE TABLE tickets(class, body);
INSERT INTO tickets VALUES
  ('billing', 'The invoice is wrong: please refund the second charge.'),
  ('billing', 'Refund my card, the charge was a mistake'),
  ('billing', 'Where is my invoice? No invoice came.'),
  ('login', 'My password is rejected, and the reset link is dead'),
  ('login', 'Locked out. Please reset my password!'),
  ('login', 'Password expired, account locked'),
  ('shipping', 'The parcel is late; tracking shows nothing'),
  ('shipping', 'Parcel arrived late and the parcel was wet'),
  ('shipping', 'Tracking says delivered, but no parcel');

CREATE TABLE model AS
SELECT tfit('body tfidf(frequency_threshold=2, norm=l2)', body) AS fit FROM tickets;

CREATE TABLE classes AS
SELECT class, tsum(tensor_apply(fit, body), 0) AS weights FROM tickets, model GROUP BY class;

.mode box
-- The three heaviest words of each class.
SELECT class, word, round(weight, 3) AS weight FROM (
  SELECT class, substr(json_extract(tensor_feature_names(fit), '$[' || i0 || ']'), 6) AS word,
         value AS weight, row_number() OVER (PARTITION BY class ORDER BY value DESC, i0) AS place
  FROM model, classes, tensor_each(weights)
) WHERE place <= 3;

-- New text goes to the class whose sum has the largest dot product with it.
WITH new(body) AS (VALUES ('Please refund this charge'), ('My parcel is late again'))
SELECT body, class, round(max(score), 3) AS score FROM (
  SELECT body, class, tensor_sum(tensor_mul(tensor_apply(fit, body), weights)) AS score
  FROM new, model, classes
) GROUP BY body;
