/** Keys that work on every screen. */
import { isDark } from "../charts/palette";
import { moveWindow } from "../charts/time_axis";
import { NO_FILTERS } from "../data/filters";
import { SCREENS } from "../screens/all";
import { div, element, span } from "../ui/dom";
import { track } from "../ui/pending";
import { cpuUse } from "./header";
import type { Context } from "./screen";

const HELP = [
  ["1 … 0, h, s, w, c", "Go to a screen"],
  ["m", "Next metric"],
  ["/", "Search"],
  ["f", "Focus on functions"],
  ["+ −", "Zoom the time range"],
  ["[ ]", "Move the time range"],
  ["Esc", "Undo the zoom; then clear the filters"],
  ["t", "Light or dark"],
  ["Tab, arrows", "Move through a table or a chart"],
  ["Enter, click", "Open or zoom"],
  ["Shift+click", "Source of a frame; add a thread"],
  ["Alt+click", "Start the flame graph from a frame"],
  ["Alt+←", "Back"],
];

export function showKeys(): void {
  const rows = HELP.map(([keys, effect]) => [element("kbd", {}, keys), span("muted", effect)]);
  const dialog = element("dialog", {}, element("h2", {}, "Keyboard and mouse"), div("keys", rows));
  dialog.addEventListener("click", () => dialog.close());
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
}

function actions(context: Context): Map<string, () => void> {
  const { profile, state, metric, go } = context;
  const { metrics } = profile.about;
  const move = (scale: number, shift: number) => () =>
    track(cpuUse(context).then((use) => use && moveWindow(context, use.window, scale, shift)));
  const focus = (selector: string) => () => document.querySelector<HTMLElement>(selector)?.focus();
  return new Map([
    ...SCREENS.map(({ id, key }): [string, () => void] => [key, () => go({ screen: id })]),
    ["m", () => go({ metric: metrics[(metrics.indexOf(metric) + 1) % metrics.length].name })],
    ["t", () => go({ theme: isDark() ? "light" : "dark" })],
    ["/", focus("main input")],
    ["f", focus(".top input")],
    ["?", showKeys],
    ["+", move(0.5, 0)],
    ["=", move(0.5, 0)],
    ["-", move(2, 0)],
    ["[", move(1, -0.25)],
    ["]", move(1, 0.25)],
    ["Escape", () => go(state.zoom || state.zoomUp || state.search ? { zoom: "", zoomUp: "", search: "" } : NO_FILTERS)],
  ]);
}

export function installKeys(current: () => Context): void {
  document.addEventListener("keydown", (event) => {
    const typing = event.target instanceof Element && event.target.closest("input, select, dialog");
    const action = typing || event.ctrlKey || event.metaKey ? undefined : actions(current()).get(event.key);
    if (!action) return;
    event.preventDefault();
    action();
  });
}
