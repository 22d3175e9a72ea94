"""Raw elements, .npy files, CSR arrays and LIBSVM lines, against NumPy and SciPy."""

import io
import sqlite3
import struct

import numpy as np
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

from samples import arrays, masked
from support import NUMERIC_DTYPES, connect, encode

DB = connect()
WIDENED = {
    **{dtype: dtype for dtype in NUMERIC_DTYPES},
    **dict.fromkeys(["int8", "uint8", "int16", "uint16"], "int32"),
    "uint32": "int64", "uint64": "int64", "float16": "float32",
}


def saved(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


def with_header(header, data=b""):
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header.encode() + data


def random_array(dtype, shape):
    """Of random bits, so that floats include NaNs of every kind."""
    size = int(np.prod(shape))
    array = np.frombuffer(np.random.default_rng(size).bytes(size * 8), dtype, size).reshape(shape)
    if dtype == "bool":
        return array.view("u1") > 127
    return array >> np.uint64(1) if dtype == "uint64" else array


@pytest.mark.parametrize("dtype", WIDENED)
def test_from_raw(db, dtype):
    for shape in [(0,), (1,), (7, 3), (2, 0), (70_001,)]:
        array = random_array(dtype, shape)
        wide = array.astype(WIDENED[dtype])
        assert db.call("tensor_from_raw", array.tobytes(), dtype) == encode(wide.ravel())
        assert db.call("tensor_from_raw", array.tobytes(), dtype, str(list(shape))) == encode(wide)


def test_every_float16(db):
    halves = np.arange(1 << 16, dtype="u2").view("f2")
    assert db.call("tensor_from_raw", halves.tobytes(), "Float16") == encode(halves.astype("f4"))


def test_raw_edges(db):
    assert db.call("tensor_from_raw", b"\0\2\xff", "bool") == encode([False, True, True])
    assert db.call("tensor_from_raw", b"\7", "int8", "[]") == 7
    assert [db.call("tensor_from_raw", x, "int8") for x in (None, " ")] == [None, None]
    assert db.call("tensor_raw", "[]", "int32") == b""
    assert db.call("tensor_raw", 1, "float32") == struct.pack("<f", 1)


@given(arrays(NUMERIC_DTYPES), st.sampled_from([None, "float32", "float64"]))
def test_raw(array, dtype):
    with np.errstate(all="ignore"):
        cast = array.astype(dtype or array.dtype)
    raw = DB.call("tensor_raw", encode(array), dtype)
    np.testing.assert_array_equal(np.frombuffer(raw, cast.dtype), cast.ravel())


@pytest.mark.parametrize("dtype", WIDENED)
def test_npy_that_numpy_writes(db, dtype):
    for shape in [(5,), (2, 3, 4), (0, 2), (1, 2) * 4]:
        array = random_array(dtype, shape)
        expected = encode(array.astype(WIDENED[dtype]))
        for byte_order in "<>":
            for order in "CF":
                variant = array.astype(array.dtype.newbyteorder(byte_order), order=order)
                for version in (1, 2, 3):
                    assert db.call("tensor", saved(variant, (version, 0))) == expected


@given(arrays(["text"]), st.sampled_from(["<U3", ">U5", "|S12"]), st.sampled_from("CF"))
def test_npy_strings_that_numpy_writes(array, dtype, order):
    array = array.astype("U3")
    variant = np.char.encode(array, "utf-8") if "S" in dtype and array.size else array
    assert DB.call("tensor", saved(variant.astype(dtype, order=order))) == encode(array)


@given(arrays())
def test_npy_that_numpy_reads(array):
    if array.dtype == object:
        array = array.astype("U3")
    file = DB.call("tensor_npy", encode(array))
    assert encode(np.load(io.BytesIO(file))) == DB.call("tensor", file) == encode(array)
    assert (file.index(b"\n", 10) + 1) % 64 == 0


def test_npy_edges(db):
    assert db.call("tensor", saved(np.array(2.5))) == 2.5
    assert np.load(io.BytesIO(db.call("tensor_npy", 7))).shape == ()
    assert db.call("tensor", saved(np.arange(3)), "float32") == encode(np.float32([0, 1, 2]))
    assert db.call("tensor_npy", encode([1], axes=["a"])) == db.call("tensor_npy", "[1]")
    old = with_header('{"shape":(2L,),"fortran_order":False,"descr":"u1"}', b"\1\2")
    assert db.call("tensor", old) == encode(np.int32([1, 2]))


def described(descr, shape, data=b""):
    return with_header(f"{{'descr': '{descr}', 'fortran_order': True, 'shape': {shape}}}", data)


BAD_FILES = {
    "object": saved(np.array([{}])),
    "record": saved(np.zeros(1, "i4,f4")),
    "'<c16'": saved(np.zeros(1, complex)),
    "'<M8[s]'": saved(np.zeros(1, "M8[s]")),
    "overflow": saved(np.uint64([1 << 63])),
    "more than 8 axes": saved(np.zeros((1,) * 9)),
    "goes on": saved(np.zeros(1)) * 2,
    "not 4.0": b"\x93NUMPY\4\0" + bytes(99),
    "U+D800": saved(np.array(["\ud800"])),
    "U+110000": described("<U1", (1,), struct.pack("<I", 0x110000)),
    "cut short": described("<f8", (1 << 62, 1 << 62)),
}


@pytest.mark.parametrize("words", BAD_FILES)
def test_npy_errors(db, words):
    assert words in db.error("SELECT tensor(?)", BAD_FILES[words])


@pytest.mark.parametrize("file", [
    with_header(""), with_header("{}"), with_header("{'descr': '<f4', 'shape': (0,)}"),
    with_header("{'shape': (), 'shape': (), 'shape': ()}"), with_header("{'descr': '<f4"),
    described("<f4", (-1,)), described("<f4", (1 << 63,)), described("<f4", "(0 0)"),
    described("<f4", "(0,), 'more': 1"), described("<f4", "(0,)} {"),
], ids=range(10))
def test_malformed_npy_header(db, file):
    assert "malformed .npy header" in db.error("SELECT tensor(?)", file)


def test_every_cut_of_a_file_says_so(db):
    file = saved(np.arange(3), (2, 0))
    for size in range(6, len(file)):
        assert "cut short" in db.error("SELECT tensor(?)", file[:size])


@pytest.mark.parametrize("text", [
    b"\x80", b"\xc3", b"\xc0\x80", b"\xe2\x28\xa1", b"\xed\xa0\x80", b"\xf4\x90\x80\x80", b"\xff",
])
def test_npy_refuses_invalid_utf8(db, text):
    assert "UTF-8" in db.error("SELECT tensor_npy(tensor(?))", saved(np.array([text])))


def test_results_keep_to_the_length_limit(db):
    db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, 1000)
    for call, argument in [
        ("tensor_from_raw(?, 'int8')", bytes(300)),
        ("tensor(?)", described("<U0", (1 << 60,))),
        ("tensor_npy(?)", encode(["a" * 100, "", ""])),
        ("tensor_csr(?, 'indptr')", '{"shape":[9223372036854775807,1],"indices":[],"values":[]}'),
    ]:
        with pytest.raises(sqlite3.DataError):
            db.one(f"SELECT {call}", argument)


