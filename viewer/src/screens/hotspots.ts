/** The table of functions, with their loops, which expands into callers or callees. */
import { moduleHue, tint } from "../charts/palette";
import type { Branch, Direction } from "../data/branch";
import { callCounts, functionTotals, lacksStacks, Loops } from "../data/code";
import { exactPattern, searchTest } from "../data/filters";
import { neighboursBeyond, neighboursOf } from "../data/neighbours";
import { FunctionKind, type RatioRule } from "../data/payload";
import { interval, type Pick, rate } from "../data/statistics";
import { commandFor } from "../shell/command";
import type { Context, Screen } from "../shell/screen";
import { badge, card, iconButton, link, note, segments, swatch, textBox } from "../ui/controls";
import { type Child, span } from "../ui/dom";
import { baseName, ratio, whole } from "../ui/format";
import { icon } from "../ui/icons";
import { type Column, Table } from "../ui/table";
import { amountColumn, functionLink, nothingSelected, openSource, shareCell, titled, wholeText } from "./parts";

const LEAST_LOOP_SHARE = 0.01;

interface Row {
  /** The function, or the one that holds the loop. */
  id: number;
  self: number | null;
  total: number | null;
  calls: number | null;
  /** Finds the row in other tallies. A caller or callee has none. */
  pick?: { self: Pick; total: Pick };
  loop?: number;
  branch?: Branch;
}

class Rows {
  private readonly loops: Loops;
  private readonly counts: Map<number, number>;

  constructor(
    private readonly context: Context,
    readonly direction: Direction,
  ) {
    this.loops = new Loops(context.profile);
    this.counts = callCounts(context.profile);
  }

  get hasCalls(): boolean {
    return this.counts.size > 0;
  }

  functions(): Row[] {
    const { profile, selection, metric, state } = this.context;
    const [{ self }, total] = [selection.sums(metric).weight, functionTotals(selection, metric)];
    const matches = searchTest(state.search);
    return [...total.keys()]
      .filter((id) => total[id] !== 0 || (!selection.narrowed && this.counts.has(id)))
      .sort((a, b) => total[b] - total[a] || 0)
      .filter((id) => profile.functionKind(id) !== FunctionKind.StackMark && (!state.search || matches(profile.functionName(id))))
      .map((id) => ({
        id,
        self: self[id],
        total: isNaN(total[id]) ? null : total[id],
        calls: this.counts.get(id) ?? null,
        pick: { self: (tally) => tally.self[id], total: (tally) => tally.total[id] },
      }));
  }

  loopsIn(row: Row): Row[] {
    const { loops } = this;
    const ids = !row.pick ? [] : row.loop ? loops.within(row.loop) : loops.ofFunction(row.id);
    if (ids.length === 0) return [];
    const { weight } = this.context.selection.sums(this.context.metric);
    const { self, total } = loops.costs(weight);
    return ids
      .filter((loop) => total[loop] >= LEAST_LOOP_SHARE * weight.whole)
      .sort((a, b) => total[b] - total[a])
      .map((loop) => ({
        id: row.id,
        loop,
        self: self[loop],
        total: lacksStacks(this.context.profile, this.context.metric) ? null : total[loop],
        calls: this.context.profile.payload.loops[loop]?.trips ?? null,
        pick: { self: (tally) => loops.costs(tally).self[loop], total: (tally) => loops.costs(tally).total[loop] },
      }));
  }

  neighbours(row: Row): (() => Row[]) | null {
    const { selection, metric } = this.context;
    const { direction } = this;
    const isLeaf = row.pick ? direction === "callees" && row.self === row.total : (row.branch?.isLeaf ?? true);
    if (row.loop || row.id === 0 || isLeaf) return null;
    return () =>
      (row.pick ? neighboursOf(selection, metric, row.id, direction) : neighboursBeyond(row.branch)).map((each) => ({
        ...each,
        self: direction === "callees" ? (each.branch?.self ?? null) : null,
      }));
  }
}

function loopName(context: Context, row: Row): Child {
  const loop = context.profile.payload.loops[row.loop ?? 0];
  if (!loop) return null;
  const text = loop.file ? `loop at ${baseName(loop.file)}:${loop.line}` : `loop at 0x${loop.address}`;
  return [
    icon("loop"),
    link(text, () => openSource(context, row.id, loop.line)),
    loop.vectorBits > 0 && badge(`${loop.vectorBits}-bit vectors`, "The widest vector instructions in this loop."),
  ];
}

function functionName(context: Context, { id, branch, pick }: Row, direction: Direction): Child {
  const { profile, go } = context;
  return [
    !pick && span("muted", direction === "callers" ? "from" : "to"),
    functionLink(context, id),
    (branch?.inlined ?? !profile.hasOwnCode[id]) && badge("inlined", "The compiler copied its code into its caller."),
    id > 0 && iconButton("graph", "Show in the call graph", () => go({ screen: "graph", function: String(id) })),
    id > 0 && iconButton("focus", "Focus every screen on it", () => go({ focus: exactPattern(profile.functionName(id)) })),
  ];
}

