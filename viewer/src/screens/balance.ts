/** Functions against threads, processes or ranks, so that imbalance shows. */
import { columnChart } from "../charts/bars";
import { heatChart } from "../charts/heat";
import { tint } from "../charts/palette";
import { listText } from "../data/filters";
import { rankedFunctions } from "../data/sums";
import { commandFor } from "../shell/command";
import type { Context, Page, Screen } from "../shell/screen";
import { card, missing, note, segments } from "../ui/controls";
import type { Child } from "../ui/dom";
import { amount, instant, percent, ratio, whole } from "../ui/format";
import { csvButton } from "../ui/table";
import { tipOf } from "../ui/tooltip";
import { amountColumn, nothingSelected, titled, wholeText } from "./parts";

/** Each takes one bit of a mask. */
const MOST_FUNCTIONS = 14;
const MOST_GROUPS = 256;
/** So many processes, as a build or a script has, are first shown by their program. */
const CROWD = 32;
const LEAST_SHARE = 0.005;

interface Grouping {
  value: "threads" | "processes" | "programs" | "ranks";
  label: string;
  groups: { name: string; threads: number[] }[];
}

function groupings({ profile, selection }: Context): Grouping[] {
  const ids = selection.threadIds;
  const named = (owner: "process" | "run", nameOf: (id: number) => string): Grouping["groups"] =>
    [...profile.threadsBy(owner, ids)].map(([id, threads]) => ({ name: nameOf(id), threads }));
  const hasRanks = profile.payload.runs.some(({ rank }) => rank !== null);
  const runs = named("run", (id) => profile.runName(id)).sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
  const byRun: Grouping = { value: "ranks", label: hasRanks ? "Ranks" : "Runs", groups: runs };
  const others: Grouping[] = [
    { value: "threads", label: "Threads", groups: ids.map((id) => ({ name: profile.threadName(id), threads: [id] })) },
    { value: "processes", label: "Processes", groups: named("process", (id) => profile.processName(id)) },
  ];
  const programs = new Map<string, number[]>();
  for (const [id, threads] of profile.threadsBy("process", ids)) {
    const { name } = profile.payload.processes[id];
    const members = programs.get(name) ?? [];
    programs.set(name, members.concat(threads));
  }
  const byProgram: Grouping = { value: "programs", label: "Programs", groups: [...programs].map(([name, threads]) => ({ name, threads })) };
  const isCrowd = profile.payload.processes.length > CROWD;
  return (hasRanks ? [byRun, ...others] : isCrowd ? [byProgram, ...others, byRun] : [...others, byRun]).filter(({ groups }) => groups.length > 1);
}

/** A row for each function, and a last one for the whole, with a value for each group. */
function matrix({ profile, selection, metric }: Context, ids: number[], groups: Grouping["groups"], withCallees: boolean): Float64Array[] {
  const { sampleStarts, sampleCalls, sampleFunctions } = profile;
  const { calls, functions } = profile.tables;
  const { ofSample } = selection.sums(metric);
  const bitOf = new Uint16Array(functions.rows);
  for (const [at, id] of ids.entries()) bitOf[id] = 1 << at;
  const [masks, keys] = withCallees ? [new Uint16Array(calls.rows), sampleCalls] : [bitOf, sampleFunctions];
  for (let call = 1; withCallees && call < calls.rows; call++) masks[call] = bitOf[calls.function[call]] | masks[calls.parent[call]];

  const rows = [...ids, 0].map(() => new Float64Array(groups.length));
  const ofMask = new Float64Array(1 << ids.length);
  for (const [column, { threads }] of groups.entries()) {
    const seen: number[] = [];
    for (const thread of threads)
      for (let row = sampleStarts[thread], end = sampleStarts[thread + 1]; row < end; row++) {
        if (ofSample[row] === 0) continue;
        const mask = masks[keys[row]];
        if (ofMask[mask] === 0) seen.push(mask);
        ofMask[mask] += ofSample[row];
      }
    for (const mask of seen) {
      for (let at = 0; at <= ids.length; at++) if (at === ids.length || mask & (1 << at)) rows[at][column] += ofMask[mask];
      ofMask[mask] = 0;
    }
  }
  return rows;
}

function spreadOf(values: Float64Array): { most: number; mean: number; imbalance: number } {
  const [most, mean] = [values.reduce((a, b) => Math.max(a, b), 0), values.reduce((a, b) => a + b, 0) / values.length];
  return { most, mean, imbalance: ratio(most - mean, most) };
}

