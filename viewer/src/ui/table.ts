/** A table whose rows may expand, and which saves them as CSV. */

import { button } from "./controls";
import { csv, type Field } from "./csv";
import { type Child, div, download, element, span } from "./dom";
import { whole } from "./format";
import { icon } from "./icons";
import { track } from "./pending";

const LONGEST_UNBROKEN = 9;

export interface Column<Row> {
  /** The name in the CSV file and for --sort. One that begins with "_" is in neither. */
  id: string;
  title: string;
  tip?: string;
  /** The first column holds names. Those after it hold numbers, unless they say otherwise. */
  kind?: "text" | "wide";
  value: (row: Row) => Field;
  cell?: (row: Row) => Child;
  /** Only in the CSV file. */
  hidden?: boolean;
  /** The command cannot sort by it. */
  unsorted?: boolean;
}

export interface TableSpec<Row> {
  name: string;
  columns: Column<Row>[];
  rows: Row[];
  /** Where `rows` are only the first of `count`. */
  allRows?: () => Promise<Row[]>;
  count?: number;
  /** The id of the column that the rows are sorted by. With a "-" before it, they are turned over. */
  sort?: string;
  onSort?: (sort: string) => void;
  /** Rows that always follow their parent, as loops do. */
  nested?: (row: Row) => Row[];
  /** Rows that appear on request; null where there are none. */
  expand?: (row: Row) => (() => Promise<Row[]>) | null;
  /** Tells a row that can expand from all others. */
  keyOf?: (row: Row) => string;
  activate?: (row: Row) => void;
  rowClass?: (row: Row) => string;
  page?: number;
}

/** The rows that are expanded and the further pages that are shown, in all tables of the screen. */
export const unfolded = new Set<string>();

function moveFocus(event: KeyboardEvent, line: HTMLElement): void {
  const next = { ArrowDown: line.nextElementSibling, ArrowUp: line.previousElementSibling }[event.key];
  if (!(next instanceof HTMLElement)) return;
  event.preventDefault();
  next.focus();
}

export function csvButton<Row>(name: string, columns: Column<Row>[], rows: () => Row[] | Promise<Row[]>): HTMLElement {
  const save = async (): Promise<void> => {
    const saved = columns.filter(({ id }) => !id.startsWith("_"));
    download(`${name}.csv`, "text/csv", csv([saved.map(({ id }) => id), ...(await rows()).map((row) => saved.map(({ value }) => value(row)))]));
  };
  return button([icon("save"), "CSV"], () => track(save()), "Save every row of this table");
}

export class Table<Row> {
  readonly element: HTMLElement;
  private readonly body = element("tbody");
  private readonly columns: Column<Row>[];
  private rows: Row[];
  private fetched: Promise<Row[]> | undefined;
  /** By a row's key; null while they are being worked out. */
  private readonly expansions = new Map<string, Row[] | null>();

  constructor(private readonly spec: TableSpec<Row>) {
    this.columns = spec.columns.filter(({ hidden }) => !hidden);
    this.rows = spec.sort?.startsWith("-") ? [...spec.rows].reverse() : spec.rows;
    const head = element("tr", {}, this.columns.map((column, at) => this.heading(column, at)));
    this.redraw();
    const table = element("table", { attributes: { "aria-label": spec.name } }, element("thead", {}, head), this.body);
    this.element = div("table", table, this.rows.length === 0 && div("note", "Nothing matches the filters."));
  }

  /** A file has the rows of every page, with those that are nested or expanded under them. */
  saveButton(): HTMLElement {
    const { name, columns, nested } = this.spec;
    const flat = (rows: Row[], depth: number): [Row, number][] => rows.flatMap((row) => [[row, depth], ...flat([...(nested?.(row) ?? []), ...this.expansion(row)], depth + 1)]);
    const own = columns.map((column): Column<[Row, number]> => ({ id: column.id, title: column.title, value: ([row]) => column.value(row) }));
    return csvButton(name, nested ? [...own, { id: "depth", title: "", value: ([, depth]) => depth }] : own, async () => flat(await this.allRows(), 0));
  }

  allRows(): Promise<Row[]> {
    return (this.fetched ??= this.spec.allRows?.().then((rows) => (this.rows = rows)) ?? Promise.resolve(this.rows));
  }

  redraw(): void {
    const focused = [...this.body.children].findIndex((line) => line.contains(document.activeElement));
    const lines = this.lines(this.rows, 0, "");
    this.body.replaceChildren(...lines);
    if (lines.length > 0) lines[0].tabIndex = 0;
    if (focused >= 0) lines.at(focused)?.focus({ preventScroll: true });
  }

