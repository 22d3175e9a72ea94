-- What made vector_fits.db:  ./dev shell test/stored/vector_fits.db <test/stored/vector_fits.sql
-- Never make that file again: it stands for data that users hold. A new format gets a new file.
PRAGMA page_size = 512;

CREATE TABLE training(v);
INSERT INTO training VALUES ('[-2,-3]'), ('[1,1]'), ('[4,5]'), (NULL);

CREATE TABLE fits AS SELECT column1 AS name, fit FROM (VALUES
  ('pca', 'v pca(n=1)'), ('whitened', 'v pca(n=1, whiten=1, raw=int8)'),
  ('kmeans', 'v kmeans(n=1)'), ('directions', 'v kmeans(n=2, normalize=1, raw=int8)')
), tfit('training', column2);

CREATE TABLE parts AS SELECT tfit_part('v pca(n=1)', v) AS part FROM training;
