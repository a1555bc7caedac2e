/** Two profiles, or two variants of a sweep, against each other. What may be noise is grey. */

import { flameChart, type FlameNode, type FlameStyle } from "../charts/flame";
import { fillOf, tint } from "../charts/palette";
import { escapePattern } from "../data/filters";
import type { Profile } from "../data/profile";
import type { Result, Share } from "../engine/result";
import type { Options } from "../shell/command";
import { metricPhrase } from "../shell/metrics";
import type { Context, Screen } from "../shell/screen";
import { badge, bar, card, link, missing, segments, tile } from "../ui/controls";
import { type Child, div, span } from "../ui/dom";
import { amount, duration, ratio, signed } from "../ui/format";
import { nameSpan } from "../ui/names";
import { later } from "../ui/pending";
import { type Column, Table } from "../ui/table";
import { type Fact, tipOf } from "../ui/tooltip";
import { amountColumn, leadsCard, tipForLong, titled, warning } from "./parts";
import { sorting, sortOption } from "./result_table";

/** A row of `dwell diff`. */
interface Change {
  name: string;
  /** Such as "now inlined". */
  remark?: string | null;
  base: number;
  new: number;
  change_pct: Share | null;
  significant: boolean;
  verdict: string;
}

interface Totals extends Partial<Record<"base" | "new" | "base_us" | "new_us", number>>, Record<"change_pct" | "change_pct_low" | "change_pct_high", number | null> {
  significant: boolean;
}

type Comparison = Result<Change, Totals & { wall: Totals | null }>;

interface Call extends FlameNode<Call> {
  name: string;
  base: number;
  next: number;
}

function totalChange(name: string, totals: Totals): Change {
  const { base, new: next, base_us = 0, new_us = 0, change_pct: change, significant } = totals;
  const spansZero = (totals.change_pct_low ?? 1) * (totals.change_pct_high ?? 1) <= 0;
  const verdict = significant ? ((change ?? 0) > 0 ? "more" : "less") : spansZero ? "no clear change" : "not confirmed";
  return { name, base: base ?? 1000 * base_us, new: next ?? 1000 * new_us, significant, verdict, change_pct: change === null ? null : [change, totals.change_pct_low, totals.change_pct_high] };
}

function percentText(value: number): string {
  return signed(`${value.toFixed(1)}%`, value);
}

function changeText({ change_pct: change, base, new: next }: Change): string {
  return base === 0 && next > 0 ? "new" : change ? percentText(change[0]) : "";
}

function rangeText({ change_pct: change }: Change): string {
  return change && change[1] !== null && change[2] !== null ? `${percentText(change[1])} to ${percentText(change[2])}` : "";
}

const CHANGE_COLUMNS: Column<Change>[] = [
  { id: "change_pct", title: "Change", value: (row) => row.change_pct?.[0] ?? null, cell: (row) => span(row.significant ? (row.new > row.base ? "slower" : "faster") : "muted", changeText(row)) },
  { id: "change_pct_low", title: "Interval", tip: "Where the true change probably lies.", unsorted: true, value: (row) => row.change_pct?.[1] ?? null, cell: (row) => span("muted", rangeText(row)) },
  { id: "change_pct_high", title: "", hidden: true, value: (row) => row.change_pct?.[2] ?? null },
  { id: "verdict", title: "Verdict", kind: "text", value: ({ verdict }) => verdict },
];

/** Ids mean nothing in the other profile, so chosen threads go by their names there. */
function sharedOptions({ profile, state, threadIds, metricOption }: Context): Options {
  const names = [...new Set(threadIds.map((id) => profile.about.threads[id].name))];
  const thread = state.threads && profile.threadIds.some((id) => !names.includes(profile.about.threads[id].name)) && `^(${names.map(escapePattern).join("|")})$`;
  return { ...metricOption, run: false, process: false, thread };
}

function variantOptions({ variants }: Profile, variant: string | undefined): Options {
  return variant === undefined ? {} : { "base-run": variants[0], "new-run": variant };
}

