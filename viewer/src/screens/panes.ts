/** Source and assembly side by side. Pointing at a line lights its instructions, and the reverse. */
import { jumpArrows } from "../charts/jumps";
import { tint } from "../charts/palette";
import { placesAt } from "../data/code";
import type { Listing } from "../data/payload";
import type { Costs } from "../data/sums";
import type { Context } from "../shell/screen";
import { missing } from "../ui/controls";
import { type Child, div, span } from "../ui/dom";
import { amount, baseName, counted, percent } from "../ui/format";
import { highlighted } from "../ui/syntax";
import { type Column, csvButton } from "../ui/table";
import { amountColumn, costText } from "./parts";

/** A longer pane folds the stretches that cost nothing. */
const MOST_UNFOLDED = 300;
const CONTEXT_ROWS = 5;

class Pane {
  readonly element: HTMLElement;
  readonly costs: Costs;
  private readonly rows = new Map<number, HTMLElement>();
  private readonly gaps = new Map<HTMLElement, [number, number]>();
  private readonly most: number;

  constructor(
    private readonly context: Context,
    title: string,
    locations: number[][],
    private readonly contents: (row: number) => Child,
    private readonly point: (row: number, how: "hovered" | "linked") => void,
  ) {
    this.costs = context.selection.sums(context.metric).weight.places(locations.length, placesAt(locations));
    this.most = this.costs.total.reduce((a, b) => Math.max(a, b), 0);
    const attributes = { tabindex: 0, "aria-label": title };
    this.element = div({ class: "pane", attributes }, div("", div("pane-title", title), this.folded()));
    this.element.addEventListener("mouseleave", () => point(-1, "hovered"));
  }

  get hottest(): number {
    return this.costs.total.indexOf(this.most);
  }

  mark(how: string, isMarked: (row: number) => boolean): void {
    for (const [row, line] of this.rows) line.classList.toggle(how, isMarked(row));
  }

  reveal(row: number): void {
    for (const [gap, [first, end]] of this.gaps) if (first <= row && row < end) this.unfold(gap);
    const top = this.rows.get(row)?.offsetTop ?? 0;
    const { scrollTop, clientHeight } = this.element;
    if (top < scrollTop + 40 || top > scrollTop + clientHeight - 60) this.element.scrollTop = top - clientHeight / 3;
  }

  private folded(): HTMLElement[] {
    const { total } = this.costs;
    const least = total.length > MOST_UNFOLDED ? ([...total].sort((a, b) => b - a).at(MOST_UNFOLDED / 6) ?? 0) : -1;
    const shown = new Uint8Array(total.length).fill(1, 0, CONTEXT_ROWS);
    for (const [row, cost] of total.entries()) if (cost > least) shown.fill(1, Math.max(0, row - CONTEXT_ROWS), row + CONTEXT_ROWS + 1);
    const lines: HTMLElement[] = [];
    for (let row = 0; row < total.length; ) {
      const next = shown.indexOf(1, row);
      const end = next < 0 ? total.length : next;
      lines.push(end - row > 2 ? this.gap(row, end) : this.line(row));
      row = end - row > 2 ? end : row + 1;
    }
    return lines;
  }

  private gap(first: number, end: number): HTMLElement {
    const gap = div({ class: "code gap", on: { click: () => this.unfold(gap) } }, `⋯ ${counted(end - first, "cooler line")}`);
    this.gaps.set(gap, [first, end]);
    return gap;
  }

  private unfold(gap: HTMLElement): void {
    const [first, end] = this.gaps.get(gap) ?? [0, 0];
    this.gaps.delete(gap);
    gap.replaceWith(...Array.from({ length: end - first }, (_, at) => this.line(first + at)));
  }

