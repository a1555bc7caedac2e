/** Runs dwell's own reading side, compiled to WebAssembly. engine/engine.h is the other side. */

import type { Reply, Request } from "./messages";

interface Exports {
  memory: WebAssembly.Memory;
  _initialize(): void;
  allocate(size: number): number;
  load(at: number, size: number): void;
  ask(at: number, size: number): number;
}

const NOT_SUPPORTED = 58;
const BAD_DESCRIPTOR = 8;

function fromBase85(letters: string, size: number): Uint8Array<ArrayBuffer> {
  const words = new Uint32Array(Math.ceil(size / 4));
  if (letters.length !== 5 * words.length) throw new Error("Its data is not whole.");
  for (let at = 0; at < words.length; at++) {
    let word = 0;
    for (let digit = 4; digit >= 0; digit--) {
      const code = letters.charCodeAt(5 * at + digit);
      word = 85 * word + code - (code > 60 ? 38 : 37);
    }
    words[at] = word;
  }
  return new Uint8Array(words.buffer, 0, size);
}

async function inflate(packed: Uint8Array<ArrayBuffer>): Promise<Uint8Array<ArrayBuffer>> {
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

class Instance {
  private readonly exports: Exports;
  /** By descriptor. */
  private written: string[] = [];
  private readonly decoder = new TextDecoder();

  constructor(module: WebAssembly.Module, profile: Uint8Array) {
    // It has no files, no clock and no environment: all that it may do is write.
    const calls: Record<string, (...values: number[]) => number> = {};
    for (const { name } of WebAssembly.Module.imports(module)) calls[name] = () => NOT_SUPPORTED;
    calls.fd_prestat_get = () => BAD_DESCRIPTOR;
    calls.environ_get = () => 0;
    calls.environ_sizes_get = (count, size) => {
      for (const at of [count, size]) new DataView(this.exports.memory.buffer).setUint32(at >>> 0, 0);
      return 0;
    };
    calls.fd_write = (descriptor, parts, count, total) => this.write(descriptor, parts >>> 0, count, total >>> 0);
    this.exports = new WebAssembly.Instance(module, { wasi_snapshot_preview1: calls }).exports as unknown as Exports;
    this.exports._initialize();
    this.exports.load(this.copyIn(profile), profile.length);
  }

  get complaint(): string {
    return (this.written.at(2) ?? "").replace(/^dwell: /, "").trim();
  }

  ask(words: string[]): Reply {
    this.written = ["", "", ""];
    const line = new TextEncoder().encode(words.map((word) => `${word.replaceAll("\0", "")}\0`).join(""));
    return this.exports.ask(this.copyIn(line), line.length) === 0 ? { json: this.written[1] } : { error: this.complaint };
  }

  private copyIn(bytes: Uint8Array): number {
    const at = this.exports.allocate(bytes.length) >>> 0;
    new Uint8Array(this.exports.memory.buffer).set(bytes, at);
    return at;
  }

  private write(descriptor: number, parts: number, count: number, total: number): number {
    const memory = new DataView(this.exports.memory.buffer);
    let sum = 0;
    for (let part = parts; part < parts + 8 * count; part += 8) {
      const bytes = new Uint8Array(memory.buffer, memory.getUint32(part, true), memory.getUint32(part + 4, true));
      this.written[descriptor] += this.decoder.decode(bytes, { stream: true });
      sum += bytes.length;
    }
    memory.setUint32(total, sum, true);
    return 0;
  }
}

let start: () => Instance;
let instance: Instance | undefined;

async function load(letters: string, size: number): Promise<Reply> {
  const bytes = await inflate(fromBase85(letters, size));
  const manifestEnd = bytes.indexOf(0);
  const engineStart = manifestEnd + 5;
  const engineEnd = engineStart + new DataView(bytes.buffer).getUint32(manifestEnd + 1, true);
  const module = await WebAssembly.compile(bytes.subarray(engineStart, engineEnd));
  start = () => new Instance(module, bytes.subarray(engineEnd));
  instance = start();
  return { json: new TextDecoder().decode(bytes.subarray(0, manifestEnd)) };
}

/** A trap, such as running out of memory, leaves the engine unusable, so the next question starts it anew. */
function ask(words: string[]): Reply {
  try {
    return (instance ??= start()).ask(words);
  } catch (error) {
    const cause = [instance?.complaint, String(error)].find(Boolean) ?? "";
    instance = undefined;
    return { error: `the page could not work this out (${cause}). Narrow the filters, or run the command below` };
  }
}

addEventListener("message", ({ data }: MessageEvent<Request>) => {
  if ("words" in data) postMessage(ask(data.words));
  else load(data.letters, data.size).then((reply) => postMessage(reply), (error: unknown) => postMessage({ error: String(error) }));
});
