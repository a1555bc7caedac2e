/** Unpacks the payload: base64 of deflated JSON, a zero byte, and the columns of the tables. */
import { type Payload, PAYLOAD_VERSION } from "./payload";

interface PackedColumn {
  /** Where the first bytes of its numbers begin, where the second bytes do, and so on. */
  planes: number[];
  /** Too large for 32 bits. */
  wide: boolean;
  /** Holds the differences between rows, with their sign in the lowest bit. */
  delta: boolean;
  /** Holds a value's rank among those that have followed its parent's, or else 0 and the value. */
  successor: boolean;
}

type Packed = Omit<Payload, "tables"> & {
  tables: Record<string, { rows: number; columns: Record<string, PackedColumn> }>;
};

/** Reads LEB128 by multiplication, since shifts stop at 32 bits. */
class NumberReader {
  private readonly places: Int32Array;

  constructor(
    private readonly bytes: Uint8Array,
    planes: number[],
  ) {
    this.places = Int32Array.from(planes);
  }

  next(): number {
    let byte = this.bytes[this.places[0]++];
    let value = byte & 127;
    for (let plane = 1, scale = 128; byte > 127; plane++, scale *= 128) {
      byte = this.bytes[this.places[plane]++];
      value += (byte & 127) * scale;
    }
    return value;
  }
}

function unpack(reader: NumberReader, rows: number, { wide, delta }: PackedColumn): Int32Array | Float64Array {
  const values = wide ? new Float64Array(rows) : new Int32Array(rows);
  for (let row = 0, last = 0; row < rows; row++) {
    const value = reader.next();
    values[row] = last = delta ? last + (value & 1 ? -(value + 1) / 2 : value / 2) : value;
  }
  return values;
}

function unpackSuccessors(reader: NumberReader, parents: Int32Array): Int32Array {
  const values = new Int32Array(parents.length);
  const successors: (number[] | undefined)[] = [];
  for (let row = 0; row < parents.length; row++) {
    const context = values[parents[row]];
    while (successors.length <= context) successors.push(undefined);
    const known = (successors[context] ??= []);
    values[row] = known[(reader.next() || known.push(reader.next())) - 1];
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
    const unpacked: Record<string, Int32Array | Float64Array> = {};
    for (const [key, column] of Object.entries(columns)) {
      const reader = new NumberReader(body, column.planes);
      if (key === "up") unpacked.parent = parentsFrom(unpack(reader, rows, column));
      else unpacked[key] = column.successor ? unpackSuccessors(reader, unpacked.parent as Int32Array) : unpack(reader, rows, column);
    }
    return [name, { rows, ...unpacked }] as const;
  });
  return { ...packed, tables: Object.fromEntries(tables) as unknown as Payload["tables"] };
}
