/** The title, the metric switch and the filters, which every screen shares. */

import { activityStrip } from "../charts/activity";
import { listText, NO_FILTERS } from "../data/filters";
import { Refusal } from "../engine/client";
import type { Plots } from "../engine/plots";
import { link, menu, segments, textBox } from "../ui/controls";
import { type Child, div, element, span } from "../ui/dom";
import { counted, duration, instant } from "../ui/format";
import { icon } from "../ui/icons";
import { quoted, selectionWords } from "./command";
import { metricLabel, metricTip } from "./metrics";
import type { Context } from "./screen";
import type { State } from "./state";

const MOST_SEGMENTS = 5;
const STRIP_BINS = "600";

export function profileTitle({ profile }: Context): string {
  return profile.about.runs.find(({ command }) => command)?.command ?? profile.manifest.files.join(" ");
}

function subtitle({ profile: { about, runs, manifest: { files } } }: Context): string {
  const { host, started } = runs.at(0) ?? about.runs[0];
  const date = started && new Date(started / 1e6).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  const source = files.length > 2 ? counted(files.length, "file") : files.join(", ");
  return [source, host, date].filter(Boolean).join("  ·  ");
}

function metricSwitch({ profile, metric, go }: Context): HTMLElement {
  const choices = profile.about.metrics.map((each) => ({ value: each.name, label: metricLabel(each), tip: metricTip(each) }));
  const isMenu = choices.length > MOST_SEGMENTS;
  const control = (isMenu ? menu : segments)("Metric", choices, metric.name, (name) => go({ metric: name }));
  if (isMenu) control.dataset.tip = metricTip(metric);
  return control;
}

/** Variants, runs, processes and threads, as far as there are several of each. */
function threadMenu({ profile, state, go }: Context): Child {
  const { runs, threads } = profile.about;
  if (profile.threadIds.length < 2) return null;
  const kinds: [string, number[]][][] = [
    profile.variants.map((label) => [label, profile.threadIds.filter((id) => runs[threads[id].run].label === label)]),
    [...profile.threadsBy("run")].map(([id, members]) => [profile.runName(id), members]),
    [...profile.threadsBy("process")].map(([id, members]) => [`Process ${profile.processName(id)}`, members]),
    profile.threadIds.map((id) => [profile.threadName(id), [id]]),
  ];
  const choices = new Map([["", "All threads"]]);
  for (const [label, members] of kinds.filter((kind) => kind.length > 1).flat())
    if (members.length > 0 && !choices.has(listText(members))) choices.set(listText(members), label);
  if (!choices.has(state.threads)) choices.set(state.threads, "Chosen threads");
  return menu("Threads", [...choices].map(([value, label]) => ({ value, label })), state.threads, (chosen) => go({ threads: chosen }));
}

function patternBox({ state, go }: Context, name: "focus" | "ignore", label: string, tip: string): Child {
  const box = textBox(label, state[name], "change", (text) => go({ [name]: text }));
  box.dataset.tip = `${tip} a function that has this name or matches this regular expression`;
  return box;
}

export function header(context: Context): Child {
  return [
    div("title", element("h1", {}, profileTitle(context)), element("p", {}, subtitle(context))),
    metricSwitch(context),
    threadMenu(context),
    patternBox(context, "focus", "Focus", "Keep only the stacks that hold"),
    patternBox(context, "ignore", "Ignore", "Leave out the stacks that hold"),
  ];
}

function chips({ profile, state, threadIds, go }: Context, window: [number, number] | undefined): Child {
  const chip = (name: string, text: string, clear: Partial<State>): HTMLElement =>
    element("button", { class: "chip", tip: "Remove this filter", on: { click: () => go(clear) } }, name, element("b", {}, text), icon("close"));
  const range = window ? `${window.map((end) => instant(end, (window[1] - window[0]) / 100)).join(" – ")} (${duration(window[1] - window[0])})` : state.time;
  const threads = threadIds.length === 1 ? profile.threadName(threadIds[0]) : `${threadIds.length} of ${profile.threadIds.length}`;
  const shown = [
    state.time && chip("Time", range, { time: "" }),
    state.threads && chip("Threads", threads, { threads: "" }),
    state.frame && chip("Frame", state.frame, { frame: "", slowest: "" }),
    state.task && chip("Task", state.task, { task: "", slowest: "" }),
    state.slowest && chip("Slowest", `${Number(Number(state.slowest).toPrecision(2))}%`, { slowest: "" }),
    state.focus && chip("Focus", state.focus, { focus: "" }),
    state.ignore && chip("Ignore", state.ignore, { ignore: "" }),
    state.hide && chip("Hide", state.hide, { hide: "" }),
    state["no-inline"] && chip("Inlined code", "in its callers", { "no-inline": "" }),
  ].filter(Boolean);
  const selection = selectionWords(profile).map(quoted).join(" ");
  const held = selection && span({ class: "chip fixed", tip: `The page was made with ${selection}, and holds nothing else of the recording.` }, "Made with", element("b", {}, selection));
  return (shown.length > 0 || held) && div("chips", held, shown, shown.length > 1 && link("Clear all", () => go(NO_FILTERS)));
}

/** Undefined where the filters are at fault, which the screen then explains. */
export async function cpuUse(context: Context): Promise<Plots["use"] | undefined> {
  try {
    return context.profile.hasTimes ? await context.plot("use", { bins: STRIP_BINS, focus: false, ignore: false, hide: false }) : undefined;
  } catch (error) {
    if (error instanceof Refusal) return undefined;
    throw error;
  }
}

export async function filterStrip(context: Context): Promise<Child> {
  const use = await cpuUse(context);
  return [use && activityStrip(context, use), chips(context, use?.window)];
}
