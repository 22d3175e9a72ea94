-- The options of ttrain.
SELECT loss, cv_loss, tensor_model_json(model) FROM ttrain('source', 'i label, j number, word onehot', :text)
SELECT loss, cv_loss, tensor_model_json(model) FROM ttrain('source', 'n label, x zscore(fill=0), note tfidf', :text)
