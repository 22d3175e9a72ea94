"""A model's bytes: read from docs/model-format.md alone, and damaged in every place."""

import ctypes
import sqlite3
import struct

import pytest
from forests import FILES, Split
from grown import sections

TREES = [Split(1, 0.5, Split(0, {2, 1}, 1.0, 2.0), 4.0, missing_left=True), 8.0]
XXH64 = ctypes.CDLL("libxxhash.so.0").XXH64
XXH64.argtypes, XXH64.restype = (ctypes.c_char_p, ctypes.c_size_t, ctypes.c_uint64), ctypes.c_uint64


def sealed(model):
    checksum = XXH64(model[16:], len(model) - 16, *struct.unpack_from("<Q", model))
    return model[:8] + struct.pack("<Q", checksum) + model[16:]


@pytest.fixture(params=FILES)
def model(request, db):
    return db.call("tensor_model", FILES[request.param](TREES, 2, ["a", "bc"]))


def test_trees(model):
    kind = 1 if b"XGBoost" in model else 2
    number, place = [None, ("f", "I"), ("d", "Q")][kind]
    assert struct.unpack_from("<4s4B8x4Id", model) == (b"TM\xf5\xff", 2, kind, 0, 4, 2, 1, 0, 2, 1)
    assert sealed(model) == model
    assert sections(model)[2:] == [
        b"", struct.pack("<3I", 2, 2, 5) + b"sasbc", b"", b"", b"", bytes(8), b"",
        struct.pack("<2I", 1, 2), struct.pack("<6I", 2, 3, 0, 2, 4, 0),
        struct.pack(f"<2I{number}2I{place}", 1, 8 + 1, 0.5, 0, 4, 0),
        struct.pack(f"<4{number}", 1, 2, 4, 8), struct.pack("<3I", 2, 1, 2), b"", b"",
        struct.pack(f"<4{number}", 2 / 3, 1 / 3, 0.5, 0.5)]


def test_a_linear_model(db):
    fit = db.one("SELECT tfit('a number, b number', 1, 2)")
    model = db.call("tensor_model", '{"coef": [[1, 2], [3, 4]], "intercept": 5, "link": "softmax", '
                    '"classes": [7, 0.5]}', fit)
    assert struct.unpack_from("<4x4B8x3I", model) == (1, 0, 2, 0, 2, 2, 2)
    assert sections(model) == [
        b"linear", b"classification", struct.pack("<3Icqcd", 2, 9, 18, b"i", 7, b"r", 0.5),
        b"", b"", b"", fit, struct.pack("<2d", 5, 5), struct.pack("<4d", 1, 3, 2, 4), *[b""] * 8]


@pytest.mark.parametrize("learner, kind", [("linear", 0), ("auto", 3)])
def test_version_2_has_means_and_only_it_may(db, learner, kind):
    model = db.one("SELECT model FROM ttrain('VALUES (1, 3), (2, 5), (6, 13)', "
                   "'column2 label, column1 number', 'model=' || ?)", learner)
    assert struct.unpack_from("<4x4B", model) == (2, kind, 0, 0)
    assert struct.unpack("<2d", sections(model)[8]) == (pytest.approx(2, abs=0.2), 3)
    for header in (1, kind, 0, 0), (2, 2, 0, 0), (2, 3, 0, 1):
        damaged = sealed(model[:4] + bytes(header) + model[8:])
        assert "damaged" in db.error("SELECT tensor_predict(?, 1)", damaged)


def test_any_other_length_is_an_error(db, model):
    for damaged in [model[:size] for size in range(4, len(model))] + [model + b"\0"]:
        assert "damaged" in db.error("SELECT tensor_predict(?, 1, 2)", damaged)


def test_a_later_version_is_named(db, model):
    assert "version 3" in db.error("SELECT tensor_predict(?, 1, 2)", model[:4] + b"\3" + model[5:])


@pytest.mark.parametrize("mask", [0x01, 0x84, 0xFF])
def test_a_damaged_byte_is_found_and_is_safe_under_a_new_checksum(db, model, mask):
    db.fill("t(a, bc)", [(i % 4, i % 3 or None) for i in range(400)])
    scored = 0
    for at in range(5, len(model)):
        damaged = model[:at] + bytes([model[at] ^ mask]) + model[at + 1:]
        assert "damaged" in db.error("SELECT tensor_model(?)", damaged)
        assert "damaged" in db.error("SELECT * FROM tpredict('t', ?)", damaged)
        for sql in ["SELECT count(prediction) FROM tpredict('t', ?)",
                    "SELECT length(tensor_explain(?, 1, 0))",
                    "SELECT length(tensor_model(?, NULL, 'iterations=1'))"]:
            try:
                assert db.one(sql, sealed(damaged)) > 0
                scored += 1
            except sqlite3.DatabaseError as error:
                assert str(error).startswith(("tpredict: ", "tensor_"))
            except UnicodeDecodeError as error:  # the message quotes a damaged name
                assert error.object.startswith(b"tpredict: ")
    assert scored > len(model)
