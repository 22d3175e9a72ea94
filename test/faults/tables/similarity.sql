SELECT *, query FROM tnearest('SELECT i, v FROM points', '[[1,2,3],[3,2,1]]', 3)
SELECT * FROM tnearest('SELECT i, s FROM points', tensor_sparse('[[1,0,0,2],[0,0,0,0]]'), 2, 'distance')
SELECT * FROM tnearest('SELECT i, bare FROM points', '[1,2,3]', 2, 'dot', 'float32')
SELECT * FROM tneighbors('SELECT i, v FROM points', 2)
SELECT * FROM tneighbors('SELECT i, s FROM points', 2, 'dot')
SELECT i FROM points_apart
SELECT i FROM points_recent
SELECT tensor_fit_json(fit), tensor_apply(fit, '[1,2,3]', '[1,0,0,2]'), tensor_apply(fit, NULL, NULL) FROM tfit('points', 'v pca(whiten=1), s kmeans(n=3, normalize=1)')
SELECT tensor_feature_names(fit) FROM tfit('points', 'bare kmeans(n=5, raw=float32), v pca(n=1, missing=3)')
