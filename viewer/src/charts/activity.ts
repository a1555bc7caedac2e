/** CPU use over time. */

import type { Profile } from "../data/profile";
import type { Activity, Plots } from "../engine/plots";
import type { Context } from "../shell/screen";
import { duration } from "../ui/format";
import { tipOf } from "../ui/tooltip";
import { Chart, type Spot } from "./chart";
import type { Box, Layer, Painter } from "./painter";
import { fillOf, isDark, themeColour, tint } from "./palette";
import { dragToChoose, TimeScale } from "./time_axis";

const STRIP_HEIGHT = 48;
const [LOWEST, LEVELS] = [48, 62];

export function stateColours(): { running: string; runnable: string; waiting: string } {
  return { running: themeColour("blue"), runnable: fillOf("orange", isDark() ? 0.5 : 1.4), waiting: themeColour("faint") };
}

/** For each bin, as a share of `most` threads. */
function levels(activity: Activity, state: "running" | "ready" | "alive", most = 1): Float32Array {
  const letters = activity[state];
  const shares = new Float32Array(letters.length);
  for (let bin = 0; bin < shares.length; bin++) shares[bin] = ((letters.charCodeAt(bin) - LOWEST) * activity.full) / LEVELS / most;
  return shares;
}

/** Spans give only the mean of quick switches, so for a moment they may add up to more than the cores. */
export function busiest({ runs }: Profile, activity: Activity): number {
  const cores = runs.reduce((sum, run) => (run.rank === null ? Math.max(sum, run.cores ?? Infinity) : sum + (run.cores ?? Infinity)), 0);
  const most = levels(activity, "running").reduce((a, b) => Math.max(a, b), 0);
  return Math.max(1, Math.min(cores, Math.ceil(most - 0.05 - activity.full / LEVELS)));
}

/** Running, then runnable, then waiting, from the bottom up. `most` threads fill the box. */
export function paintStates(painter: Painter, box: Box, activity: Activity, most: number, withWaits = true): void {
  const colours = stateColours();
  const layers: Layer[] = [[levels(activity, "alive"), colours.waiting], [levels(activity, "ready", most), colours.runnable], [levels(activity, "running", most), colours.running]];
  painter.columns(box, layers.slice(withWaits ? 0 : 1));
}

export function activitySpot(box: Box, scale: TimeScale, activity: Activity, title: string): Spot {
  const tip = (x: number): ReturnType<Spot["tip"]> => {
    const [running, ready] = [levels(activity, "running"), levels(activity, "ready")];
    const bin = Math.min(Math.floor(((x - box.x) / box.width) * running.length), running.length - 1);
    return tipOf(
      `${title} at ${duration(scale.time(x))}`,
      [["Threads running", running[bin].toFixed(1)], ["Waiting for a core", (ready[bin] - running[bin]).toFixed(1)]],
      "Drag to choose a range for every screen",
    );
  };
  return { ...box, tip, plain: true };
}

/** The whole run, above every screen, with the chosen range lit. */
export function activityStrip(context: Context, { activity, kept, jobs, window }: Plots["use"]): HTMLElement {
  const { profile, state } = context;
  const scaleFor = (width: number): TimeScale => new TimeScale(profile.about.start, profile.about.end, 0, width);
  const chart = new Chart("CPU use over the whole run", (width) => ({
    height: STRIP_HEIGHT,
    paint(painter, spots) {
      const scale = scaleFor(width);
      const [left, right] = window.map((time) => scale.x(time));
      const chosen = { x: left, y: 0, width: Math.max(right - left, 1), height: STRIP_HEIGHT };
      if (state.time) painter.box(chosen, themeColour("accent-soft"));
      scale.paint(painter, 9, STRIP_HEIGHT);
      const plot = { x: 0, y: 18, width, height: STRIP_HEIGHT - 18 };
      const running = levels(activity, "running", busiest(profile, activity));
      painter.columns(plot, [[running, tint("grey", 0.5)], [running.map((value, bin) => (kept[bin] === "1" ? value : 0)), tint("blue", 0.75)]]);
      for (const x of state.time ? [left, right - 1] : []) painter.box({ ...chosen, x, width: 1.5 }, themeColour("accent"));
      spots.push(activitySpot({ x: 0, y: 0, width, height: STRIP_HEIGHT }, scale, activity, jobs > 1 ? `Mean CPU use of ${jobs} runs` : "CPU use"));
    },
  }));
  dragToChoose(context, chart, scaleFor);
  return chart.element;
}
