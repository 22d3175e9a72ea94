-- Ranking, pasted text, narrow raw elements, and frames that drop rows.
SELECT tensor_argmax(:matrix), tensor_argmin(:labeled, 'user'), tensor_argmax(:sparse, 0), tensor_argmin(:sparse_vector)
SELECT tensor_topk(:vector, 3), tensor_topk(:labeled, 1), tensor_topk(:sparse_vector, 5)
SELECT tensor_softmax(:vector), tensor_softmax(:labeled, 'user'), tensor_fill(:matrix, 7), tensor_fill(:sparse, 7)
SELECT tensor_mask(:monthly, :flags), tensor_mask(:labeled_sparse, :positions), tensor_mask(:words, :sparse_vector)
SELECT tensor('{{1,2},{3,NULL}}'), tensor('[[1. 2.] [3. nan]]', 'float32'), tensor(char(160) || 'TRUE')
SELECT tensor_from_raw(:raw, 'bit'), tensor_from_raw(:raw, 'bfloat16'), tensor_raw(:vector, 'float16'), tensor_raw('[1.0,2]', 'uint8')
SELECT tvar(x) OVER w, tvar(v) OVER w, tmean(v, 1, i) OVER w FROM t WINDOW w AS (ROWS 1 PRECEDING)
SELECT tvar(v, 0) OVER w, tmean(s, 0, j) OVER w, tsum(:vector, 0) OVER w FROM t WINDOW w AS (ROWS 1 PRECEDING)
SELECT tvar(json_array(x, 9e300, 1e-300, 9007199254740993), 0) OVER (ROWS 1 PRECEDING) FROM t
