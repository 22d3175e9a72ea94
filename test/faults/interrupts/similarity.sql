tensor_normalize(:matrix)
tensor_matmul(:sparse, :sparse)
tnearest('SELECT i, tensor_add(value, i) FROM counting, operand WHERE name = ''row'' LIMIT 100', :matrix)
tneighbors('SELECT i, tensor_add(value, i) FROM counting, operand WHERE name = ''row'' LIMIT 300')
