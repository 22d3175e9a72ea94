-- A tensor BLOB. Each kind of operation runs on one that decodes.
SELECT tensor_shape(:blob), tensor_dtype(:blob), tensor_layout(:blob)
SELECT must(tensor(tensor(:blob)) = tensor(:blob)) WHERE tensor_shape(:blob) <> '[]'
SELECT must(json_valid(tensor_axes(:blob))) WHERE tensor_axes(:blob) NOT NULL
SELECT must(json_valid(tensor_json(:blob)))
SELECT must(tensor(tensor_transpose(tensor_transpose(:blob))) = tensor(:blob)) WHERE tensor_shape(:blob) <> '[]'
SELECT coords, value, i0, i7, coord_labels FROM tensor_each(:blob) LIMIT 20
SELECT tensor(:blob, 'float32'), tensor(:blob, 'int32')
SELECT tensor(:blob, 'text'), tensor(:blob, 'bool')
SELECT tensor(tensor_npy(:blob)), length(tensor_raw(:blob, 'float64'))
SELECT tensor_sparse(:blob)
SELECT tensor_dense(:blob), tensor_dense(:blob, 'nan')
SELECT tensor_sparse(tensor_indices(:blob), tensor_values(:blob), tensor_shape(:blob))
SELECT tensor_csr(:blob, 'indices'), tensor_csr(:blob, 'data'), tensor_csr(:blob, 'indptr')
SELECT tensor_libsvm(:blob, 1, 1), tensor_bars(:blob)
SELECT tensor_batch_size(:blob, :blob), tensor_at(:blob, -1), tensor_at(:blob, 0, 1)
SELECT tensor_slice(:blob, -1, 1), tensor_slice(:blob, 0, -2, -1)
SELECT tensor_take(:blob, -1, '[1,0]'), tensor_select(:blob, 0, 0)
SELECT tensor_select(:blob, 'b', 'x'), tensor_rename(:blob, 'a', 'c')
SELECT tensor_label(:blob, '[]'), tensor_label(:blob, tensor_axes(:blob))
SELECT tensor_reshape(:blob, '[-1]'), tensor_reshape(:blob, '[2,-1]')
SELECT tensor_concat(0, :blob, :blob), tensor_concat(-1, :blob, '[[1],[2]]')
SELECT tensor_matmul(:blob, tensor_transpose(:blob))
SELECT tensor_matmul(:blob, '[[1],[2],[3]]')
SELECT tensor_unique(:blob), tensor_ngrams(:blob, 1, 3)
SELECT tensor_abs(:blob), tensor_sqrt(:blob), tensor_square(:blob), tensor_digamma(:blob)
SELECT tensor_add(:blob, :blob), tensor_mul(:blob, 2), tensor_div(:blob, '[1,2,3]')
SELECT tensor_sub(:blob, tensor_transpose(:blob))
SELECT tensor_mod(:blob, :blob), tensor_pow(:blob, :blob)
SELECT tensor_where(tensor_less(:blob, :blob), :blob, :blob)
SELECT tensor_sum(:blob), tensor_sum(:blob, 0), tensor_sum(:blob, -1, 1)
SELECT tensor_mean(:blob, 0), tensor_min(:blob, -1), tensor_max(:blob)
SELECT tensor_logsumexp(:blob, 0), tensor_any(:blob, -1), tensor_prod(:blob, 0)
SELECT tensor_argmax(:blob), tensor_argmin(:blob, 0), tensor_argmax(:blob, -1)
SELECT tensor_topk(:blob, 2), tensor_softmax(:blob), tensor_softmax(:blob, 0)
SELECT tensor_fill(:blob, 1), tensor_mask(:blob, '[1,0]')
SELECT tensor_mask('[1,2,3]', :blob)
SELECT length(tensor_raw(:blob, 'float16')), length(tensor_raw(:blob, 'int8'))
SELECT tensor_from_raw(:blob, 'bit'), tensor_from_raw(:blob, 'bfloat16')
SELECT tvar(:blob) OVER w, tvar(:blob, 0) OVER w, tmean(:blob, 0, 0.5) OVER w FROM two WINDOW w AS (ROWS CURRENT ROW)
SELECT tensor_sum('[[1,2],[3,4]]', :blob)
SELECT tensor_take('[1,2,3]', 0, :blob), tensor_reshape('[1,2,3,4]', :blob)
SELECT tmean(:blob), tvar(:blob), tmin(:blob), tsize(:blob), tsum(:blob) FROM two
SELECT tmean(:blob, 0), tvar(:blob, 0), tmax(:blob, 0), tsize(:blob, 0), tsum(:blob, 0) FROM two
SELECT tuniques(:blob), tquantiles(:blob, 3), thistogram(:blob, '[0,2]') FROM two
SELECT must(json_valid(tcounts(:blob, 3))) FROM two
SELECT thistogram(1, :blob)
SELECT tcovariance(:blob) FROM two
SELECT tstack(:blob) FROM two
SELECT tensor_apply(tfit('a zscore', :blob), :blob) FROM two
SELECT tensor_apply(tfit('a onehot, b tfidf, c hash(n=4)', :blob, :blob, :blob), :blob, :blob, :blob) FROM two
