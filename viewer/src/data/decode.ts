/** Unpacks the payload: base64 of deflated JSON, a zero byte, and the columns of the tables. */
import { type Payload, PAYLOAD_VERSION } from "./payload";

interface PackedColumn {
  offset: number;
  /** Too large for 32 bits. */
  wide: boolean;
  /** Holds the differences between rows, with their sign in the lowest bit. */
  delta: boolean;
}

type Packed = Omit<Payload, "tables"> & {
  tables: Record<string, { rows: number; columns: Record<string, PackedColumn> }>;
};

/** LEB128, by multiplication, since shifts stop at 32 bits. */
function unpack(bytes: Uint8Array, rows: number, column: PackedColumn): Int32Array | Float64Array {
  const values = column.wide ? new Float64Array(rows) : new Int32Array(rows);
  const { delta } = column;
  let at = column.offset;
  let last = 0;
  for (let row = 0; row < rows; row++) {
    let byte = bytes[at++];
    let value = byte & 127;
    const falls = byte & 1;
    for (let scale = 128; byte > 127; scale *= 128) {
      byte = bytes[at++];
      value += (byte & 127) * scale;
    }
    values[row] = last = delta ? last + (falls ? -(value + 1) / 2 : value / 2) : value;
  }
  return values;
}

/** A tree is packed depth first, as how many levels each row's parent lies above the row before. */
function parentsFrom(up: ArrayLike<number>): Int32Array {
  const parents = new Int32Array(up.length);
  for (let row = 1; row < up.length; row++) {
    let parent = row - 1;
    for (let levels = up[row]; levels > 0; levels--) parent = parents[parent];
    parents[row] = parent;
  }
  return parents;
}

async function inflate(base64: string): Promise<Uint8Array> {
  const letters = atob(base64);
  const packed = new Uint8Array(letters.length);
  for (let at = 0; at < packed.length; at++) packed[at] = letters.charCodeAt(at);
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

export async function decodePayload(base64: string): Promise<Payload> {
  const bytes = await inflate(base64);
  const end = bytes.indexOf(0);
  const packed = JSON.parse(new TextDecoder().decode(bytes.subarray(0, end))) as Packed;
  if (packed.version !== PAYLOAD_VERSION)
    throw new Error(`Its data is of version ${packed.version}, and this page reads ${PAYLOAD_VERSION}.`);

  const body = bytes.subarray(end + 1);
  const tables = Object.entries(packed.tables).map(([name, { rows, columns }]) => {
    const unpacked = Object.entries(columns).map(([key, column]) => {
      const values = unpack(body, rows, column);
      return key === "up" ? (["parent", parentsFrom(values)] as const) : ([key, values] as const);
    });
    return [name, { rows, ...Object.fromEntries(unpacked) }] as const;
  });
  return { ...packed, tables: Object.fromEntries(tables) as unknown as Payload["tables"] };
}
