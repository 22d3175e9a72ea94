// Runs an Analysis off the page's thread. Each message names a method, and brings a port to answer on.
/* global sqlite3InitModule */
importScripts("sqlite3.js");

// Without its .wasm file, sqlite3InitModule never settles. This reaches the page's onerror.
onunhandledrejection = ({ reason }) => reportError(reason);

const ready = Promise.all([sqlite3InitModule(), import("./analysis.js")]).then(
  ([sqlite3, { Analysis }]) => new Analysis(new sqlite3.oo1.DB(":memory:")),
);

onmessage = async ({ data: { method, argument }, ports: [port] }) => {
  try {
    port.postMessage({ result: await (await ready)[method](argument) });
  } catch (error) {
    port.postMessage({ error: error.message.replace(/^sqlite result code \d+: */, "") });
  }
};
