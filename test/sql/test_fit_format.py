"""A fit's bytes: read from docs/fit-format.md alone, and damaged in every place."""

import sqlite3
import struct
from collections import namedtuple

import pytest

from support import Decoded, folds_of, xxh3

SPEC = """a number(missing=?), b zscore, c scale01, d buckets(n=3), e vocab(oov_buckets=2),
          f onehot, g hash(n=4), h tfidf(norm=l2)"""
ROWS = [
    (1, "[1,2]", 0, 1.5, "short", "x", "p", "one two"),
    ("?", "[3,6]", 8, 2.5, "a rather long word", "y", "q", "two"),
]
Record = namedtuple(
    "Record", "kind variant reserved offset width body name markers text entries slots buckets "
    "seed count parameters item",
)


@pytest.fixture
def fit(db):
    db.fill("t(a, b, c, d, e, f, g, h)", ROWS)
    return db.one("SELECT tfit(?, a, b, c, d, e, f, g, h) FROM t", SPEC)


def column(fit, position):
    """Its record, and where its slots start."""
    record = Record(*struct.unpack_from("<BBH9I2Q2I", fit, 32 + 64 * position))
    return record, (record.body + record.name + record.markers + 15) // 16 * 16


def patched(fit, at, new):
    return fit[:at] + new + fit[at + len(new) :]


def test_the_header_and_statistics(fit):
    header = struct.unpack_from("<4sB3s4IQ", fit)
    assert header == (b"TF\xf5\xff", 3, bytes(3), len(fit), 8, 14, 1, 2)
    record, _ = column(fit, 0)
    assert (fit[record.body :][:3], record.count) == (b"a?\0", 1)
    assert struct.unpack_from("<QddQdd", fit, column(fit, 1)[1]) == (2, 2, 1, 2, 4, 2)
    assert struct.unpack_from("<2d", fit, column(fit, 3)[1]) == (2.5, 2.5)


def test_the_index(fit):
    record, slots = column(fit, 4)
    ends = slots + 16 * record.slots + 8 * record.entries
    words = struct.pack("<2I", 5, 23) + b"shorta rather long word"
    assert fit[ends:].startswith(words) and record.seed == xxh3(words)
    expected = [bytes(16)] * record.slots
    for number, word in enumerate([b"short", b"a rather long word"], 1):
        digest = xxh3(word, record.seed)
        at = (digest >> 32) * record.slots >> 32
        while any(expected[at]):
            at = (at + 1) % record.slots
        short = struct.pack("<11sBI", word, len(word), number)
        expected[at] = short if len(word) <= 11 else struct.pack("<Q3xBI", digest, 255, number)
    assert fit[slots:].startswith(b"".join(expected))


def test_any_other_length_is_an_error(db, fit):
    for damaged in [fit[:size] for size in range(len(fit))] + [fit + b"\0"]:
        assert "fit" in db.error("SELECT tensor_apply_column(?, 'a', 1)", damaged)


def test_a_later_version_is_named(db, fit):
    assert "version 1 to 3, not 4" in db.error("SELECT tensor_fit_json(?)", patched(fit, 4, b"\4"))


@pytest.mark.parametrize("number", [1, 3])
def test_an_index_with_no_empty_slot_is_an_error(db, fit, number):
    record, slots = column(fit, 4)
    damaged = patched(fit, slots, struct.pack("<12xI", number) * record.slots)
    assert "damaged" in db.error("SELECT tensor_apply_column(?, 'e', 'new')", damaged)


@pytest.mark.parametrize("mask", [0x01, 0x80, 0xFF])
def test_any_damaged_byte_gives_an_error_or_a_valid_result(db, fit, mask):
    # All of the header but its rows, version and flag, and each record's offset, width and body.
    checked = {*range(4), *range(6, 24),
               *(32 + 64 * i + at for i in range(8) for at in range(2, 16))}
    for at in range(len(fit)):
        damaged = patched(fit, at, bytes([fit[at] ^ mask]))
        try:
            result = db.call("tensor_apply", damaged, *ROWS[1])
            assert at not in checked and Decoded(result).shape == (14,)
            assert db.call("tensor_layout", result) == "sparse"
        except sqlite3.OperationalError as error:
            assert str(error).startswith("tensor_apply: ")
        except UnicodeDecodeError as error:  # the message quotes a damaged name
            assert error.object.startswith(b"tensor_apply: ")
        for call in "fit_json(?)", "feature_names(?)", "apply_column(?, 'h', 'two one')":
            try:
                assert db.one(f"SELECT length(tensor_{call})", damaged) > 0
            except sqlite3.OperationalError as error:
                assert "fit" in str(error) or "tokenizer" in str(error)


