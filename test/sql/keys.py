"""Strategies for SQL values that are awkward as keys, and what the contract says of them."""

from hypothesis import strategies as st

INTEGERS = st.sampled_from(
    [0, 1, -1, 2, 255, 256, -256, -257, 2**32, 2**53, 2**53 + 1, 2**63 - 1, -(2**63)]
)
REALS = st.sampled_from(
    [0.0, -0.0, 1.0, 0.5, -0.5, 1.5, -256.5, 2.0**53, 2.0**63, -(2.0**63), -1e300, 5e-324]
    + [float("inf"), float("-inf")]
)
# Around the 15 bytes that a key holds inline, and the 7 of each round of the sort.
TEXTS = st.builds(
    str.__add__,
    st.sampled_from(["", "", "x" * 5, "x" * 13, "x" * 40]),
    st.text("1a \0é", max_size=2),
)
BLOBS = st.sampled_from([b"", b"1", b"\0", b"\xff", b"\0\xff", b"\0\0", b"x" * 20])
KEYS = st.one_of(INTEGERS, REALS, TEXTS, BLOBS)


def reported(key):
    """A whole REAL within int64 is reported as an INTEGER."""
    whole = isinstance(key, float) and key.is_integer() and -(2**63) <= key < 2**63
    return int(key) if whole else key


def typed(rows):
    """Rows in which 1 and 1.0 differ."""
    return [tuple((type(value), value) for value in row) for row in rows]


def numbers(count):
    """A query of i from 1 to `count`; endless if that is -1."""
    counter = f"SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT {count}"
    return f"WITH RECURSIVE n(i) AS ({counter}) SELECT i FROM n"
