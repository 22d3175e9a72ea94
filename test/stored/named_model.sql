-- What made named_model.db:  ./dev shell test/stored/named_model.db <test/stored/named_model.sql
-- Never make that file again: it stands for data that users hold. A new format gets a new file.
PRAGMA page_size = 512;

CREATE TABLE stored AS SELECT tensor_model('{"coef": [1, 10], "feature_names": ["a", "b"]}') AS model;
