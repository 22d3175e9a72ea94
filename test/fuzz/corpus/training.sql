INSERT INTO corpus SELECT 'training', column1 FROM (VALUES
  ('l2=0.5, folds=3'), ('task=classification,balanced=1'), ('weight="n", L2 = 1e300'),
  ('task=regression, l2=0, weight=j'), (''),
  ('model=trees, rounds=2, rate=1, leaves=3, depth=2, min_rows=1, l2=0'), ('model=auto, seed=7'),
  ('quantile=0.9, column_share=0.5, rounds=1'), ('folds=2, group=word'), ('time=i, rate=0.9'));