function diffCommand(context: Context, variant: string | undefined, more: Options = {}): string[] {
  const { base, files } = context.profile.manifest;
  const options = { ...variantOptions(context.profile, variant), ...sharedOptions(context), ...more };
  return base !== null && files.length === 1 ? context.command(["diff"], options, [base]) : context.command(["diff"], { base: base ?? false, ...options });
}

async function flameCard(context: Context, { rows, summary }: Comparison, variant: string | undefined): Promise<Child> {
  const { profile, metric, state, go } = context;
  const byBase = state.mode === "base";
  const { names, nodes } = await context.plot("changes", { ...sharedOptions(context), ...variantOptions(profile, variant), "with-base": variant === undefined, "by-base": byBase });
  const whole = totalChange("", summary);
  const calls = nodes.map(([, name, baseShare, newShare, count, smallerShare], id): Call => {
    const [base, next] = [baseShare * whole.base, newShare * whole.new];
    return { id, name: names[name], base, next, total: byBase ? base : next, children: [], smaller: { count, total: smallerShare * (byBase ? whole.base : whole.new) } };
  });
  for (const [id, [parent]] of nodes.entries()) if (id > 0) calls[parent].children.push(calls[id]);
  const changes = new Map(rows.filter(({ significant }) => significant).map((row) => [row.name, row]));
  const largest = [...changes.values()].reduce((most, row) => Math.max(most, Math.abs(row.new - row.base)), 0);
  const noise = tint("faint", 0.7);
  const style: FlameStyle<Call> = {
    mostRows: 30,
    label: ({ name }) => [profile.label(name), ...[changes.get(name)].flatMap((change) => (change ? changeText(change) : []))].join("  "),
    colour: ({ name }) => {
      const change = changes.get(name);
      return change ? fillOf(change.new > change.base ? "red" : "blue", Math.abs(change.new - change.base) / largest) : noise;
    },
    tip: ({ name, base, next }) => {
      const change = rows.find((row) => row.name === name);
      const own: Fact[] = change ? [["Its own code, on all paths", `${changeText(change)} (${change.verdict})`]] : [];
      return tipOf(name, [["Base, on this path", amount(base, metric.unit)], ["New, on this path", amount(next, metric.unit)], ...own], "Click to zoom");
    },
  };
  const chart = flameChart("Differential flame graph", calls[0], style, state.zoom, (zoom) => go({ zoom }));
  const sides = [{ value: "base", label: "Base widths", tip: "Shows the calls that went away." }, { value: "", label: "New widths" }];
  return card(
    titled("Differential flame graph", "coloured by the change in each function's own code"),
    [state.zoom && link(span("muted", "Undo zoom"), () => go({ zoom: "" })), segments("Widths", sides, state.mode, (mode) => go({ mode })), chart.saveButton()],
    chart.legend([["more", fillOf("red", 1)], ["less", fillOf("blue", 1)], ["unchanged, or within the noise", noise]], "above"),
    chart.element,
  );
}

function changesCard(context: Context, { rows }: Comparison): HTMLElement {
  const { profile, metric } = context;
  const largest = rows.reduce((most, row) => Math.max(most, Math.abs(row.new - row.base)), 0);
  const difference = (row: Change): Child => {
    const length = 50 * ratio(Math.abs(row.new - row.base), largest);
    const background = tint(row.significant ? (row.new > row.base ? "red" : "blue") : "grey", 0.85);
    const style = { "margin-left": `${row.new > row.base ? 50 : 50 - length}%`, width: `${length}%`, background };
    return div("share wider", span("bar", span({ style })), span("number", signed(amount(row.new - row.base, metric.unit), row.new - row.base)));
  };
  const columns: Column<Change>[] = [
    { id: "name", title: "Function", value: ({ name }) => name, cell: ({ name, remark }) => [span({ class: "ellipsis", tip: tipForLong(name) }, nameSpan(profile.label(name))), remark && badge(remark)] },
    amountColumn(context, "base", "Base", "In its own code, for one run.", ({ base }) => base),
    amountColumn(context, "new", "New", "In its own code, for one run.", (row) => row.new),
    { ...amountColumn(context, "change", "Difference", "New less base.", (row: Change) => row.new - row.base), kind: "wide", cell: difference },
    ...CHANGE_COLUMNS,
  ];
  const table = new Table<Change>({ name: "Changes", columns, rows, ...sorting(context), rowClass: (row) => (row.significant ? "" : "noise"), page: 15 });
  return card(titled("Changes", "the largest real change first"), table.saveButton(), table.element);
}

