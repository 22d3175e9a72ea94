-- Ranking and its kin.
tensor_argmax(:vector)
tensor_argmin(:sparse, 1)
tensor_topk(:vector, 5)
tensor_topk(:matrix, 1000)
tensor_softmax(:matrix, 0)
tensor_fill(:vector, 0)
tensor_mask(:vector, :vector)
tensor_raw(:vector, 'float16')
