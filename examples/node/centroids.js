// The mean embedding of each topic, from and to Float32Array.
// usage: node centroids.js PATH/TO/tensor.so
const Database = require("better-sqlite3");

const db = new Database(":memory:");
db.loadExtension(process.argv[2]);

const toBlob = (vector) => Buffer.from(vector.buffer, vector.byteOffset, vector.byteLength);
// A copy, since a Buffer need not be aligned for floats.
const toVector = (blob) => new Float32Array(new Uint8Array(blob).buffer);

db.exec("CREATE TABLE notes(topic TEXT, embedding BLOB)");
const insert = db.prepare("INSERT INTO notes VALUES (?, ?)");
insert.run("cats", toBlob(Float32Array.of(1, 0, 2)));
insert.run("cats", toBlob(Float32Array.of(0, 1, 4)));
insert.run("dogs", toBlob(Float32Array.of(5, 5, 5)));

const centroids = db.prepare(`
  SELECT topic, tensor_raw(tmean(tensor_from_raw(embedding, 'float32'), 0), 'float32') AS centroid
  FROM notes GROUP BY topic ORDER BY topic`);
for (const { topic, centroid } of centroids.iterate()) {
  console.log(topic, toVector(centroid).join(" "));
}

// A JSON result is text.
console.log(JSON.parse(db.prepare("SELECT tuniques(topic) FROM notes").pluck().get()));
