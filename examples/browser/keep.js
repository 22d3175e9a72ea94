// Offers what a person can take away: the model, its predictions and the SQL.
import { byId, counted, download, onFile, reportingTo } from "./dom.js";

/** @param {File} file */
const predictionsName = ({ name }) => `${name.replace(/\.\w+$/, "")}-predictions.csv`;

/** @param {import("./connection.js").Connection} connection
 * @param {File} file
 * @param {import("./connection.js").Result<"train">} model */
export function offerDownloads(connection, file, { bytes, sql, answerColumn }) {
  byId("scoring").textContent =
    `SELECT key, ${answerColumn} FROM tpredict('data', readfile('model.tensor'));`;
  byId("sql").textContent = sql;
  byId("other-status").textContent = byId("other-error").textContent = "";
  byId("save-other").hidden = true;
  byId("save-model").onclick = () => download("model.tensor", new Blob([bytes]));
  byId("save-sql").onclick = () => download("train.sql", new Blob([sql]));
  byId("save-predictions").onclick = () =>
    reportingTo("other-error", async () => {
      download(predictionsName(file), await connection.ask("predictOwnFile"));
    });

  onFile("other", async (other) => {
    byId("save-other").hidden = true;
    byId("other-status").textContent = `Reading ${other.name}…`;
    const predicted = await connection
      .ask("predictOtherFile", other)
      .finally(() => (byId("other-status").textContent = ""));
    const { rows, unseen } = predicted;
    byId("other-status").textContent =
      `Predicted ${counted(rows, "row")} of ${other.name}.` +
      (unseen
        ? ` A value was not seen in training in ${counted(unseen, "row")}: see the last column.`
        : "");
    byId("save-other").onclick = () => download(predictionsName(other), predicted.file);
    byId("save-other").hidden = false;
    byId("save-other").focus();
  });
}