async function variantsCard(context: Context, current: string): Promise<Child> {
  const { profile, metric, go } = context;
  const [first, ...others] = profile.variants;
  const all = await Promise.all(others.map(async (name) => totalChange(name, (await context.ask<Change, Totals>(diffCommand(context, name))).summary)));
  const choose = ({ name }: Change): void => go({ variant: name, zoom: "" });
  const most = all.reduce((largest, each) => Math.max(largest, each.base, each.new), 0);
  const cell = (each: Change): Child => div("share wider", bar(ratio(each.new, most)), span("number", amount(each.new, metric.unit)));
  const table = new Table<Change>({
    name: "Variants",
    rows: all,
    activate: choose,
    rowClass: ({ name }) => (name === current ? "chosen" : ""),
    columns: [
      { id: "name", title: "Variant", value: ({ name }) => name, cell: (each) => link(each.name, () => choose(each)) },
      { ...amountColumn(context, "new", "One run", "The total of one run.", (each: Change) => each.new), kind: "wide", cell },
      ...CHANGE_COLUMNS,
    ],
  });
  return card(titled("Variants", `against ${first}, with ${amount(all[0].base, metric.unit)} of ${metricPhrase(metric)}`), table.saveButton(), table.element);
}

function tiles({ profile, metric }: Context, { summary }: Comparison, variant: string | undefined): HTMLElement {
  const [whole, elapsed] = [totalChange("", summary), summary.wall && totalChange("", summary.wall)];
  const change = (label: string, row: Change, tip: string): HTMLElement =>
    tile(label, changeText(row), `${tip} Below it is the interval in which it probably lies.`, [rangeText(row), row.verdict].filter(Boolean).join(": "));
  return div(
    "tiles",
    tile("Base", amount(whole.base, metric.unit), `The ${metricPhrase(metric)} of one run.`, profile.manifest.base ?? profile.variants[0]),
    tile("New", amount(whole.new, metric.unit), `The ${metricPhrase(metric)} of one run.`, variant ?? profile.manifest.files.join(" ")),
    change(`Change in ${metricPhrase(metric)}`, whole, "Of the total."),
    elapsed && change("Change in elapsed time", elapsed, `From ${duration(elapsed.base)} to ${duration(elapsed.new)}.`),
  );
}

export function canCompare({ manifest, variants }: Profile): boolean {
  return manifest.base !== null || variants.length > 1;
}

async function render(context: Context): Promise<Child> {
  const { profile, state } = context;
  if (!canCompare(profile)) return missing("Nothing to compare with", "Give an earlier recording as the base, or view the recordings of a sweep together.", "dwell view --base old.dwell new.dwell");
  const others = profile.manifest.base === null ? profile.variants.slice(1) : [];
  const variant = others.find((name) => name === state.variant) ?? others.at(0);
  const comparison: Comparison = await context.run(diffCommand(context, variant, sortOption(context)));
  return [
    variant !== undefined && others.length > 1 && later(variantsCard(context, variant)),
    leadsCard(comparison.leads),
    tiles(context, comparison, variant),
    later(flameCard(context, comparison, variant)),
    changesCard(context, comparison),
    comparison.warnings.length > 0 && card("Quality of the recordings", null, comparison.warnings.map(warning)),
  ];
}

export const compare: Screen = { id: "compare", title: "Compare", icon: "compare", key: "c", hasData: canCompare, render };
