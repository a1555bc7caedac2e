/** CPU use over time. */
import { type Activity, activityOf } from "../data/activity";
import type { Profile } from "../data/profile";
import type { Context } from "../shell/screen";
import { duration } from "../ui/format";
import { tipOf } from "../ui/tooltip";
import { Chart, type Spot } from "./chart";
import type { Box, Painter } from "./painter";
import { fillOf, isDark, themeColour, tint } from "./palette";
import { dragToChoose, TimeScale } from "./time_axis";

const STRIP_HEIGHT = 48;

export function stateColours(): { running: string; runnable: string; waiting: string } {
  return { running: themeColour("blue"), runnable: fillOf("orange", isDark() ? 0.5 : 1.4), waiting: themeColour("faint") };
}

/** Spans give only the mean of quick switches, so for a moment they may add up to more than the cores. */
export function busiest({ payload }: Profile, { running }: Activity): number {
  const cores = payload.runs.slice(1).reduce((sum, run) => sum + (run.cores ?? Infinity), 0);
  return Math.max(1, Math.min(cores, Math.ceil(running.reduce((most, value) => Math.max(most, value), 0) - 0.05)));
}

/** Running, then runnable, then waiting, from the bottom up. `full` threads fill the box. */
export function paintStates(painter: Painter, box: Box, activity: Activity, full: number): void {
  const colours = stateColours();
  const shares = (values: Float64Array): Float64Array => (full === 1 ? values : values.map((value) => value / full));
  painter.columns(box, shares(activity.alive), colours.waiting);
  painter.columns(box, shares(activity.ready), colours.runnable);
  painter.columns(box, shares(activity.running), colours.running);
}

export function activitySpot(box: Box, scale: TimeScale, activity: Activity, title: string): Spot {
  const bins = activity.alive.length;
  const tip = (x: number): ReturnType<Spot["tip"]> => {
    const bin = Math.min(Math.floor(((x - box.x) / box.width) * bins), bins - 1);
    return tipOf(
      `${title} at ${duration(scale.time(x))}`,
      [
        ["Threads running", activity.running[bin].toFixed(2)],
        ["Waiting for a core", (activity.ready[bin] - activity.running[bin]).toFixed(2)],
      ],
      "Drag to choose a range for every screen",
    );
  };
  return { ...box, tip, plain: true };
}

let strip: { key: string; activity: Activity } | undefined;

/** The whole run, above every screen, with the chosen range lit. */
export function activityStrip(context: Context): HTMLElement {
  const { profile, selection, state } = context;
  const scaleFor = (width: number): TimeScale => new TimeScale(profile.start, profile.end, 0, width);
  const chart = new Chart("CPU use over the whole run", (width) => ({
    height: STRIP_HEIGHT,
    paint(painter, spots) {
      const [scale, bins, key] = [scaleFor(width), Math.max(1, width >> 1), `${width} ${state.threads}`];
      if (strip?.key !== key) strip = { key, activity: activityOf(profile, selection.threadIds, scale.from, scale.to, bins) };
      const { activity } = strip;
      const [left, right] = selection.window.map((time) => scale.x(time));
      const chosen = { x: left, y: 0, width: Math.max(right - left, 1), height: STRIP_HEIGHT };
      if (state.time) painter.box(chosen, themeColour("accent-soft"));
      scale.paint(painter, 9, STRIP_HEIGHT);

      const plot = { x: 0, y: 18, width, height: STRIP_HEIGHT - 18 };
      const full = busiest(profile, activity);
      const isChosen = (bin: number): boolean => {
        const time = scale.time(((bin + 0.5) * width) / bins);
        const slack = (scale.to - scale.from) / bins;
        return selection.threadIds.some((thread) => selection.keptLength(thread, time - slack / 2, slack) > 0);
      };
      painter.columns(plot, activity.running.map((value) => value / full), tint("grey", 0.5));
      painter.columns(plot, activity.running.map((value, bin) => (isChosen(bin) ? value / full : 0)), tint("blue", 0.75));
      for (const x of state.time ? [left, right - 1] : []) painter.box({ ...chosen, x, width: 1.5 }, themeColour("accent"));
      spots.push(activitySpot({ x: 0, y: 0, width, height: STRIP_HEIGHT }, scale, activity, "CPU use"));
    },
  }));
  dragToChoose(context, chart, scaleFor);
  return chart.element;
}