function ratioColumn({ profile, selection }: Context, rule: RatioRule): Column<Row>[] {
  const [above, below] = [profile.metric(rule.numerator), profile.metric(rule.denominator)];
  if (!above || !below) return [];
  const rateOf = ({ pick }: Row): ReturnType<typeof rate> => (pick ? rate(rule, selection.sums(above), selection.sums(below), pick.self) : null);
  const cell = (row: Row): Child => {
    const found = rateOf(row);
    if (!found) return null;
    const text = rule.isPercent ? `${found.value.toFixed(1)}%` : found.value.toFixed(2);
    if (found.thin) return span({ class: "thin", tip: "From too few samples to be trusted." }, `~${text}`);
    return found.poor ? span({ class: "poor", tip: `Above ${rule.poor} by more than chance explains.` }, text) : text;
  };
  const tip = `${rule.numerator} over ${rule.denominator}, in the function's own code.`;
  return [{ id: rule.key, title: rule.title, tip, value: (row) => rateOf(row)?.value ?? null, cell }];
}

function costColumns(context: Context, side: "self" | "total", title: string, tip: string): Column<Row>[] {
  const sums = context.selection.sums(context.metric);
  const share = (row: Row): number => ratio(row[side] ?? 0, sums.weight.whole);
  const range = ({ pick }: Row): [number, number] | null => (pick ? interval(sums, pick[side]) : null);
  const colour = (row: Row): string => tint(side === "self" ? "red" : "blue", row.loop || row.branch ? 0.45 : 0.85);
  const bound = (name: string, end: number): Column<Row> => ({
    id: `${side}_pct_${name}`,
    title: "",
    hidden: true,
    value: (row) => range(row)?.map((part) => 100 * part)[end] ?? null,
  });
  return [
    amountColumn(context, side, title, tip, (row) => row[side]),
    {
      id: `${side}_pct`,
      title: `${title} %`,
      tip: "Of all that is selected. The whisker is its 95% interval.",
      kind: "wide",
      value: (row) => (row[side] === null ? null : 100 * share(row)),
      cell: (row) => (row[side] ? shareCell(share(row), range(row), colour(row)) : null),
    },
    bound("low", 0),
    bound("high", 1),
  ];
}

function columns(context: Context, rows: Rows): Column<Row>[] {
  const { profile } = context;
  const counts: Column<Row> = {
    id: "calls",
    title: "Calls",
    tip: "Counted exactly, over the whole run. For a loop, its trips.",
    value: ({ calls }) => calls,
    cell: ({ calls }) => calls !== null && whole(calls),
  };
  return [
    {
      id: "name",
      title: "Function",
      value: ({ id }) => profile.functionName(id),
      cell: (row) => (row.loop ? loopName(context, row) : functionName(context, row, rows.direction)),
    },
    ...costColumns(context, "self", "Self", "In the function's own code."),
    ...costColumns(context, "total", "Total", "With all that it calls. A recursive call counts once."),
    ...(rows.hasCalls || profile.payload.loops.some((loop) => loop?.trips) ? [counts] : []),
    ...profile.payload.ratios.flatMap((rule) => ratioColumn(context, rule)),
    {
      id: "module",
      title: "Module",
      kind: "text",
      value: ({ id }) => profile.moduleName(id),
      cell: ({ id, loop }) => !loop && profile.moduleName(id) && span("with-swatch", swatch(tint(moduleHue(profile, id), 0.7)), profile.moduleName(id)),
    },
  ];
}

function tableCard(context: Context): HTMLElement {
  const { state, metric, go, adjust } = context;
  const rows = new Rows(context, state.mode === "callees" ? "callees" : "callers");
  const table = new Table<Row>({
    name: "Hotspots",
    columns: columns(context, rows),
    rows: rows.functions(),
    sort: state.sort || (metric.unit === "nanoseconds" ? "self_us" : "self"),
    onSort: (sort) => go({ sort }),
    nested: (row) => rows.loopsIn(row),
    expand: (row) => rows.neighbours(row),
    activate: ({ id }) => openSource(context, id),
    rowClass: ({ loop }) => (loop ? "loop" : ""),
    page: 30,
  });
  const directions = [
    { value: "callers", label: "Callers", tip: "A row expands into who called it." },
    { value: "callees", label: "Callees", tip: "A row expands into what it called." },
  ];
  const tools = [
    textBox("Search", state.search, "input", (search) => adjust({ search })),
    segments("Expand into", directions, rows.direction, (mode) => go({ mode })),
    table.saveButton(),
  ];
  const hint = !rows.hasCalls && note("For exact numbers of calls, run the program under dwell count.");
  return card(titled("Hotspots", wholeText(context)), tools, table.element, hint);
}

export const hotspots: Screen = {
  id: "hotspots",
  title: "Hotspots",
  icon: "hotspots",
  render: (context) => ({
    body: (context.profile.tables.edges.rows === 0 ? nothingSelected(context) : null) ?? tableCard(context),
    command: commandFor(context, ["report"]),
  }),
};
