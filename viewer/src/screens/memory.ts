/** Who allocates, who holds it, and why the process is that large. */

import { dividedBar } from "../charts/bars";
import { type Memory, memoryChart, memoryLegend, memoryOverTime } from "../charts/memory";
import { fillOf } from "../charts/palette";
import { Refusal } from "../engine/client";
import type { Result } from "../engine/result";
import type { Context, Screen } from "../shell/screen";
import { badge, card, iconButton, missing, note, swatch, tile } from "../ui/controls";
import { type Child, div, span } from "../ui/dom";
import { amount, percent, whole } from "../ui/format";
import { tipOf } from "../ui/tooltip";
import { filtersLeaveNo, functionLink, leadsCard, notesOf, openSource, shareCell, titled, warning } from "./parts";
import { resultTable, sorting, sortOption } from "./result_table";

/** A row of `dwell report --view heap`. */
interface Holder {
  name: string;
  line: number | null;
  pattern: string | null;
  peak_bytes: number;
}

type Heap = Result<Holder, Record<"peak_bytes" | "live_bytes" | "allocated_bytes" | "allocations", number>>;

/** A row of `dwell report --view resident`. */
interface Use {
  name: string;
  bytes: number;
  share_pct: number;
  meaning: string;
}

const USE_HUES = new Map([["heap", "violet"], ["allocator", "red"], ["mappings", "orange"], ["stacks", "green"], ["files", "blue"], ["shared", "sky"]]);

function useColour(name: string): string {
  return fillOf(USE_HUES.get(name) ?? "grey", 1);
}

function bytes(value: number): string {
  return amount(value, "bytes");
}

function tiles({ summary }: Heap): HTMLElement {
  return div(
    "tiles",
    tile("Heap at its peak", bytes(summary.peak_bytes), "Allocated and not yet freed, when that was most."),
    tile("Live at the end", bytes(summary.live_bytes), "Not yet freed at the end of the run, or of the chosen time."),
    tile("Allocated", bytes(summary.allocated_bytes), "All that was ever allocated, whether freed or not."),
    tile("Allocations", whole(summary.allocations), "How many blocks were allocated."),
  );
}

function curveCard(context: Context, memory: Memory): Child {
  if (memory.most === 0) return filtersLeaveNo(context, "memory");
  const chart = memoryChart(context, memory);
  const detail = [memory.resident.most > 0 && `at most ${bytes(memory.resident.most)} resident`, memory.runName && `in ${memory.runName}, which held most`].filter(Boolean).join(" ");
  const { focus, ignore, threads } = context.state;
  const isPartial = Boolean(focus || ignore || threads) && memory.resident.most > 0;
  const isUntouched = memory.resident.most > 0 && memory.most > 1.1 * memory.resident.most;
  const notes = [isPartial && note("The resident size is that of whole processes."), isUntouched && note("The heap rises above the resident size where its pages were never touched, or are swapped out.")];
  return card(titled("Memory over time", `${detail ? `${detail}. ` : ""}Drag to zoom.`), chart.saveButton(), chart.element, chart.legend(memoryLegend(context, memory)), notes);
}

function holdersCard(context: Context, heap: Heap): HTMLElement {
  const { profile, go } = context;
  const name = (row: Holder): Child => [
    functionLink(context, row.name, row.line),
    profile.isCode(row.name) && iconButton("flame", "Start the flame graph from it", () => go({ screen: "flame", mode: "around", function: row.name, metric: row.peak_bytes > 0 ? "peak" : "allocated" })),
  ];
  const cells = { name, pattern: ({ pattern }: Holder) => pattern && badge(pattern) };
  const table = resultTable(context, "Lines that allocate", heap, { ...sorting(context), cells, activate: (row) => openSource(context, row.name, row.line) });
  return card("Lines that allocate", table.saveButton(), table.element, notesOf(heap));
}

function divisionCards(context: Context, division: Result<Use>): Child {
  const parts = division.rows.filter((row) => row.bytes > 0).map(({ name, bytes: size, share_pct: share }) => ({
    value: size,
    label: name,
    colour: useColour(name),
    tip: () => tipOf(name, [["Resident", bytes(size)], ["Of all", percent(share / 100)]]),
  }));
  const chart = dividedBar("Resident size by use", parts);
  chart.legend(parts.map(({ label, colour }) => [label, colour]));
  const cells = { name: ({ name, meaning }: Use) => [swatch(useColour(name)), name, span("ellipsis muted", meaning)], share_pct: ({ name, share_pct: share }: Use) => shareCell([share, null, null], useColour(name)) };
  const columns = division.columns.map((column) => (column.key === "meaning" ? { ...column, title: null } : column));
  const table = resultTable(context, "Resident size by use", { ...division, columns }, { firstTitle: "Part", cells });
  const sections = division.sections.filter(({ rows }) => rows.length > 0).map((section) => {
    const own = resultTable(context, "First touches", section);
    return card(section.title, own.saveButton(), own.element, notesOf(section));
  });
  return [card(division.title, [chart.saveButton(), table.saveButton()], chart.element, table.element, notesOf(division)), sections];
}

/** The pages are looked at only now and then, so a chosen time may have no division. */
async function divisionOf(context: Context): Promise<Result<Use> | Refusal> {
  try {
    return await context.run<Use>(context.command(["report", "--view", "resident"]));
  } catch (error) {
    if (error instanceof Refusal) return error;
    throw error;
  }
}

async function render(context: Context): Promise<Child> {
  const { has } = context.profile.about;
  const advice = (title: string): HTMLElement => missing(title, "To see who allocates, who holds it and what the resident size is made of, sample the heap.", "dwell record --heap -- CMD");
  if (!has.heap && !has.resident) return advice("Memory was not recorded");
  const heap: Heap | null = has.heap ? await context.run(context.command(["report", "--view", "heap"], sortOption(context))) : null;
  const division = has.division ? await divisionOf(context) : null;
  const results = [heap, division].flatMap((result) => (result && !(result instanceof Refusal) ? [result] : []));
  const memory = await memoryOverTime(context, "with holders");
  if (heap) context.commands.push(context.command(["report", "--view", "growth"]));
  else if (!division && memory.resident.leads.length > 0) context.commands.push(context.command(["report", "--view", "summary"]));
  return [
    leadsCard([...new Set([...results, memory.resident].flatMap(({ leads }) => leads))]),
    heap && tiles(heap),
    curveCard(context, memory),
    heap && heap.rows.length > 0 && holdersCard(context, heap),
    division instanceof Refusal ? note(`The resident size cannot be divided: ${division.message}.`) : division && divisionCards(context, division),
    div("remarks", [...new Set(results.flatMap(({ warnings }) => warnings))].map(warning)),
    !heap && !division && memory.most > 0 && advice("The heap was not sampled"),
  ];
}

export const memory: Screen = { id: "memory", title: "Memory", icon: "memory", key: "h", hasData: ({ about: { has } }) => has.heap || has.resident, render };
