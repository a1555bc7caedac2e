/** Source and assembly side by side. Pointing at a line lights its instructions, and the reverse. */

import { jumpArrows } from "../charts/jumps";
import { tint } from "../charts/palette";
import type { Costs, Plots } from "../engine/plots";
import type { Context } from "../shell/screen";
import { missing } from "../ui/controls";
import { type Child, div, onShow, span } from "../ui/dom";
import { amount, baseName, counted, percent, ratio } from "../ui/format";
import { highlighted } from "../ui/syntax";
import { type Column, csvButton } from "../ui/table";
import { amountColumn } from "./parts";

type Listing = Plots["listing"];

/** A longer pane folds the stretches that cost little. */
const MOST_UNFOLDED = 300;
const CONTEXT_ROWS = 5;
/** Of the costliest line. An inlined line below this is folded away. */
const LEAST_INLINED_SHARE = 0.03;

/** Which rows are shown at first. */
function warmRows(rows: (Costs & { depth?: number })[], most: number): Uint8Array {
  const shown = new Uint8Array(rows.length).fill(1, 0, CONTEXT_ROWS);
  const own = rows.filter(({ depth }) => !depth).map(({ total }) => total);
  const least = own.length > MOST_UNFOLDED ? (own.sort((a, b) => b - a).at(MOST_UNFOLDED / 6) ?? 0) : -1;
  for (const [row, { total }] of rows.entries()) if (total > least) shown.fill(1, Math.max(0, row - CONTEXT_ROWS), row + CONTEXT_ROWS + 1);
  for (const [row, { depth, total }] of rows.entries()) if (depth && total <= LEAST_INLINED_SHARE * most) shown[row] = 0;
  return shown;
}

class Pane {
  readonly element: HTMLElement;
  private readonly lines = new Map<number, HTMLElement>();
  private readonly gaps = new Map<HTMLElement, [number, number]>();
  private readonly most: number;

  constructor(
    private readonly context: Context,
    title: string,
    private readonly rows: (Costs & { depth?: number })[],
    private readonly ownCost: number,
    private readonly contents: (row: number) => Child,
    private readonly point: (row: number, how: "hovered" | "linked") => void,
  ) {
    this.most = rows.reduce((most, { total }) => Math.max(most, total), 0);
    const heading = div("pane-title", span("cost", "Self"), span("cost", "Total"), span("file", title));
    this.element = div({ class: "pane", attributes: { tabindex: 0, "aria-label": title } }, div("", heading, this.folded()));
    this.element.addEventListener("mouseleave", () => point(-1, "hovered"));
  }

  get hottest(): number {
    return this.rows.findIndex(({ total }) => total === this.most);
  }

  mark(how: string, isMarked: (row: number) => boolean): void {
    for (const [row, line] of this.lines) line.classList.toggle(how, isMarked(row));
  }

  reveal(row: number): void {
    for (const [gap, [first, end]] of this.gaps) if (first <= row && row < end) this.unfold(gap);
    const top = this.lines.get(row)?.offsetTop ?? 0;
    const { scrollTop, clientHeight } = this.element;
    if (top < scrollTop + 40 || top > scrollTop + clientHeight - 60) this.element.scrollTop = top - clientHeight / 3;
  }

  /** Inlined lines fold into a mark at the end of the line above them, and others into a row. */
  private folded(): HTMLElement[] {
    const shown = warmRows(this.rows, this.most);
    const lines: HTMLElement[] = [];
    for (let row = 0; row < shown.length; ) {
      const next = shown.indexOf(1, row);
      const end = next < 0 ? shown.length : next;
      const above = end > row && this.rows.slice(row, end).every(({ depth }) => depth) ? lines.at(-1) : undefined;
      if (above) above.append(this.gap("inlined-gap", `+${end - row} inlined`, row, end));
      else lines.push(end - row > 2 ? this.gap("code gap", `⋯ ${counted(end - row, "cooler line")}`, row, end) : this.line(row));
      row = above || end - row > 2 ? end : row + 1;
    }
    return lines;
  }

  private gap(style: string, text: string, first: number, end: number): HTMLElement {
    const gap = div({ class: style, tip: "Show them", on: { click: () => this.unfold(gap) } }, text);
    this.gaps.set(gap, [first, end]);
    return gap;
  }

  private unfold(gap: HTMLElement): void {
    const [first, end] = this.gaps.get(gap) ?? [0, 0];
    this.gaps.delete(gap);
    gap.closest(".code")?.after(...Array.from({ length: end - first }, (_, at) => this.line(first + at)));
    gap.remove();
  }

  private line(row: number): HTMLElement {
    const { unit } = this.context.metric;
    const { self, total } = this.rows[row];
    const style = total > 0 ? { background: tint(self >= total / 2 ? "red" : "blue", 0.08 + (0.5 * total) / this.most) } : undefined;
    const tip = total > 0 ? `Self ${amount(self, unit)}. With callees ${amount(total, unit)}.` : undefined;
    const costs = [self > 0 && percent(ratio(self, this.ownCost)), total > 0 && amount(total, unit)].map((text) => span({ class: "cost", style, tip }, text));
    const on = { mouseenter: () => this.point(row, "hovered"), click: () => this.point(row, "linked") };
    const line = div({ class: "code", on }, costs, this.contents(row));
    this.lines.set(row, line);
    return line;
  }
}

