-- A number is a vector of length 1, so these fits accept what the targets apply them to.
CREATE TEMP TABLE vector_specs AS VALUES
  ('a pca(n=1, whiten=1, raw=float32), b kmeans(n=2, seed=3, iterations=2, normalize=1)');
INSERT INTO corpus SELECT 'spec', column1 FROM vector_specs;
INSERT INTO corpus SELECT 'fit', tfit(column1, x, x) FROM vector_specs, training;
INSERT INTO corpus SELECT 'part', tfit_part('v pca', json_array(x, 1, x * x)) FROM training;
