/** The table of functions, with their loops, which expands into callers or callees. */

import { moduleHue, tint } from "../charts/palette";
import type { Result, Share } from "../engine/result";
import type { Context, Screen } from "../shell/screen";
import { badge, card, iconButton, link, note, segments, swatch, textBox } from "../ui/controls";
import { type Child, div, span } from "../ui/dom";
import { baseName, whole } from "../ui/format";
import { icon } from "../ui/icons";
import { later } from "../ui/pending";
import { type Column, Table } from "../ui/table";
import { amountColumn, functionLink, type FunctionRow, nothingSelected, openSource, shareCell, shareOf, titled, warning, wholeText } from "./parts";
import { columnsFor, sorting, sortOption } from "./result_table";

const LEAST_LOOP_PERCENT = 1;

type Direction = "callers" | "callees";

/** A row of `dwell report --view loops`. */
interface Loop {
  function: string;
  inlined: string | null;
  file: string | null;
  line: number | null;
  address: string;
  depth: number;
  vector_bits: number | null;
  trips: number | null;
  self: number;
  self_pct: number | null;
  total: number | null;
  total_pct: Share | null;
}

interface Row extends Omit<FunctionRow, "self"> {
  self: number | null;
  loop?: Loop;
  /** For a caller or a callee: the functions from the expanded row to this one. */
  chain?: string[];
}

function loopText({ file, line, address }: Loop): string {
  return `loop at ${file && line ? `${baseName(file)}:${line}` : address}`;
}

/** A loop is shown under the function whose source has it, where the table has that function. */
function loopRows(functions: Row[], loops: Loop[]): Map<string, Row[]> {
  const names = new Set(functions.map(({ name }) => name));
  const rows = new Map<string, Row[]>();
  for (const loop of loops.filter(({ total_pct, self_pct }) => (total_pct?.[0] ?? self_pct ?? 0) >= LEAST_LOOP_PERCENT)) {
    const name = loop.inlined && names.has(loop.inlined) ? loop.inlined : loop.function;
    const row = { ...loop, name, module: null, inlined: null, self_pct: shareOf(loop.self_pct ?? 0, 100), calls: loop.trips, loop };
    rows.set(name, [...(rows.get(name) ?? []), row]);
  }
  return rows;
}

async function neighbours(context: Context, { name, chain = [name] }: Row, direction: Direction, total: number): Promise<Row[]> {
  const { profile } = context;
  const plot = await context.plot("neighbours", { ...context.metricOption, path: chain.map((each) => profile.functionId(each)).join(".") });
  return plot[direction].map((each) => {
    const other = profile.functionName(each.id);
    const own = { name: other, module: profile.moduleName(each.id), chain: [...chain, other] };
    return { ...own, inlined: null, self: null, self_pct: null, total: each.total, total_pct: shareOf(each.total, total), calls: each.calls };
  });
}

function nameCell(context: Context, { name, loop, chain, inlined }: Row, direction: Direction): Child {
  const { profile, go } = context;
  if (loop)
    return [
      icon("loop"),
      link(loopText(loop), () => openSource(context, name, loop.line)),
      loop.depth > 1 && badge(`depth ${loop.depth}`, "How deep it is nested in its function's machine code."),
      loop.vector_bits !== null && badge(`${loop.vector_bits}-bit vectors`, "The widest vector instructions in this loop."),
    ];
  return [
    chain && span("muted", direction === "callers" ? "from" : "to"),
    functionLink(context, name),
    inlined && badge("inlined", "The compiler copied its code into its caller."),
    profile.functionId(name) > 0 && [
      iconButton("flame", "Start the flame graph from it", () => go({ screen: "flame", mode: "around", function: name })),
      iconButton("graph", "Show in the call graph", () => go({ screen: "graph", function: name })),
      iconButton("whatif", "What if it were faster?", () => go({ screen: "whatif", function: name })),
      iconButton("focus", "Focus every screen on it", () => go({ focus: profile.exactPattern(name) })),
    ],
  ];
}

function costColumns(context: Context, side: "self" | "total", title: string, tip: string): Column<Row>[] {
  const share = (row: Row): Share | null => row[`${side}_pct`];
  const colour = (row: Row): string => tint(side === "self" ? "red" : "blue", row.loop || row.chain ? 0.45 : 0.85);
  const part = (suffix: string, at: number): Column<Row> => ({ id: `${side}_pct${suffix}`, title: "", hidden: true, value: (row) => share(row)?.[at] ?? null });
  const cell = (row: Row): Child => (row[side] ? shareCell(share(row) ?? shareOf(0, 0), colour(row)) : null);
  return [
    amountColumn(context, side, title, tip, (row) => row[side]),
    { ...part("", 0), title: `${title} %`, tip: "Of all that is selected. The whisker is its 95% interval.", kind: "wide", hidden: false, cell },
    part("_low", 1),
    part("_high", 2),
  ];
}

