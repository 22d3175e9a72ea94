"""Sketches written and read from docs/sketch-format.md alone, and ways to split rows among them."""

import ctypes
import math
import struct
from collections import Counter
from fractions import Fraction

KINDS = ["moments", "distinct", "quantiles", "top"]
_XXH3 = ctypes.CDLL("libxxhash.so.0").XXH3_64bits_withSeed
_XXH3.restype, _XXH3.argtypes = ctypes.c_uint64, [ctypes.c_char_p, ctypes.c_size_t, ctypes.c_uint64]


def xxh3(data, seed=0):
    return _XXH3(data, len(data), seed)


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def seal(unsealed):
    return unsealed + struct.pack("<Q", xxh3(unsealed))


def sketch(kind, option, count, body):
    packed = struct.pack("<d" if isinstance(option, float) else "<q", option)
    return seal(b"TS\xf5\xff\1" + bytes([KINDS.index(kind) + 1]) + packed
                + struct.pack("<q", count) + body)


def _canonical(value):
    is_whole = isinstance(value, float) and value.is_integer() and -2**63 <= value < 2**63
    return int(value) if is_whole else value


def _exact_sum(total):
    digits, place = int(abs(total) * 2**(64 * 34)), 0
    while digits and digits % 2**64 == 0:
        digits, place = digits >> 64, place + 1
    count = -(-digits.bit_length() // 64)
    return bytes([total < 0, place, count]) + digits.to_bytes(8 * count, "little")


def moments(values):
    integers = [x for x in values if isinstance(x, int)]
    bits = [struct.unpack("<q", struct.pack("<d", x))[0] for x in values if isinstance(x, float)]
    ordinals = [x ^ 2**63 - 1 if x < 0 else x for x in bits]
    finite = [Fraction(x) for x in values if math.isfinite(x)]
    counts = len(values), len(bits), values.count(math.inf), values.count(-math.inf)
    bounds = [pick(some, default=0) for some in (integers, ordinals) for pick in (min, max)]
    return sketch("moments", 0, len(values), struct.pack("<8q", *counts, *bounds)
                  + _exact_sum(sum(finite)) + _exact_sum(sum(x * x for x in finite)))


def _hash(value):
    if isinstance(value, str):
        return xxh3(value.encode(), 3) & ~1
    layout, seed = ("<q", 1) if isinstance(value, int) else ("<d", 2)
    return xxh3(struct.pack(layout, value), seed) & ~1


def distinct(values, error=0.01):
    hashes = sorted({_hash(_canonical(x)) for x in values})
    if len(hashes) <= 1000:
        body = struct.pack(f"<B{len(hashes)}Q", 0, *hashes)
        return sketch("distinct", error, len(values), body)
    registers = bytearray(max(math.ceil((1.2 / error) * (1.2 / error)), 64))
    for high, low in (divmod(each * len(registers), 2**64) for each in hashes):
        registers[high] = max(registers[high], min(65 - low.bit_length(), 64))
    return sketch("distinct", error, len(values), b"\1" + registers)


def _cell(value, error):
    k = math.ceil(0.5 / error)
    h = 1 << (k - 1).bit_length()
    if value == 0:
        return 2098 * k + 1
    magnitude = Fraction(abs(value) if math.isfinite(value) else 2**1024)
    e = magnitude.numerator.bit_length() - magnitude.denominator.bit_length()
    s = int(magnitude * h / Fraction(2)**e)
    distance = 1 + k * (e + 1074) + (k + s // 2 if s > 2 * k else s) - h
    return 2098 * k + 1 + (distance if value > 0 else -distance)


def quantiles(values, error=0.01):
    real = any(isinstance(x, float) for x in values)
    body, following = struct.pack("<B2d" if real else "<B2q", real, min(values), max(values)), 0
    for cell, count in sorted(Counter(_cell(x, error) for x in values).items()):
        body += (b"\0" + varint(cell - following) if cell > following else b"") + varint(count)
        following = cell + 1
    return sketch("quantiles", error, len(values), body)


def top_value(value):
    if isinstance(value, str):
        return varint(2 + len(value.encode())) + value.encode()
    if isinstance(value, float):
        return b"\1" + struct.pack("<d", value)
    return b"\0" + varint(2 * value if value >= 0 else -2 * value - 1)


def top(values, size=1000):
    """Only for a sketch that is exact."""
    counts = Counter(map(_canonical, values))
    order = sorted(counts, key=lambda x: (1, x.encode()) if isinstance(x, str) else (0, x))
    return sketch("top", size, len(values), b"\0" + varint(len(counts))
                  + b"".join(top_value(x) + varint(counts[x]) for x in order))


def of_rows(db, kind, values, weights=None):
    db.fill("part(x, w)", zip(values, weights or values))
    return db.one(f"SELECT tsketch(?, x{', w' if weights else ''}) FROM part", kind)


def in_parts(db, chance, kind, values, weights=None):
    """The sketches of runs of random length."""
    cuts = sorted(chance.choices(range(len(values) + 1), k=chance.choice([1, 3, 20])))
    return [of_rows(db, kind, values[start:end], weights and weights[start:end])
            for start, end in zip([0, *cuts], [*cuts, len(values)])]


def in_a_random_tree(db, chance, kind, values, weights=None):
    """Merges the parts by both functions, two or a few at a time."""
    parts = in_parts(db, chance, kind, values, weights)
    while len(parts) > 1:
        chance.shuffle(parts)
        count = chance.choice([2, 2, 5])
        taken, parts = parts[:count], parts[count:]
        parts.append(db.call("tensor_sketch", *taken) if count == 2 else of_rows(db, kind, taken))
    return parts[0]


def orders(chance, values, key=None):
    """The values shuffled, ascending, descending, and from both ends by turns."""
    ascending = sorted(values, key=key)
    by_turns = [ascending[i // 2 if i % 2 else ~(i // 2)] for i in range(len(values))]
    return [chance.sample(values, len(values)), ascending, ascending[::-1], by_turns]
