-- What made written.db:  ./dev shell test/stored/written.db <test/stored/written.sql
-- Never make that file again: it stands for data that users hold. A new format gets a new file.
PRAGMA page_size = 512;

CREATE TEMP TABLE training(y, price, day, iso, town);
INSERT INTO training VALUES ('$1', '1.000 €', '1/1/50 1:00 PM', '2024-01-01', 'St. Gallen.'),
                            ('$3', '3.000,0 €', '1/1/60', '2024-01-02', 'St. Gallen.');
CREATE TABLE stored AS
SELECT fit, (SELECT snapshot FROM tprofile('SELECT price FROM training')) AS snapshot,
       (SELECT tfit_part('iso date(parts=day)', iso) FROM training) AS part
FROM tfit('training', 'y label(unit=$), price number(unit=€, decimal=comma, invalid=missing, log=both),
  day date(format="%d/%m/%y %I:%M %p", pivot=1930, parts="year hour"), iso date(parts=day),
  town vocab(nocase=loose)');