  private line(row: number): HTMLElement {
    const { context } = this;
    const [self, total] = [this.costs.self[row], this.costs.total[row]];
    const share = total / context.selection.sums(context.metric).weight.whole;
    const isCounted = context.metric.unit === "count" && context.metric.quality !== "sampled";
    const style = { background: tint(self >= total / 2 ? "red" : "blue", 0.08 + (0.5 * total) / this.most) };
    const tip = `Self ${costText(context, self)}. With callees ${costText(context, total)}.`;
    const cost = total > 0 ? span({ class: "cost", style, tip }, isCounted ? amount(total, context.metric.unit) : percent(share)) : span("cost");
    const on = { mouseenter: () => this.point(row, "hovered"), click: () => this.point(row, "linked") };
    const line = div({ class: "code", on }, cost, this.contents(row));
    this.rows.set(row, line);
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
  ) {
    const { lines, instructions } = listing;
    const lastAtDepth: number[] = [];
    this.parents = lines.map(([, , depth], row) => {
      lastAtDepth[depth] = row;
      return depth > 0 ? lastAtDepth[depth - 1] : -1;
    });
    const arrows = jumpArrows(instructions.map((each) => each[4]));
    const title = lines.length > 0 ? context.profile.payload.texts[lines[0][3]] : "";
    this.source = new Pane(context, title || "Source", lines.map((line) => line[4]), (row) => this.sourceLine(row), (row, how) => {
      this.light(row, how);
      if (how === "linked") this.revealCode(row);
    });
    this.assembly = new Pane(context, "Assembly", instructions.map((each) => each[5]), (row) => this.instruction(row, arrows[row]), (row, how) => {
      const line = row < 0 ? -1 : instructions[row][3];
      this.light(line, how);
      if (how === "linked" && line >= 0) this.source.reveal(line);
    });
    if (lines.length === 0) this.source.element.append(missing("No source lines", "This code was built without debug information.", "cc -g -O2 ..."));
    const { mode } = context.state;
    this.element = div("panes", mode !== "assembly" && this.source.element, mode !== "source" && this.assembly.element);
  }

  /** Saves the instructions where only they are shown, and otherwise the lines. */
  saveButton(): HTMLElement {
    const { context, listing: { lines, instructions } } = this;
    const isAssembly = context.state.mode === "assembly" || lines.length === 0;
    const { self, total } = (isAssembly ? this.assembly : this.source).costs;
    const field = (id: string, value: Column<number>["value"]): Column<number> => ({ id, title: id, value });
    const place = isAssembly
      ? [field("address", (row) => `0x${instructions[row][0]}`), field("instruction", (row) => instructions[row][1])]
      : [
          field("file", (row) => context.profile.payload.texts[lines[row][3]]),
          field("line", (row) => lines[row][0]),
          field("inline_depth", (row) => lines[row][2]),
          field("text", (row) => lines[row][1]),
        ];
    const costs = Object.entries({ self, total }).map(([id, values]) => amountColumn(context, id, id, "", (row: number) => values[row]));
    return csvButton(isAssembly ? "Assembly" : "Source", [...place, ...costs], [...self.keys()]);
  }

  /** Scrolls to the line in the address, or else to the hottest. */
  show(): void {
    const { lines } = this.listing;
    const wanted = lines.map(([number]) => String(number) === this.context.state.line);
    const own = wanted.findIndex((isWanted, row) => isWanted && lines[row][2] === 0);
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
    this.assembly.mark(how, (row) => this.isWithin(this.listing.instructions[row][3], line));
  }

  private revealCode(line: number): void {
    const { total } = this.assembly.costs;
    let best = line < 0 ? this.assembly.hottest : -1;
    for (const [row, each] of this.listing.instructions.entries())
      if (this.isWithin(each[3], line) && (best < 0 || total[row] > total[best])) best = row;
    if (best >= 0) this.assembly.reveal(best);
  }

  private sourceLine(row: number): Child {
    const [number, text, depth, fileText] = this.listing.lines[row];
    const file = this.context.profile.payload.texts[fileText];
    if (depth === 0) return [span("place", String(number)), span("", highlighted(text ?? "", file))];
    const origin = span("remark", `${baseName(file)}:${number}`);
    return [span("place"), span({ class: "inlined", style: { "margin-left": `${2 + 2 * depth}ch` } }, text?.trim().slice(0, 200), origin)];
  }

  private instruction(row: number, arrows: string): Child {
    const [address, text, remark] = this.listing.instructions[row];
    const [mnemonic, ...operands] = text.split(/\s+/);
    return [span("place", address), span("arrows", arrows), span("mnemonic", mnemonic), operands.join(" "), remark && span("remark", remark)];
  }
}
