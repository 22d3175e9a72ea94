-- Small models of two features, in each format and in the stored form.
INSERT INTO corpus SELECT 'xgboost', column1 FROM (VALUES
  ('{"version":[3, 4, 0], "learner":{"feature_names":["x", "word"],
  "objective":{"name":"binary:logistic"}, "learner_model_param":{"num_feature":"2",
  "base_score":"[5E-1]"}, "gradient_booster":{"name":"gbtree",
  "model":{"trees":[{"left_children":[1, 3, -1, -1, -1], "right_children":[4, 2, -1, -1, -1],
  "split_indices":[0, 1, 0, 0, 0], "split_conditions":[0.5, 0, 1.0, 2.0, 4.0], "default_left":[1,
  1, 0, 0, 0], "split_type":[0, 1, 0, 0, 0], "categories":[1, 2], "categories_nodes":[1],
  "categories_segments":[0], "categories_sizes":[2], "sum_hessian":[3, 2, 1, 1, 1],
  "tree_param":{"size_leaf_vector":"1"}}], "tree_info":[0], "iteration_indptr":[0, 1],
  "cats":{"enc":[{"values":[]}, {"offsets":[0, 1, 4, 6], "values":[97, 114, 101, 100, -61,
  -87]}]}}}}}'),
  ('{"version":[1, 7, 4], "learner":{"feature_names":[], "objective":{"name":"reg:squarederror"},
  "learner_model_param":{"num_feature":"2", "base_score":"0"}, "gradient_booster":{"name":"dart",
  "gbtree":{"model":{"trees":[{"left_children":[1, -1, -1], "right_children":[2, -1, -1],
  "split_indices":[1, 0, 0], "split_conditions":[0.5, 1.0, 2.0], "default_left":[0, 0, 0],
  "sum_hessian":[2, 1, 1], "tree_param":{"size_leaf_vector":"1"}}, {"left_children":[-1],
  "right_children":[-1], "split_indices":[0], "split_conditions":[0.5], "default_left":[0],
  "sum_hessian":[1], "tree_param":{"size_leaf_vector":"1"}}], "tree_info":[0, 0],
  "gbtree_model_param":{"num_parallel_tree":"1"}}}, "weight_drop":[0.5, 1]},
  "attributes":{"scikit_learn":"{}", "best_iteration":"0"}}}'),
  -- UBJSON, with vector leaves.
  (CAST(x'7b550776657273696f6e5b23550369026901690055076c6561726e65727b550d666561747572655f6e616d65' ||
  x'735b23550055096f626a6563746976657b55046e616d6553550e6d756c74693a736f667470726f627d55136c' ||
  x'6561726e65725f6d6f64656c5f706172616d7b550b6e756d5f6665617475726553550132550a626173655f73' ||
  x'636f72655355013055096e756d5f636c617373535501327d55106772616469656e745f626f6f737465727b55' ||
  x'046e616d6553550667627472656555056d6f64656c7b550574726565735b2355017b550d6c6566745f636869' ||
  x'6c6472656e5b235503690169ff69ff550e72696768745f6368696c6472656e5b235503690269ff69ff550d73' ||
  x'706c69745f696e64696365735b235503690169006900551073706c69745f636f6e646974696f6e735b246423' ||
  x'55033f0000003f80000040000000550c64656661756c745f6c6566745b235503690069006900550b73756d5f' ||
  x'6865737369616e5b235503690269016901550a747265655f706172616d7b551073697a655f6c6561665f7665' ||
  x'63746f72535501327d550c626173655f776569676874735b246423550600000000000000003f800000400000' ||
  x'0040800000404000007d5509747265655f696e666f5b23550169005510697465726174696f6e5f696e647074' ||
  x'725b235502690069017d7d7d7d' AS BLOB)));

INSERT INTO corpus SELECT 'lightgbm', column1 FROM (VALUES
('tree
num_tree_per_iteration=1
max_feature_idx=1
objective=binary sigmoid:2
feature_names=x word
feature_infos=[0:1] -1:1:2
Tree=0
num_leaves=3
split_feature=0 1
threshold=0.5 0
decision_type=10 9
left_child=1 -1
right_child=-3 -2
leaf_value=1.0 2.0 4.0
leaf_count=1 1 1
internal_count=3 2
cat_boundaries=0 1
cat_threshold=6

end of trees
[categorical_feature: 1]
pandas_categorical:[["a", "red", 7]]'),
('tree
num_tree_per_iteration=1
max_feature_idx=1
objective=regression
feature_names=

Tree=0
num_leaves=2
split_feature=1
threshold=0.5
decision_type=6
left_child=-1
right_child=-2
leaf_value=1.0 2.0
leaf_count=1 1
internal_count=2
is_linear=1
leaf_const=1 2
num_features=1 0
leaf_features=0
leaf_coeff=3
end of trees
'),
('tree
num_tree_per_iteration=1
max_feature_idx=1
objective=regression
feature_names=
average_output
Tree=0
num_leaves=2
split_feature=1
threshold=0.5
decision_type=8
left_child=-1
right_child=-2
leaf_value=1.0 2.0
leaf_count=1 1
internal_count=2

Tree=1
num_leaves=1
split_feature=
threshold=
decision_type=
left_child=
right_child=
leaf_value=8.0
leaf_count=1
internal_count=

end of trees
'));

INSERT INTO corpus SELECT 'linear', column1 FROM (VALUES
  ('{"coef":[1,-2e3]}'), ('{"coef":[0.5,1],"intercept":2,"link":"logistic"}'),
  ('{"coef":[[1,2],[-3,0.5]],"intercept":[1,0],"link":"softmax","classes":["é",2.5]}'));

INSERT INTO corpus SELECT 'model', tensor_model(input) FROM corpus
WHERE target IN ('xgboost', 'lightgbm', 'linear');
INSERT INTO corpus SELECT 'model', tensor_model('{"coef":[1,2]}', tfit('x zscore, word onehot', 1, 'red'));
-- Version 2: weights with their means, alone and as a blend, and trees that were grown here.
INSERT INTO corpus SELECT 'model', model
FROM (SELECT 'l2=1' AS given UNION ALL SELECT 'model=auto' UNION ALL SELECT 'rounds=2, leaves=2'),
     ttrain('SELECT column1 AS x, ''red'' AS word, column2 AS n FROM (VALUES (1, 2), (2, 5), (4, 3))',
            'n label, x number, word onehot', given);