/** The counters' ratios, which come with their text and a mark, and the rates of a simulation. */
function rateColumns(context: Context, { columns }: Result<FunctionRow>): Column<Row>[] {
  const at = (row: object, key: string): unknown => (row as Record<string, unknown>)[key] ?? null;
  return columns.flatMap((column, index): Column<Row>[] => {
    if (!column.isFilled) return [];
    if (!column.key.endsWith("_mark")) return column.type === "percent" && /miss/.test(column.key) ? columnsFor(context, column) : [];
    const [value, text] = [columns[index - 1], columns[index + 1]];
    const cell = (row: Row): Child => {
      const [shown, mark] = [(at(row, text.key) as string | null)?.replace(/[?!\s]/g, ""), at(row, column.key)];
      if (mark === "thin") return span({ class: "thin", tip: "From too few samples to be trusted." }, `~${shown ?? ""}`);
      return mark ? span({ class: "poor", tip: "Higher than is usual, by more than chance explains." }, shown) : shown;
    };
    return [{ id: value.field, title: text.title ?? "", tip: "In the function's own code.", value: (row) => at(row, value.key) as number | null, cell }];
  });
}

function columnsOf(context: Context, report: Result<FunctionRow>, direction: Direction, hasCounts: boolean): Column<Row>[] {
  const counts: Column<Row> = {
    id: "calls",
    title: "Calls",
    tip: "Counted exactly, over the whole run. For a loop, its trips.",
    value: ({ calls }) => calls ?? null,
    cell: ({ calls }) => typeof calls === "number" && whole(calls),
    unsorted: !report.columns.some(({ key }) => key === "calls"),
  };
  return [
    { id: "name", title: "Function", value: ({ name, loop }) => (loop ? loopText(loop) : name), cell: (row) => nameCell(context, row, direction) },
    ...costColumns(context, "self", "Self", "In the function's own code."),
    ...costColumns(context, "total", "Total", "With all that it calls. A recursive call counts once."),
    ...(hasCounts ? [counts] : []),
    ...rateColumns(context, report),
    {
      id: "module",
      title: "Module",
      kind: "text",
      value: ({ module }) => module,
      cell: ({ name, module }) => module && span("with-swatch", swatch(tint(moduleHue(context.profile, context.profile.functionId(name, module)), 0.7)), module),
    },
  ];
}

async function render(context: Context): Promise<Child> {
  const { state, metric, go, adjust } = context;
  const report = await context.runPaged<FunctionRow>(context.command(["report"], { ...context.metricOption, search: state.search, ...sortOption(context) }));
  if (report.rows.length === 0 && !state.search) return nothingSelected(context);
  const direction = state.mode === "callees" ? "callees" : "callers";
  const measured = report.rows.find(({ total, total_pct }) => total && total_pct);
  const total = (100 * (measured?.total ?? 0)) / (measured?.total_pct?.[0] ?? 1);
  const hasCalls = report.columns.some(({ key, isFilled }) => key === "calls" && isFilled);
  let loopsOf = new Map<string, Row[]>();
  const table = new Table<Row>({
    name: "Hotspots",
    columns: columnsOf(context, report, direction, hasCalls || context.profile.metric("instructions-run") !== undefined),
    rows: report.rows,
    count: report.count,
    allRows: report.allRows,
    ...sorting(context, metric.unit === "nanoseconds" ? "self_us" : "self"),
    nested: ({ name, loop, chain }) => (loop || chain ? [] : (loopsOf.get(name) ?? [])),
    expand: (row) => (row.loop || !context.profile.functionId(row.name) ? null : () => neighbours(context, row, direction, total)),
    keyOf: ({ name, chain = [name] }) => JSON.stringify([direction, chain]),
    activate: ({ name }) => openSource(context, name),
    rowClass: ({ loop }) => (loop ? "loop" : ""),
    page: 30,
  });
  const addLoops = async (): Promise<Child> => {
    const loops = await context.run<Loop>(context.command(["report", "--view", "loops"], context.metricOption));
    if (loops.rows.length > 0) loopsOf = loopRows(await table.allRows(), loops.rows);
    table.redraw();
    const smaller = loops.rows.length - [...loopsOf.values()].flat().length;
    const cut = loops.warnings.filter((text) => !report.warnings.includes(text));
    return div("", smaller > 0 && note(`Loops below ${LEAST_LOOP_PERCENT}% are not shown: ${whole(smaller)} of them.`), cut.map(warning));
  };
  const directions = [
    { value: "callers", label: "Callers", tip: "A row expands into who called it." },
    { value: "callees", label: "Callees", tip: "A row expands into what it called." },
  ];
  const tools = [textBox("Search", state.search, "input", (search) => adjust({ search })), segments("Expand into", directions, direction, (mode) => go({ mode })), table.saveButton()];
  const hint = !hasCalls && note("For exact numbers of calls, run the program under dwell count.");
  return card(titled("Hotspots", wholeText(context, report)), tools, table.element, later(addLoops()), hint);
}

export const hotspots: Screen = { id: "hotspots", title: "Hotspots", icon: "hotspots", key: "2", render };
