/** A connection of better-sqlite3, of node:sqlite, or of any driver with this method. */
export interface Database {
  loadExtension(file: string): unknown;
}

/** The array that holds each dtype's values. */
export interface Arrays {
  float32: Float32Array;
  float64: Float64Array;
  int32: Int32Array;
  int64: BigInt64Array;
  bool: Uint8Array;
  text: string[];
}

export type Dtype = keyof Arrays;

export interface Axis {
  name: string;
  /** One for each position. An integer past 2^53 is a bigint. */
  labels?: (string | number | bigint)[];
}

export interface TensorOf<D extends Dtype> {
  dtype: D;
  /** A size past 2^53, which only a sparse or empty tensor can have, is an error. */
  shape: number[];
  /** In row-major order. Of a sparse tensor, the stored entries alone. */
  data: Arrays[D];
  /** Only in a sparse tensor: `shape.length` coordinates for each value of `data`. */
  indices?: BigInt64Array;
  /** Only if the axes have names. */
  axes?: Axis[];
}

/** Testing `dtype` narrows the type of `data`. */
export type Tensor = { [D in Dtype]: TensorOf<D> }[Dtype];

/** Adds the functions and tables to a connection. */
export function load(db: Database): void;

/** The extension's file, for any driver that can load one. */
export function getLoadablePath(): string;

/** The BLOB of a dense tensor, a vector by default. A Uint8Array is bool, so holds 0 and 1 alone. */
export function toTensor(data: Arrays[Exclude<Dtype, "text">], shape?: readonly number[]): Uint8Array;

/** A copy of what a tensor BLOB holds. */
export function fromTensor(blob: Uint8Array): Tensor;
