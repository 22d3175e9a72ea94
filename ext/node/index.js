// Finds this platform's binary in the package, and loads it into a connection.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const { fromTensor, toTensor } = require("./tensors.js");

/** @type {Partial<Record<NodeJS.Platform, string>>} */
const FILES = { darwin: "tensor.dylib", win32: "tensor.dll" };

/** @type {typeof import("./types").getLoadablePath} */
function getLoadablePath() {
  const platform = `${process.platform}-${process.arch}`;
  const file = path.join(__dirname, "binaries", platform, FILES[process.platform] ?? "tensor.so");
  if (!fs.existsSync(file)) {
    throw new Error(
      `this copy of sqlite-tensor has no binary for ${platform}; install it from its git URL, ` +
        "with scripts allowed, to compile one",
    );
  }
  return file;
}

/** @type {typeof import("./types").load} */
function load(db) {
  db.loadExtension(getLoadablePath());
}

module.exports = { fromTensor, getLoadablePath, load, toTensor };