NEW_SPEC = """y label, a robust(fill=1, log=1, indicator=1),
              b date(format=%d/%m/%y, fill=mean, scale=1),
              c buckets(n=2, fill=median), d onehot(fold=1), e tfidf(stop="b a", ngrams=1-2)"""
NEW_ROWS = [(1, "[1,2]", "1/2/03", 4, "X", "c d"), (0, "[3,6]", None, 2.5, "y", "a d")]


def ending_of(fit, position):
    """A column's parameters and its item."""
    record, slots = column(fit, position)
    end = len(fit) if position + 1 == fit[12] else column(fit, position + 1)[0].body
    return fit[end - record.item - record.parameters:end - record.item], fit[end - record.item:end]


def test_the_parameters(db):
    db.fill("t(y, a, b, c, d, e)", NEW_ROWS)
    fit = db.one("""SELECT fit FROM tfit('t', 'y label, c  NUMBER(fill=7, raw=float32),
        e tfidf(tokenizer=ascii, stop="b a", chars=2-3), d target(smooth=0, folds=2)')""")
    assert ending_of(fit, 1) == (struct.pack("<4B12sd", 0, 3, 0, 0, b"float32", 7),
                                 b"c number(fill=7, raw=float32)")
    assert ending_of(fit, 2)[0] == struct.pack(
        "<4x4B3I5s2I2s", 0, 1, 1, 2, 0, 5, 2, b"ascii", 1, 2, b"ab")
    outside = [0, 1] if folds_of(2, 2)[0] == 0 else [1, 0]
    digest = sum(xxh3(struct.pack("<2Qd", row, xxh3(word), label))
                 for row, (word, label) in enumerate([(b"X", 1), (b"y", 0)]))
    assert ending_of(fit, 3)[0] == struct.pack(
        "<2I10dQ", 0, 2, 0, 0.5, *outside, 1, *outside, 0, *outside, digest % 2**64)


def test_the_spellings(db):
    db.fill("t(x)", [("True",), ("True",), ("TRUE",), ("007",), ("007",), ("8",)])
    fit = db.one("SELECT tfit('x vocab(nocase=1)', x) FROM t")
    record, slots = column(fit, 0)
    text = fit[slots + 16 * record.slots + 12 * record.entries:][:record.text]
    assert record.variant == 1
    assert text == struct.pack("<8s3I8s2I", b"true0078", 4, 7, 8, b"True0078", 0, 1)


def test_the_bytes_of_a_part(db):
    db.fill("t(x, w)", [(3, "ab"), (3, "ab"), (0.5, None)])
    spec = b"x scale01(fill=median), w vocab"
    assert db.one("SELECT tfit_part(?, x, w) FROM t", spec.decode()) == (
        b"TP\xf5\xff\2\0\0\0" + bytes([len(spec)]) + spec + b"\3"
        + struct.pack("<5B2dBdBq", 3, 0, 1, 1, 3, 0.5, 3, 3, 0.5, 4, 3) + b"\2\2ab\2\0")
    assert db.one("SELECT tfit_part('x zscore', 3)").endswith(
        struct.pack("<2d2q48x3BQ3BQ", 3, 3, 1, 1, 0, 34, 1, 3, 0, 34, 1, 9))


@pytest.mark.parametrize("mask", [0x01, 0x82])
@pytest.mark.parametrize("made, uses", [
    (f"tfit('{NEW_SPEC}, f target(folds=2)', y, a, b, c, d, e, d)",
     ["tensor_apply(?, NULL, '2/2/03', 3, 'x', 'a c d', 'y')", "tensor_fit_json(?)",
      "tensor_feature_names(?)"]),
    (f"tfit_part('{NEW_SPEC}, f zscore', y, a, b, c, d, e, json_array(y, 1, 2, 3, 4, 5, 6, 7, 8))",
     ["tensor_fit_json(tensor_fit(?))"]),
])
def test_damage_to_the_newer_kinds_and_to_parts_is_an_error_or_harmless(db, made, uses, mask):
    db.fill("t(y, a, b, c, d, e)", NEW_ROWS)
    whole = db.one(f"SELECT {made} FROM t")
    refused = 0
    for at in range(len(whole)):
        damaged = patched(whole, at, bytes([whole[at] ^ mask]))
        for use in uses:
            try:
                assert db.one(f"SELECT length({use})", damaged)
            except (sqlite3.OperationalError, sqlite3.DataError, UnicodeDecodeError):
                refused += 1
    assert len(whole) / 4 < refused < len(whole) * len(uses)
    for size in range(4, len(whole)):
        assert "damaged" in db.error(f"SELECT {uses[0]}", whole[:size])