export class Panes {
  readonly element: HTMLElement;
  private readonly source: Pane;
  private readonly assembly: Pane;
  /** For each line, the line at which it was inlined, or -1. */
  private readonly parents: number[];

  constructor(
    private readonly context: Context,
    private readonly listing: Listing,
    /** "source", "assembly", or empty for both. */
    private readonly mode: string,
  ) {
    const { lines, instructions, self } = listing;
    const lastAtDepth: number[] = [];
    this.parents = lines.map(({ depth }, row) => {
      lastAtDepth[depth] = row;
      return depth > 0 ? lastAtDepth[depth - 1] : -1;
    });
    const arrows = jumpArrows(instructions.map(({ target }) => target));
    this.source = new Pane(context, lines.at(0)?.file ?? "Source", lines, self, (row) => this.sourceLine(row), (row, how) => {
      this.light(row, how);
      if (how === "linked") this.revealCode(row);
    });
    this.assembly = new Pane(context, "Assembly", instructions, self, (row) => this.instruction(row, arrows[row]), (row, how) => {
      const line = row < 0 ? -1 : instructions[row].line;
      if (how === "linked" && line >= 0) this.source.reveal(line);
      this.light(line, how);
    });
    if (lines.length === 0) this.source.element.append(missing("No source lines", "This code was built without debug information.", "cc -g -O2 ..."));
    if (instructions.length === 0) this.assembly.element.append(missing("No machine code", "The profile gives this function's lines only."));
    this.element = onShow(div("panes", mode !== "assembly" && this.source.element, mode !== "source" && this.assembly.element), () => this.show());
  }

  /** Saves the instructions where only they are shown, and otherwise the lines. */
  saveButton(): HTMLElement {
    const { context, listing } = this;
    const { lines, instructions } = listing;
    const isAssembly = this.mode === "assembly" || lines.length === 0;
    const rows: Costs[] = isAssembly ? instructions : lines;
    const field = (id: string, value: Column<number>["value"]): Column<number> => ({ id, title: id, value });
    const place = isAssembly
      ? [field("address", (row) => `0x${instructions[row].address}`), field("instruction", (row) => instructions[row].text)]
      : [field("file", (row) => lines[row].file), field("line", (row) => lines[row].number), field("inline_depth", (row) => lines[row].depth), field("text", (row) => lines[row].text)];
    const costs = (["self", "total"] as const).map((id) => amountColumn(context, id, id, "", (row: number) => rows[row][id]));
    const share = field("self_pct", (row) => 100 * ratio(rows[row].self, listing.self));
    return csvButton(isAssembly ? "Assembly" : "Source", [...place, ...costs, share], () => [...rows.keys()]);
  }

  /** Scrolls to the line in the address, or else to the hottest. */
  private show(): void {
    const { lines } = this.listing;
    const wanted = lines.map(({ number }) => String(number) === this.context.state.line);
    const own = wanted.findIndex((isWanted, row) => isWanted && lines[row].depth === 0);
    const row = [own, wanted.indexOf(true), this.source.hottest].find((found) => found >= 0) ?? -1;
    this.source.reveal(row);
    this.revealCode(row);
    this.light(row, "linked");
  }

  private isWithin(line: number, outer: number): boolean {
    while (line > outer) line = this.parents[line];
    return line === outer && outer >= 0;
  }

  private light(line: number, how: string): void {
    this.source.mark(how, (row) => row === line);
    this.assembly.mark(how, (row) => this.isWithin(this.listing.instructions[row].line, line));
  }

  private revealCode(line: number): void {
    const { instructions } = this.listing;
    let best = line < 0 ? this.assembly.hottest : -1;
    for (const [row, each] of instructions.entries()) if (this.isWithin(each.line, line) && (best < 0 || each.total > instructions[best].total)) best = row;
    if (best >= 0) this.assembly.reveal(best);
  }

  private sourceLine(row: number): Child {
    const { number, text, depth, file } = this.listing.lines[row];
    const origin = span("remark", `${baseName(file)}:${number}`);
    if (depth === 0) return [span("place", String(number)), text === null ? origin : span("", highlighted(text, file))];
    return [span("place"), span({ class: "inlined", style: { "margin-left": `${2 + 2 * depth}ch` } }, highlighted(text?.trim() ?? "", file), origin)];
  }

  private instruction(row: number, arrows: string): Child {
    const { address, text, label } = this.listing.instructions[row];
    const [mnemonic, ...operands] = text.split(/\s+/);
    return [span("place", address), span("arrows", arrows), span("mnemonic", mnemonic), operands.join(" "), label && span("remark", label)];
  }
}
