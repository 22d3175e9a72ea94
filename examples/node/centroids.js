// The mean embedding of each topic, from and to Float32Array.
const Database = require("better-sqlite3");
const { fromTensor, load, toTensor } = require("sqlite-tensor");

const db = new Database(":memory:");
load(db);

db.exec("CREATE TABLE notes(topic TEXT, embedding BLOB)");
const insert = db.prepare("INSERT INTO notes VALUES (?, ?)");
insert.run("cats", toTensor(Float32Array.of(1, 0, 2)));
insert.run("cats", toTensor(Float32Array.of(0, 1, 4)));
insert.run("dogs", toTensor(Float32Array.of(5, 5, 5)));

const centroids = db.prepare(`
  SELECT topic, tmean(embedding, 0) AS centroid FROM notes GROUP BY topic ORDER BY topic`);
for (const { topic, centroid } of centroids.iterate()) {
  console.log(topic, fromTensor(centroid).data.join(" "));
}

// A JSON result is text.
console.log(JSON.parse(db.prepare("SELECT tuniques(topic) FROM notes").pluck().get()));
