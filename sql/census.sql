-- From the raw census income files to training batches. Run it where adult.data and adult.test are:
-- Barry Becker and Ronny Kohavi, UCI Machine Learning Repository, doi:10.24432/C5XW20, CC BY 4.0.
-- The shell warns about the blank line that ends each file, and the WHERE clauses leave it out.
CREATE TABLE train(age, job, weight, education, years, marital, occupation, family, race, sex, gain, loss, hours, country, income);
CREATE TABLE test AS SELECT * FROM train;
.import --csv adult.data train
-- Its first line is not data.
.import --csv --skip 1 adult.test test

CREATE TABLE model AS SELECT tfit('age zscore, job onehot(missing=?), years scale01, marital onehot, occupation onehot(missing=?),
    family onehot, sex vocab, gain number, loss number, hours buckets(n=10), country onehot(top_k=10, missing=?)',
  age, job, years, marital, occupation, family, sex, gain, loss, hours, country) AS fit FROM train WHERE income IS NOT NULL;

CREATE VIEW train_rows AS SELECT tensor_apply(fit, age, job, years, marital, occupation, family, sex, gain, loss, hours, country) AS x,
  income LIKE '%>50K%' AS label FROM train, model WHERE income IS NOT NULL;
CREATE VIEW test_rows AS SELECT tensor_apply(fit, age, job, years, marital, occupation, family, sex, gain, loss, hours, country) AS x,
  income LIKE '%>50K%' AS label FROM test, model WHERE income IS NOT NULL;

-- 51 is the fit's width: SELECT json_extract(tensor_fit_json(fit), '$.width') FROM model.
CREATE VIRTUAL TABLE train_batches USING tbatch(train_rows, size=4096, sparse_float='x(51)', carry='label(int32)');
CREATE VIRTUAL TABLE test_batches USING tbatch(test_rows, size=4096, sparse_float='x(51)', carry='label(int32)');
SELECT count(*) || ' batches of ' || sum(batch_size) || ' training rows' FROM train_batches;
