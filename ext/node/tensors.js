// Tensor BLOBs to and from typed arrays, by docs/formats.md. Typed arrays have the processor's byte
// order, which is little-endian wherever the extension runs.
"use strict";

const SIGNATURE = [0x54, 0x4e, 0xf5, 0xff];
const VERSION = 1;
const MAX_RANK = 8;
const SPARSE = 1;
const NAMED = 2;
const NO_LABELS = 0xffffffff;
// In the order of their codes, which start at 1.
const DTYPES = /** @type {const} */ (["float32", "float64", "int32", "int64", "bool", "text"]);
const ARRAYS = [Float32Array, Float64Array, Int32Array, BigInt64Array, Uint8Array];

const utf8 = new TextDecoder("utf-8", { ignoreBOM: true });

/** @param {number} size */
const isSize = (size) => Number.isSafeInteger(size) && size >= 0;

/** @param {readonly number[]} shape */
const countOf = (shape) => (shape.includes(0) ? 0 : shape.reduce((a, b) => a * b, 1));

/** The name of a typed array's kind. Unlike instanceof, it holds in another realm, such as Jest's.
 * @param {any} value */
const kindOf = (value) => value?.[Symbol.toStringTag];

/** A tensor has one encoding, so every NaN gets the same bits.
 * @param {Float32Array | Float64Array} values */
function unifyNaNs(values) {
  const bits = new DataView(values.buffer, values.byteOffset);
  for (let i = 0; i < values.length; i++) {
    if (!Number.isNaN(values[i])) continue;
    if (values instanceof Float32Array) bits.setUint32(4 * i, 0x7fc00000, true);
    else bits.setBigUint64(8 * i, 0x7ff8000000000000n, true);
  }
}

/** @type {typeof import("./types").toTensor} */
function toTensor(data, shape = [data?.length]) {
  const type = ARRAYS.findIndex((array) => array.name === kindOf(data));
  if (type < 0) {
    throw new TypeError(`toTensor takes a ${ARRAYS.map((array) => array.name).join(", ")}`);
  }
  if (!Array.isArray(shape) || shape.length > MAX_RANK || !shape.every(isSize)) {
    throw new RangeError(`a shape is an array of up to ${MAX_RANK} whole numbers, none negative`);
  }
  if (countOf(shape) !== data.length) {
    throw new RangeError(`the shape [${shape}] needs ${countOf(shape)} values, not ${data.length}`);
  }
  if (DTYPES[type] === "bool" && data.some((value) => value > 1)) {
    throw new RangeError("a Uint8Array is a bool tensor; use an Int32Array for other values");
  }
  const start = 8 + 8 * shape.length;
  const blob = new Uint8Array(start + data.byteLength);
  blob.set([...SIGNATURE, VERSION, type + 1, 0, shape.length]);
  new BigInt64Array(blob.buffer, 8, shape.length).set(shape.map(BigInt));
  blob.set(new Uint8Array(data.buffer, data.byteOffset, data.byteLength), start);
  if (DTYPES[type] === "float32") unifyNaNs(new Float32Array(blob.buffer, start));
  if (DTYPES[type] === "float64") unifyNaNs(new Float64Array(blob.buffer, start));
  return blob;
}

/** Takes a BLOB's fields in turn. */
class Reader {
  at = 0;

  /** @param {Uint8Array} blob */
  constructor(blob) {
    this.blob = blob;
  }

  /** @param {number} size */
  bytes(size) {
    if (size < 0 || size > this.blob.length - this.at) {
      throw new RangeError("damaged tensor: it is cut short");
    }
    return this.blob.subarray(this.at, (this.at += size));
  }

  /** A copy, since a BLOB may lie at any address.
   * @template T
   * @param {{ new (buffer: ArrayBuffer): T, BYTES_PER_ELEMENT: number }} Elements
   * @param {number} count */
  array(Elements, count) {
    return new Elements(new Uint8Array(this.bytes(count * Elements.BYTES_PER_ELEMENT)).buffer);
  }

  /** @param {number} count */
  strings(count) {
    const ends = this.array(Uint32Array, count);
    return Array.from(ends, (end, i) => this.bytes(end - (ends[i - 1] ?? 0)));
  }
}

/** @param {Uint8Array} bytes */
function labelOf(bytes) {
  if (bytes[0] === "s".charCodeAt(0)) return utf8.decode(bytes.subarray(1));
  const [integer] = new Reader(bytes.subarray(1)).array(BigInt64Array, 1);
  return Number.isSafeInteger(Number(integer)) ? Number(integer) : integer;
}

/** @param {Reader} reader
 * @param {number} size */
function readAxis(reader, size) {
  const [nameSize, labelsSize] = reader.array(Uint32Array, 2);
  const name = utf8.decode(reader.bytes(nameSize));
  return labelsSize === NO_LABELS ? { name } : { name, labels: reader.strings(size).map(labelOf) };
}

/** @type {typeof import("./types").fromTensor} */
function fromTensor(blob) {
  if (kindOf(blob) !== "Uint8Array" || SIGNATURE.some((byte, i) => blob[i] !== byte)) {
    throw new TypeError("fromTensor takes a tensor BLOB; in SQL, tensor(x) makes one");
  }
  const reader = new Reader(blob);
  const [version, code, flags, rank] = reader.bytes(8).subarray(SIGNATURE.length);
  if (version !== VERSION) throw new RangeError(`a tensor of version ${version} cannot be read`);
  const dtype = DTYPES[code - 1];
  if (!dtype || flags > (SPARSE | NAMED) || rank > MAX_RANK) {
    throw new RangeError("damaged tensor: its header is not valid");
  }
  const shape = Array.from(reader.array(BigInt64Array, rank), Number);
  if (!shape.every(isSize)) {
    throw new RangeError("a size of this tensor is negative or past 2^53");
  }
  const axes = flags & NAMED ? shape.map((size) => readAxis(reader, size)) : undefined;
  reader.bytes(-reader.at & 7);
  const count = flags & SPARSE ? Number(reader.array(BigUint64Array, 1)[0]) : countOf(shape);
  const indices = flags & SPARSE ? reader.array(BigInt64Array, count * rank) : undefined;
  const data =
    dtype === "text"
      ? reader.strings(count).map((bytes) => utf8.decode(bytes))
      : reader.array(/** @type {any} */ (ARRAYS[code - 1]), count);
  if (reader.at !== blob.length) throw new RangeError("damaged tensor: bytes follow its values");
  return { dtype, shape, data, ...(indices && { indices }), ...(axes && { axes }) };
}

module.exports = { fromTensor, toTensor };
