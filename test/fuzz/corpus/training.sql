INSERT INTO corpus SELECT 'training', column1 FROM (VALUES
  ('l2=0.5, folds=3'), ('task=classification,balanced=1'), ('weight="n", L2 = 1e300'),
  ('task=regression, l2=0, weight=j'), (''));
