// Runs the analysis off the page's thread. Each message names a method, and brings a port to answer on.
/* global sqlite3InitModule */
importScripts("sqlite3.js", "papaparse.min.js");

// Without its .wasm file, sqlite3InitModule never settles. This reaches the page's onerror.
onunhandledrejection = ({ reason }) => reportError(reason);

const modules = Promise.all([sqlite3InitModule(), import("./analysis.js"), import("./sql.js")]);
let turn = modules.then(([sqlite3, { analysisOn }, { causeOf }]) => {
  return { analysis: analysisOn(new sqlite3.oo1.DB(":memory:")), causeOf };
});

// A call waits for the one before it, which may be reading a file.
onmessage = ({ data: { method, values }, ports: [port] }) => {
  turn = turn.then(async ({ analysis, causeOf }) => {
    try {
      port.postMessage({ result: await analysis[method](...values) });
    } catch (error) {
      port.postMessage({ error: causeOf(error) });
    }
    return { analysis, causeOf };
  });
};
