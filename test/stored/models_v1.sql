-- What made models_v1.db:  ./dev shell test/stored/models_v1.db <test/stored/models_v1.sql
-- Never make that file again: it stands for data that users hold. A new format gets a new file.
PRAGMA page_size = 512;

CREATE TABLE t(x, word);
INSERT INTO t VALUES (0, 'red'), (0, 'a'), (2, 'red'), (2, 'red');

CREATE TABLE models(name TEXT PRIMARY KEY, model BLOB);
INSERT INTO models SELECT column1, tensor_model(column2) FROM (VALUES
('xgboost', '{"version":[3, 1, 0], "learner":{"feature_names":["x", "word"],
  "objective":{"name":"binary:logistic"}, "learner_model_param":{"num_feature":"2",
  "base_score":"[5E-1]"}, "gradient_booster":{"name":"gbtree",
  "model":{"trees":[{"left_children":[1, 3, -1, -1, -1], "right_children":[4, 2, -1, -1, -1],
  "split_indices":[0, 1, 0, 0, 0], "split_conditions":[0.5, 0, 1.0, 2.0, 4.0], "default_left":[1,
  1, 0, 0, 0], "split_type":[0, 1, 0, 0, 0], "categories":[1, 2], "categories_nodes":[1],
  "categories_segments":[0], "categories_sizes":[2], "sum_hessian":[3, 2, 1, 1, 1],
  "tree_param":{"size_leaf_vector":"1"}}], "tree_info":[0], "iteration_indptr":[0, 1],
  "cats":{"enc":[{"values":[]}, {"offsets":[0, 1, 4, 6], "values":[97, 114, 101, 100, -61,
  -87]}]}}}}}'),
('vector leaves', '{"version":[2, 1, 0], "learner":{"feature_names":[], "objective":{"name":"multi:softprob"},
  "learner_model_param":{"num_feature":"2", "base_score":"0", "num_class":"2"},
  "gradient_booster":{"name":"gbtree", "model":{"trees":[{"left_children":[1, -1, -1],
  "right_children":[2, -1, -1], "split_indices":[1, 0, 0], "split_conditions":[0.5, 1.0, 2.0],
  "default_left":[0, 0, 0], "sum_hessian":[2, 1, 1], "tree_param":{"size_leaf_vector":"2"},
  "base_weights":[0.0, 0, 1, 2, 4, 3]}], "tree_info":[0], "iteration_indptr":[0, 1]}}}}'),
('lightgbm', 'tree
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
('linear leaves', 'tree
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
('average', 'tree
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
'),
('linear', '{"coef":[[1,2],[-3,0.5]],"intercept":[1,0],"link":"softmax","classes":["é",2.5]}'));
INSERT INTO models SELECT 'with a fit', tensor_model('{"coef":[1,2,4],"intercept":8}', fit)
FROM tfit('t', 'x zscore, word onehot');

CREATE VIEW current AS SELECT model FROM models WHERE name = 'with a fit';
CREATE VIRTUAL TABLE scored USING tpredict(t, model=current);