  private keyOf(row: Row): string {
    return `${this.spec.name} ${this.spec.keyOf?.(row) ?? ""}`;
  }

  private expansion(row: Row): Row[] {
    const [key, fetch] = [this.keyOf(row), this.spec.expand?.(row)];
    if (!fetch || !unfolded.has(key)) return [];
    if (!this.expansions.has(key)) {
      this.expansions.set(key, null);
      track(fetch().then((rows) => this.expansions.set(key, rows)).then(() => this.redraw()));
    }
    return this.expansions.get(key) ?? [];
  }

  private setUnfolded(key: string, isOpen: boolean): void {
    if (isOpen) unfolded.add(key);
    else unfolded.delete(key);
    this.redraw();
  }

  private cellClass(column: Column<Row>, at: number): string {
    return at === 0 ? "name" : (column.kind ?? "number");
  }

  private heading(column: Column<Row>, at: number): HTMLElement {
    const { sort, name } = this.spec;
    const onSort = column.unsorted || column.id.startsWith("_") ? undefined : this.spec.onSort;
    const cell = element("th", { class: this.cellClass(column, at), tip: column.tip });
    const click = (): void => onSort?.(sort === column.id ? `-${column.id}` : column.id);
    const title = column.title.length <= LONGEST_UNBROKEN ? column.title.replaceAll(" ", "\u00a0") : column.title;
    cell.append(onSort ? element("button", { key: `${name}:${column.id}`, on: { click } }, title) : title);
    if (onSort && sort?.replace(/^-/, "") === column.id) {
      const rising = sort.startsWith("-") !== (at === 0 || column.kind === "text");
      cell.setAttribute("aria-sort", rising ? "ascending" : "descending");
    }
    return cell;
  }

  /** The pages that are shown, and a last line that brings the next. */
  private lines(rows: Row[], depth: number, parentKey: string): HTMLElement[] {
    const page = this.spec.page ?? 40;
    const pageKey = (end: number): string => `${this.spec.name} ${parentKey} after ${end}`;
    let end = page;
    while (unfolded.has(pageKey(end))) end += page;
    const lines = rows.slice(0, end).flatMap((row) => [
      this.line(row, depth),
      ...(this.spec.nested?.(row) ?? []).map((inner) => this.line(inner, depth + 1)),
      ...this.lines(this.expansion(row), depth + 1, this.keyOf(row)),
    ]);
    const count = depth === 0 && this.spec.allRows ? (this.spec.count ?? 0) : rows.length;
    if (rows.length < Math.min(end, count)) track(this.allRows().then(() => this.redraw()));
    if (count <= end) return lines;
    const show = (): void => this.setUnfolded(pageKey(end), true);
    const cell = element("td", { attributes: { colspan: this.columns.length } }, button(`Show more (${whole(count - end)} left)`, show));
    const more = element("tr", { class: "more", attributes: { tabindex: -1 } }, cell);
    more.addEventListener("keydown", (event) => {
      if (event.key === "Enter" && event.target === more) show();
      else moveFocus(event, more);
    });
    return [...lines, more];
  }

  private line(row: Row, depth: number): HTMLElement {
    const { expand, activate, rowClass } = this.spec;
    const line = element("tr", { class: rowClass?.(row), attributes: { "data-depth": depth, tabindex: -1 } });
    const key = expand?.(row) ? this.keyOf(row) : null;
    const isEmpty = key !== null && unfolded.has(key) && this.expansions.get(key)?.length === 0;
    const toggle = (isOpen?: boolean): void => {
      if (key !== null) this.setUnfolded(key, isOpen ?? !unfolded.has(key));
    };
    if (key !== null) line.setAttribute("aria-expanded", String(unfolded.has(key)));
    const lead = key === null ? expand && span("expander") : element("button", { class: "expander", attributes: { "aria-label": "Expand", tabindex: -1 } }, icon("expand"));
    for (const [at, column] of this.columns.entries()) {
      const contents = column.cell ? column.cell(row) : String(column.value(row) ?? "");
      const inner = at === 0 ? div({ style: { "padding-left": `${depth * 16}px` } }, lead, contents, isEmpty && span("muted", "none seen")) : contents;
      line.append(element("td", this.cellClass(column, at), inner));
    }
    line.addEventListener("click", ({ target }) => {
      if (!(target instanceof Element && target.closest("button:not(.expander)"))) toggle();
    });
    line.addEventListener("keydown", (event) => {
      if (event.target !== line) return;
      if (event.key === "Enter") activate?.(row);
      else if (event.key === "ArrowRight") toggle(true);
      else if (event.key === "ArrowLeft") toggle(false);
      else moveFocus(event, line);
    });
    return line;
  }
}
