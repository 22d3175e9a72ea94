// toTensor and fromTensor, against what the extension itself writes and reads.
const assert = require("node:assert/strict");
const { DatabaseSync } = require("node:sqlite");
const { test } = require("node:test");
const { fromTensor, load, toTensor } = require("sqlite-tensor");

const db = new DatabaseSync(":memory:", { allowExtension: true });
load(db);
const one = (sql, ...values) => db.prepare(`SELECT ${sql} AS x`).get(...values).x;

const DENSE = [
  ["float32", Float32Array.of(1.5, -2, NaN, 0), [2, 2], "[[1.5,-2],[null,0]]"],
  ["float64", Float64Array.of(0.1, -NaN, 1e300), [3], "[0.1,null,1e300]"],
  ["int32", Int32Array.of(9, -7, 3).subarray(1), [1, 2], "[[-7,3]]"],
  ["int64", BigInt64Array.of(2n ** 62n + 1n), [1], "[4611686018427387905]"],
  ["bool", Uint8Array.of(1, 0, 1), [3], "[1,0,1]"],
  ["float32", new Float32Array(0), [2, 0], "[[],[]]"],
];

for (const [dtype, data, shape, json] of DENSE) {
  test(`${dtype} ${json}`, () => {
    const blob = one("tensor(?, ?)", json, dtype);
    assert.deepEqual(toTensor(data, shape), blob);
    const unaligned = Uint8Array.of(0, ...blob).subarray(1);
    const tensor = fromTensor(unaligned);
    assert.deepEqual({ ...tensor, data: [...tensor.data] }, { dtype, shape, data: [...data] });
    assert.equal(tensor.data.constructor, data.constructor);
  });
}

test("a sparse tensor", () => {
  assert.deepEqual(fromTensor(one("tensor(tsparse('[2,4294967297]', 1, 4294967296, 7), 'int32')")), {
    dtype: "int32",
    shape: [2, 4294967297],
    data: Int32Array.of(7),
    indices: BigInt64Array.of(1n, 4294967296n),
  });
});

test("text and labels", () => {
  const axes = '["row", {"word": ["é", 5, 9007199254740993]}]';
  assert.deepEqual(fromTensor(one("tensor_label(?, ?)", '[["a", "", "ü"]]', axes)), {
    dtype: "text",
    shape: [1, 3],
    data: ["a", "", "ü"],
    axes: [{ name: "row" }, { name: "word", labels: ["é", 5, 9007199254740993n] }],
  });
});

test("what is no tensor is refused", () => {
  assert.throws(() => toTensor([1, 2]), /takes a Float32Array/);
  assert.throws(() => toTensor(Float32Array.of(1, 2), [3]), /needs 3 values, not 2/);
  assert.throws(() => toTensor(Float32Array.of(1), [-1, -1]), /none negative/);
  for (const shape of [1, Int32Array.of(1), null]) {
    assert.throws(() => toTensor(Float32Array.of(1), shape), /a shape is an array/);
  }
  assert.throws(() => toTensor(Uint8Array.of(2)), /bool/);
  assert.throws(() => fromTensor("[1,2]"), /takes a tensor BLOB/);
  const blob = one(`tensor_label('["a", "b"]', '[{"word": ["x", 1]}]')`);
  for (let size = 4; size < blob.length; size++) {
    assert.throws(() => fromTensor(blob.subarray(0, size)), /cut short/);
  }
  assert.throws(() => fromTensor(Uint8Array.of(...blob, 0)), /bytes follow/);
});
