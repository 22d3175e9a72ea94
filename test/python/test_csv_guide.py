"""The guide from CSV to model, run as it is written."""

import subprocess

import pytest
import scipy.sparse

from support import code_of, shell_command


def test_the_csv_guide_serves_the_rows_that_it_trained_on(package, tmp_path, monkeypatch):
    xgboost = pytest.importorskip("xgboost")
    monkeypatch.chdir(tmp_path)
    with_a_blank_line = code_of("guides/csv-to-model.md", "sql").replace("yes\n')", "yes\n\n')")
    subprocess.run(
        shell_command("-bail", "people.db"),
        input=with_a_blank_line, text=True, capture_output=True, check=True,
    )
    guide = {}
    exec(code_of("guides/csv-to-model.md", "python"), guide)
    assert guide["db"].execute("SELECT count(*) FROM people").fetchall() == [(5,)]
    typed = [(30, "Sales", 0), (50, "Tech", 5000), (None, None, 0), (40.0, "Sales", 0)]
    expected = [{0: 0, 1: 1, 3: 0}, {0: 1, 2: 1, 3: 5000}, {3: 0}, {0: 0.5, 1: 1, 3: 0}]
    trained = xgboost.DMatrix(guide["x"]).get_data()
    served = scipy.sparse.vstack([guide["features"](*row).get_data() for row in typed], "csr")
    guide["db"].close()
    for matrix in trained, served:
        assert [dict(zip(row.indices, row.data)) for row in matrix] == expected
