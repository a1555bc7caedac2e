/** Memory over time: the heap in layers by the lines that hold it, before the resident size. */

import type { Plots } from "../engine/plots";
import type { Options } from "../shell/command";
import type { Context } from "../shell/screen";
import { amount, duration, roundStep } from "../ui/format";
import { type Fact, tipOf } from "../ui/tooltip";
import { Chart, type Spot } from "./chart";
import type { Lane } from "./lanes";
import type { Box, Painter } from "./painter";
import { fillOf, isDark, themeColour, tint } from "./palette";
import { dragToChoose, TimeScale } from "./time_axis";

const BINS = "500";
const HOLDER_HUES = ["blue", "orange", "green", "pink", "sky", "brown"];
/** A thinner layer could not be seen. */
const LEAST_SHARE = 0.005;
const OUTLINED = ", up to the line";
const [LEFT, TOP, HEIGHT] = [58, 24, 250];

export interface Memory {
  resident: Plots["resident"];
  heap: Plots["heap"] | null;
  /** The greatest value that is drawn. */
  most: number;
  /** Such as "rank 2", where the selection has several runs. */
  runName: string | null;
}

/** Of the selected run that held most. */
export async function memoryOverTime(context: Context, holders: "with holders" | "plain", options: Options = {}): Promise<Memory> {
  const { profile } = context;
  const lanes = String(holders === "plain" ? 1 : HOLDER_HUES.length);
  const heap = profile.about.has.heap ? await context.plot("heap", { ...options, bins: BINS, lanes }) : null;
  const resident = await context.plot("resident", { ...options, bins: BINS, ...(heap && profile.runs.length > 1 && { run: String(heap.run) }) });
  const isOneOfMany = profile.threadsBy("run", context.threadIds).size > 1 && !/^\d+$/.test(String(options.run));
  return {
    resident,
    heap: heap && (holders === "plain" ? { ...heap, holders: [] } : heap),
    most: Math.max(resident.most, ...(heap?.total ?? [])),
    runName: isOneOfMany ? profile.runName(heap?.run ?? resident.run) : null,
  };
}

interface Layer {
  label: string;
  colour: string;
  bytes: number[];
  /** With the layers below. */
  top: number[];
}

/** From the back to the front. */
function layersOf({ profile }: Context, { resident, heap, most }: Memory): Layer[] {
  const layers: Layer[] = [];
  for (const [at, { name, place, bytes }] of (heap?.holders ?? []).filter((holder) => Math.max(...holder.bytes) >= LEAST_SHARE * most).entries()) {
    const label = place ? `${profile.label(name)} (${place})` : profile.label(name);
    layers.unshift({ label, colour: fillOf(HOLDER_HUES[at], 1.4), bytes, top: bytes.map((own, bin) => own + (layers.at(0)?.top[bin] ?? 0)) });
  }
  if (heap) {
    const rest = heap.total.map((total, bin) => Math.max(total - (layers.at(0)?.top[bin] ?? 0), 0));
    const layer = layers.length > 0 ? { label: "the rest of the heap", colour: themeColour("grey") } : { label: "heap", colour: fillOf("violet", 1.4) };
    if (layers.length === 0 || Math.max(...rest) >= LEAST_SHARE * most) layers.unshift({ ...layer, bytes: rest, top: heap.total });
  }
  if (resident.most > 0) layers.unshift({ label: heap ? `resident${OUTLINED}` : "resident", colour: tint("violet", heap ? 0.2 : 0.35), bytes: resident.bytes, top: resident.bytes });
  return layers;
}

/** Memory that was never touched is not resident, so that outline is drawn over the heap too. */
function paintLayers(painter: Painter, spots: Spot[], box: Box, scale: TimeScale, layers: Layer[], { resident }: Memory, most: number): void {
  painter.columns(box, layers.map(({ top, colour }) => [top.map((bytes) => bytes / most), colour]));
  const pitch = box.width / resident.bytes.length;
  const steps = resident.bytes.map((bytes, bin) => `V${(box.y + box.height * (1 - bytes / most)).toFixed(1)}H${(box.x + (bin + 1) * pitch).toFixed(1)}`);
  const outline = `M${box.x} ${steps.join("").slice(1)}`;
  if (resident.most > 0 && layers.length > 1 && isDark()) painter.stroke(outline, themeColour("surface"), 3);
  if (resident.most > 0) painter.stroke(outline, tint("text", 0.8));
  const tip = (x: number): ReturnType<Spot["tip"]> => {
    const bin = Math.min(Math.floor((x - box.x) / pitch), resident.bytes.length - 1);
    const facts = layers.filter(({ bytes }) => bytes[bin] >= 1).map(({ label, bytes }): Fact => [label.replace(OUTLINED, ""), amount(bytes[bin], "bytes")]);
    return tipOf(`Memory at ${duration(scale.time(x))}`, facts, "Drag to choose a range for every screen");
  };
  spots.push({ ...box, plain: true, tip });
}

export function memoryLegend(context: Context, memory: Memory): [string, string][] {
  return layersOf(context, memory).reverse().map(({ label, colour }) => [label, colour]);
}

export function memoryLane(context: Context, memory: Memory, scale: TimeScale): Lane {
  return {
    label: `Memory${memory.runName ? ` of ${memory.runName}` : ""}, 0 to ${amount(memory.most, "bytes")}`,
    height: 40,
    threads: [],
    kind: "process",
    paint: (painter, spots, box) => paintLayers(painter, spots, box, scale, layersOf(context, memory), memory, memory.most),
  };
}

export function memoryChart(context: Context, memory: Memory): Chart {
  const scaleFor = (width: number): TimeScale => new TimeScale(...memory.resident.window, LEFT, Math.max(width - LEFT, 1));
  const step = Math.max(roundStep(memory.most, 7), 1);
  const lines = Math.ceil(memory.most / step - 1e-9);
  const chart = new Chart("Memory over time", (width) => ({
    height: HEIGHT,
    paint(painter, spots) {
      const scale = scaleFor(width);
      const box = { x: LEFT, y: TOP, width: scale.width, height: HEIGHT - TOP - 8 };
      scale.paint(painter, 8, box.y + box.height);
      for (let line = 0; line <= lines; line++) {
        const y = Math.round(box.y + box.height * (1 - line / lines));
        painter.box({ ...box, y, height: 1 }, themeColour("line"));
        painter.text(amount(line * step, "bytes").replace(/\.0+ /, " "), LEFT - 8, y, { colour: themeColour("muted"), size: 11, align: "end" });
      }
      paintLayers(painter, spots, box, scale, layersOf(context, memory), memory, lines * step);
      if (!memory.heap?.peak.bytes) return;
      const x = Math.min(Math.round(scale.x(memory.heap.peak.time)), width - 1);
      const flips = x > width - 110;
      painter.box({ ...box, x, width: 1 }, themeColour("text"));
      painter.text("the heap's peak", x + (flips ? -5 : 5), TOP + 8, { colour: themeColour("text"), size: 11, align: flips ? "end" : "start" });
    },
  }));
  dragToChoose(context, chart, scaleFor);
  return chart;
}
