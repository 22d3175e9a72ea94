// Runs the JSON list of statements on standard input with the driver named, and prints their rows.
const fs = require("node:fs");
const tensor = require("sqlite-tensor");

const driver = require(process.argv[2]);
const db = driver.DatabaseSync
  ? new driver.DatabaseSync(":memory:", { allowExtension: true })
  : new driver(":memory:");
tensor.load(db);

const rows = JSON.parse(fs.readFileSync(0, "utf8")).flatMap((sql) => {
  const statement = db.prepare(sql);
  if (statement.reader !== false) return statement.all().map(Object.values);
  statement.run();
  return [];
});
console.log(JSON.stringify(rows));
