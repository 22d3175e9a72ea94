"""The census job from raw files to a served prediction. TENSOR_DATA names the files' directory."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
import scipy.sparse

from support import EXTENSION, ROOT, Decoded, connect, shell_command

DATA = os.environ.get("TENSOR_DATA")
pytestmark = pytest.mark.skipif(not DATA, reason="TENSOR_DATA is not set")

# The fifth row of adult.test, as a person would type it. Its job and occupation are unknown.
ROW = 4
TYPED = [18, None, 10, "Never-married", "?", "Own-child", "Female", 0, 0.0, "30", "United-States"]

SERVER = """
import json, sqlite3, sys
import numpy as np, scipy.sparse, xgboost

extension, database, model, typed = sys.argv[1:]
db = sqlite3.connect(database)
db.enable_load_extension(True)
db.load_extension(extension)
db.execute("PRAGMA trusted_schema=OFF")
indices, values, shape = db.execute(
    "SELECT tensor_raw(tensor_indices(x), 'int64'), tensor_raw(tensor_values(x), 'float32'),"
    "  tensor_shape(x) FROM (SELECT tensor_apply(fit" + ", ?" * 11 + ") AS x FROM model)",
    json.loads(typed),
).fetchone()
indices = np.frombuffer(indices, np.int64)
row = scipy.sparse.csr_matrix(
    (np.frombuffer(values, np.float32), indices, [0, len(indices)]), (1, *json.loads(shape))
)
prediction = xgboost.Booster({"nthread": 1}, model_file=model).predict(xgboost.DMatrix(row))
print(json.dumps([indices.tolist(), values.hex(), prediction.tobytes().hex()]))
"""


def read_batches(db, table):
    matrices, labels = [], []
    for x, label, *parts in db.rows(
        "SELECT x, label, tensor_csr(x, 'data'), tensor_csr(x, 'indices'), tensor_csr(x, 'indptr')"
        f" FROM {table}"
    ):
        parts = tuple(Decoded(part).values for part in parts)
        matrices.append(scipy.sparse.csr_matrix(parts, Decoded(x).shape))
        labels.append(Decoded(label).values)
    return scipy.sparse.vstack(matrices, "csr"), np.concatenate(labels)


def test_train_on_batches_and_serve_one_row(tmp_path):
    xgboost = pytest.importorskip("xgboost")
    database, model = tmp_path / "census.db", tmp_path / "model.json"
    shell = subprocess.run(
        shell_command("-bail", database),
        input=(ROOT / "sql" / "census.sql").read_text(),
        cwd=DATA, capture_output=True, text=True,
    )
    assert shell.stdout == "8 batches of 32561 training rows\n", shell.stderr

    db = connect(database)
    train, train_labels = read_batches(db, "train_batches")
    test, test_labels = read_batches(db, "test_batches")
    db.close()
    assert (train.shape, test.shape) == ((32561, 51), (16281, 51))

    settings = {"objective": "binary:logistic", "tree_method": "hist", "nthread": 1}
    booster = xgboost.train(settings, xgboost.DMatrix(train, train_labels), 60)
    booster.save_model(model)
    predictions = booster.predict(xgboost.DMatrix(test))
    assert np.mean((predictions > 0.5) == test_labels) > 0.865

    served = subprocess.check_output(
        [sys.executable, "-c", SERVER, EXTENSION, database, model, json.dumps(TYPED)]
    )
    row = test[ROW]
    assert json.loads(served) == [
        row.indices.tolist(), row.data.tobytes().hex(), predictions[ROW].tobytes().hex()
    ]
