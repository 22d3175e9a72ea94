// The page's end of a worker. Ending the worker is the one way to stop its work and free its memory.

/** @typedef {import("./analysis.js").Analysis} Analysis */

export class Connection {
  worker = new Worker("worker.js");
  isClosed = false;
  /** @type {Promise<never>} */
  failure = new Promise((_, reject) => {
    this.worker.onerror = () => {
      reject(new Error("SQLite did not start. Serve the directory that ./dev wasm builds."));
    };
  });

  /** Calls a method of the worker's analysis. Once the connection is closed, no call settles.
   * @template {keyof Analysis} Method
   * @param {Method} method
   * @param {Parameters<Analysis[Method]>} values
   * @returns {Promise<Awaited<ReturnType<Analysis[Method]>>>} */
  ask(method, ...values) {
    const { port1, port2 } = new MessageChannel();
    this.worker.postMessage({ method, values }, [port2]);
    const answer = new Promise((resolve, reject) => {
      port1.onmessage = ({ data: { result, error } }) => {
        port1.close();
        if (this.isClosed) return;
        if (error) reject(new Error(error));
        else resolve(result);
      };
    });
    return Promise.race([answer, this.failure]);
  }

  close() {
    this.isClosed = true;
    this.worker.terminate();
  }
}

/** @template {keyof Analysis} Method
 * @typedef {Awaited<ReturnType<Analysis[Method]>>} Result */
