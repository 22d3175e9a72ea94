-- Counting, reducing and deduplicating a table. The homes are made up.
.import --csv sql/homes.csv homes
.mode box

.print tsum adds exactly, and tuniques ranks the commonest values, here with a top_k of 2:
SELECT tsum(price) AS total, tuniques(town, 2) AS commonest FROM homes;

.print treduce reads rows as a sparse tensor, here of town by rooms, and reduces the rooms away:
SELECT * FROM treduce('SELECT town, rooms, price FROM homes', 'rooms');

.print tdedup streams the first row of each key:
CREATE VIRTUAL TABLE firsts USING tdedup(homes, key=town);
SELECT * FROM firsts;