function barsCard({ metric, go }: Context, name: string, values: Float64Array, groups: Grouping["groups"]): HTMLElement {
  const { most, mean, imbalance } = spreadOf(values);
  const text = (value: number): string => amount(value, metric.unit);
  const chart = columnChart({
    name: "Balance",
    height: 190,
    labelWidth: 96,
    valueText: metric.unit === "nanoseconds" ? instant : text,
    bars: groups.map((group, at) => ({
      value: values[at],
      label: group.name,
      colour: values[at] === most && imbalance > 0.1 ? tint("red", 0.85) : tint("blue", 0.7),
      tip: () => tipOf(group.name, [["Here", text(values[at])], ["Mean", text(mean)]], "Click to show only this on every screen"),
      activate: () => go({ threads: listText(group.threads) }),
    })),
  });
  return card(titled(name, `most ${text(most)}, mean ${text(mean)}, imbalance ${percent(imbalance)}`), chart.saveButton(), chart.element);
}

function cards(context: Context, choices: Grouping[], grouping: Grouping): Child {
  const { profile, selection, metric, state, go } = context;
  const withCallees = state.mode === "total";
  const { weight } = selection.sums(metric);
  const cost = withCallees ? weight.total : weight.self;
  const ids = rankedFunctions(cost).filter((id, rank) => id > 0 && (rank < 5 || cost[id] >= LEAST_SHARE * weight.whole)).slice(0, MOST_FUNCTIONS);
  const full = matrix(context, ids, grouping.groups, withCallees);
  const totals = full[ids.length];
  const kept = [...totals.keys()].sort((a, b) => totals[b] - totals[a]).slice(0, MOST_GROUPS).sort((a, b) => a - b);
  const groups = kept.map((at) => grouping.groups[at]);
  const values = full.map((row) => Float64Array.from(kept, (at) => row[at]));
  const names = [...ids.map((id) => profile.functionName(id)), "All functions"];
  const chosen = ids.includes(Number(state.function)) ? ids.indexOf(Number(state.function)) : ids.length;
  const chart = heatChart({
    columns: groups.map(({ name }) => name),
    remarkTitle: "Imbalance",
    remarkTip: "How far the mean lies below the most, as a share of the most. An even split gives 0%.",
    valueText: (value) => amount(value, metric.unit),
    tip: (row, column) => tipOf(names[row], [[groups[column].name, amount(values[row][column], metric.unit)]]),
    rows: ids.map((id, row) => ({
      name: profile.functionLabel(id),
      values: values[row],
      remark: percent(spreadOf(full[row]).imbalance),
      chosen: row === chosen,
      activate: () => go({ function: row === chosen ? "" : String(id) }),
    })),
  });
  const columns = groups.map(({ name }, column) => amountColumn(context, name, name, "", (row: number) => values[row][column]));
  const costs = [{ value: "", label: "Self" }, { value: "total", label: "With callees" }];
  const tools = [
    choices.length > 1 && segments("Against", choices, grouping.value, (by) => go({ by })),
    segments("Cost", costs, state.mode, (mode) => go({ mode })),
    csvButton<number>("Balance", [{ id: "name", title: "", value: (row) => names[row] }, ...columns], [...names.keys()]),
    chart.saveButton(),
  ];
  const cut = groups.length < grouping.groups.length && note(`These are the ${groups.length} busiest of ${whole(grouping.groups.length)}.`);
  return [
    card(titled(`Functions against ${grouping.label.toLowerCase()}`, wholeText(context)), tools, chart.element, cut),
    barsCard(context, chosen < ids.length ? profile.functionLabel(ids[chosen]) : names[chosen], values[chosen], groups),
  ];
}

function render(context: Context): Page {
  const choices = groupings(context);
  const grouping = choices.find(({ value }) => value === context.state.by) ?? choices.at(0);
  const view = grouping?.label === "Ranks" ? ["--view", "ranks"] : grouping?.value === "processes" || grouping?.value === "programs" ? ["--view", "processes"] : ["--per-thread"];
  const remedy = "Balance compares several threads, processes or ranks. For an MPI job, record every rank and view the files together.";
  const body = grouping ? (nothingSelected(context) ?? cards(context, choices, grouping)) : missing("There is only one thread here", remedy, "mpirun -n 4 dwell record -- CMD");
  return { body, command: commandFor(context, ["report", ...view]) };
}

export const balance: Screen = {
  id: "balance",
  title: "Balance",
  icon: "balance",
  hasData: ({ threadIds }) => threadIds.length > 1,
  render,
};
