-- From a CSV file to a prediction. The homes are made up, and their prices are in thousands.
.import --csv sql/homes.csv homes
.mode box

.print tprofile says what each column holds:
SELECT name, type, missing, bars, spec FROM tprofile('homes');

.print ttrain prepares the columns and trains a model, here without every fifth row:
CREATE VIEW train AS SELECT * FROM homes WHERE id % 5 != 0;
CREATE VIEW test AS SELECT * FROM homes WHERE id % 5 = 0;
CREATE TABLE current AS SELECT * FROM ttrain('train', 'price label, *');
SELECT rows, round(sqrt(loss), 1) AS rmse FROM current;

.print tevaluate judges it on the rows that were held out, beside the best constant guess:
SELECT metric, round(value, 3) AS value, round(baseline, 3) AS baseline
FROM tevaluate('test', (SELECT model FROM current)) WHERE metric != 'rows';

.print The model holds its preparation, so it takes a raw row:
CREATE VIEW offer AS
SELECT tensor_record('{"rooms": 3, "area": 95, "town": "Bern", "listed": "2026-01-05"}') AS home;
SELECT round(tensor_predict(model, home)) AS price FROM current, offer;

.print tensor_explain says what each column adds to that price:
SELECT json_extract(tensor_axes(parts), '$[0].feature[' || i0 || ']') AS feature, round(value) AS adds
FROM (SELECT tensor_explain(model, home) AS parts FROM current, offer), tensor_each(parts);