@given(st.data())
def test_csr(data):
    shape = data.draw(hnp.array_shapes(min_dims=2, max_dims=2, min_side=0))
    array, stored = data.draw(masked(arrays(NUMERIC_DTYPES, shape), sparse=True))
    pattern = scipy.sparse.csr_matrix(stored)
    parts = {"indptr": pattern.indptr.astype("i8"), "indices": pattern.indices.astype("i8"),
             "DATA": array[stored]}
    for part, expected in parts.items():
        assert DB.call("tensor_csr", encode(array, stored), part) == encode(expected)


@given(masked(arrays(NUMERIC_DTYPES, (5,))), st.sampled_from([0, 1]))
def test_libsvm(sample, base):
    array, stored = sample
    label, *entries = DB.call("tensor_libsvm", encode(array, stored), -1, base).split(" ")
    written = (array == array) & (True if stored is None else stored)
    number = float if array.dtype.kind == "f" else int
    assert label == "-1"
    assert [int(entry.split(":")[0]) - base for entry in entries] == list(np.flatnonzero(written))
    values = np.array([number(entry.split(":")[1]) for entry in entries], array.dtype)
    np.testing.assert_array_equal(values, array[written])


def test_libsvm_edges(db):
    assert db.call("tensor_libsvm", "[]") == "0"
    assert db.call("tensor_libsvm", encode(np.float32([0.1, 0])), " 2.5") == "2.5 0:0.1 1:0.0"
    last = '{"shape":[9223372036854775807],"indices":[[9223372036854775806]],"values":[1]}'
    assert db.call("tensor_libsvm", last, None, 1) == "0 9223372036854775807:1"


def test_batch_size(db):
    assert db.call("tensor_batch_size", "[1,2]", encode(np.eye(2), np.eye(2) > 0), '["a","b"]') == 2
    assert db.call("tensor_batch_size", "[]") == 0
    assert db.call("tensor_batch_size", "[1]", None) is None
    assert db.call("tensor_batch_size", *["[1]"] * 20) == 1


