"""named_model.db holds a model of version 2 that reads a vector's labels. Change no value."""

import pytest

from support import open_stored


@pytest.fixture
def db(tmp_path):
    yield from open_stored("named_model.db", tmp_path)


def test_a_labeled_vector_is_aligned(db):
    vector = db.call("tensor_label", "[1, 2]", '[{"f": ["b", "a"]}]')
    assert db.one("SELECT tensor_predict(model, ?) FROM stored", vector) == 12
