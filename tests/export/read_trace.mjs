// Loads a trace with the engine of Chrome's DevTools, and prints its tracks as JSON.
import { readFileSync } from "node:fs";

// The engine expects a browser, of which it needs only this much.
globalThis.DOMRect = class {};
const { TraceModel } = await import("@paulirish/trace_engine");

const model = TraceModel.Model.createWithAllHandlers();
await model.parse(JSON.parse(readFileSync(process.argv[2], "utf8")).traceEvents);
const { Meta, Renderer } = model.parsedTrace().data;

const tracks = [...Renderer.processes].flatMap(([pid, { threads }]) =>
  [...threads.values()].map(({ name, entries }) => ({
    name,
    process: Meta.processNames.get(pid).args.name,
    slices: entries.map((entry) => ({
      name: entry.name,
      length_us: entry.dur,
      parent: Renderer.entryToNode.get(entry)?.parent?.entry.name ?? null,
      placed: Renderer.entryToNode.has(entry),
      args: entry.args,
    })),
  })),
);
console.log(JSON.stringify(tracks));