@pytest.mark.parametrize("call, words", [
    ("tensor_from_raw(x'00000000000000', 'float32')", ["4", "7"]),
    ("tensor_from_raw(x'0000', 'int8', '[3]')", ["[3]", "2 bytes"]),
    ("tensor_from_raw(x'', 'int8', '[4294967296,4294967296]')", ["0 bytes"]),
    ("tensor_from_raw(x'00', 'int8', '[-1]')", ["shape", "-1"]),
    ("tensor_from_raw(x'00', 'text')", ["dtype", "'text'"]),
    ("tensor_from_raw(x'00', NULL)", ["dtype", "NULL"]),
    ("tensor_from_raw('abcd', 'int8')", ["BLOB", "'abcd'"]),
    ("tensor_from_raw(x'ffffffffffffffff', 'uint64')", ["overflow", "18446744073709551615"]),
    ("tensor_raw('[1.5]', 'int32')", ["1.5"]),
    ("tensor_raw('[1]', 'text')", ["dtype", "'text'"]),
    ("tensor_raw(tensor_sparse('[1]'), 'int32')", ["tensor_dense"]),
    ("tensor_npy(tensor_sparse('[1]'))", ["tensor_dense"]),
    ("tensor_npy('[\"a\\u0000\"]')", ["NUL"]),
    ("tensor_csr('[[1]]', 'data')", ["tensor_sparse"]),
    ("tensor_csr(tensor_sparse('[1]'), 'data')", ["matrix", "[1]"]),
    ("tensor_csr(tensor_sparse('[[1]]'), 'rows')", ["part", "'rows'"]),
    ("tensor_csr(tensor_sparse('[[1]]'), NULL)", ["part", "NULL"]),
    ("tensor_libsvm('[[1]]')", ["vector", "[1,1]"]),
    ("tensor_libsvm('[\"a\"]')", ["text"]),
    ("tensor_libsvm('[1]', '>50K')", ["label", "'>50K'"]),
    ("tensor_libsvm('[1]', 0, -1)", ["base", "-1"]),
    ("tensor_batch_size()", ["at least one"]),
    ("tensor_batch_size('[1]', 5)", ["rank 0"]),
    ("tensor_batch_size('[1,2]', NULL, '[1,2,3]')", ["2", "3"]),
])
def test_errors(db, call, words):
    message = db.error(f"SELECT {call}")
    assert message.startswith(call.partition("(")[0] + ": ")
    assert all(word in message for word in words), message


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_an_npz_file_is_named(db, save):
    file = io.BytesIO()
    save(file, x=np.arange(3))
    assert ".npz" in db.error("SELECT tensor(?)", file.getvalue())


def test_raw_offers_only_the_dtypes_that_it_takes(db):
    offer = ("tensor_raw: dtype must be float32, float64, int32, int64, bool, float16, int8 "
             "or uint8")
    for dtype in ["int16", "text"]:
        assert db.error("SELECT tensor_raw('[1]', ?)", dtype) == f"{offer}, not '{dtype}'"


def test_every_bfloat16_and_every_byte_of_bits(db):
    halves = np.arange(1 << 16, dtype="<u2")
    assert db.call("tensor_from_raw", halves.tobytes(), "bfloat16") == encode(
        (halves.astype("<u4") << 16).view("<f4"))
    bits = np.unpackbits(halves.view("u1"), bitorder="little").astype(bool)
    assert db.call("tensor_from_raw", halves.tobytes(), "bit") == encode(bits)
    assert db.one("SELECT tensor_json(tensor_from_raw(x'fd', 'bit', '[1,3]'))") == (
        "[[true,false,true]]")
    assert "2 bytes" in db.error("SELECT tensor_from_raw(x'0000', 'bit', '[8]')")


def test_float16_is_written_as_numpy_rounds_it(db):
    every = np.append(np.arange(0x7c00, dtype="<u2").view("<f2").astype(float), 65536)
    ties = (every[:-1] + every[1:]) / 2
    reals = np.concatenate([every, ties, np.nextafter(ties, 0), np.nextafter(ties, np.inf),
                            [1e300, np.inf, 5e-324]])
    reals = np.concatenate([reals, -reals, [np.nan]])
    with np.errstate(over="ignore"):
        assert db.call("tensor_raw", encode(reals), "float16") == reals.astype("<f2").tobytes()


@pytest.mark.parametrize("dtype", ["int8", "uint8"])
def test_bytes_are_written_exactly_or_not_at_all(db, dtype):
    least, most = np.iinfo(dtype).min, np.iinfo(dtype).max
    every = np.arange(least, most + 1)
    for x in [encode(every), encode(every.astype("float32")), str((every * 1.0).tolist())]:
        assert db.call("tensor_raw", x, dtype) == every.astype(dtype).tobytes()
    for x in [f"[{least - 1}]", f"[{most + 1}]", "[0.5]", "[null]", "[1.00000000000000000001]"]:
        assert "cannot hold" in db.error("SELECT tensor_raw(?, ?)", x, dtype)
