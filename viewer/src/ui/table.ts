/** A sortable table whose rows may expand, and which saves all of its rows as CSV. */
import { button } from "./controls";
import { csv, type Field } from "./csv";
import { type Child, div, download, element, span } from "./dom";
import { whole } from "./format";
import { icon } from "./icons";

export interface Column<Row> {
  /** The name in the CSV file and in the address. */
  id: string;
  title: string;
  tip?: string;
  /** The first column holds names. Those after it hold numbers, unless they say otherwise. */
  kind?: "text" | "wide";
  value: (row: Row) => Field;
  cell?: (row: Row) => Child;
  /** Only in the CSV file. */
  hidden?: boolean;
}

export interface TableSpec<Row> {
  name: string;
  columns: Column<Row>[];
  rows: Row[];
  /** A column's id. A "-" before it reverses the usual order. Without one, rows stay as given. */
  sort?: string;
  onSort?: (sort: string) => void;
  /** Rows that always follow their parent, as loops do. */
  nested?: (row: Row) => Row[];
  /** Rows that appear on request; null where there are none. */
  expand?: (row: Row) => (() => Row[]) | null;
  activate?: (row: Row) => void;
  rowClass?: (row: Row) => string;
  page?: number;
}

function sorted<Row>(spec: TableSpec<Row>, rows: Row[]): Row[] {
  const column = spec.columns.find(({ id }) => id === spec.sort?.replace(/^-/, ""));
  if (!column) return rows;
  const sign = spec.sort?.startsWith("-") ? -1 : 1;
  const order = (a: Field, b: Field): number => {
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    if (typeof a === "string") return sign * (Number(a > b) - Number(a < b));
    return sign * (Number(b) - Number(a));
  };
  return rows
    .map((row) => ({ row, key: column.value(row) }))
    .sort((a, b) => order(a.key, b.key))
    .map(({ row }) => row);
}

function moveFocus(event: KeyboardEvent, line: HTMLElement): void {
  const next = { ArrowDown: line.nextElementSibling, ArrowUp: line.previousElementSibling }[event.key];
  if (!(next instanceof HTMLElement)) return;
  event.preventDefault();
  next.focus();
}

export function csvButton<Row>(name: string, columns: Column<Row>[], rows: Row[]): HTMLElement {
  const save = (): void => {
    const body = rows.map((row) => columns.map(({ value }) => value(row)));
    download(`${name}.csv`, "text/csv", csv([columns.map(({ id }) => id), ...body]));
  };
  return button([icon("save"), "CSV"], save, "Save every row of this table");
}

export class Table<Row> {
  readonly element: HTMLElement;
  private readonly columns: Column<Row>[];
  private readonly rows: Row[];

  constructor(private readonly spec: TableSpec<Row>) {
    this.columns = spec.columns.filter(({ hidden }) => !hidden);
    this.rows = sorted(spec, spec.rows);
    const head = element("tr", {}, this.columns.map((column, at) => this.heading(column, at)));
    const lines = this.lines(this.rows, 0);
    if (lines.length > 0) lines[0].tabIndex = 0;
    const attributes = { "aria-label": spec.name };
    this.element = div(
      "table",
      element("table", { attributes }, element("thead", {}, head), element("tbody", {}, lines)),
      lines.length === 0 && div("note", "Nothing matches the filters."),
    );
  }

  saveButton(): HTMLElement {
    return csvButton(this.spec.name, this.spec.columns, this.rows);
  }

  private cellClass(column: Column<Row>, at: number): string {
    return at === 0 ? "name" : (column.kind ?? "number");
  }

  private heading(column: Column<Row>, at: number): HTMLElement {
    const { sort, onSort, name } = this.spec;
    const cell = element("th", { class: this.cellClass(column, at), tip: column.tip });
    const click = (): void => onSort?.(sort === column.id ? `-${column.id}` : column.id);
    const key = `${name}:${column.id}`;
    cell.append(onSort ? element("button", { key, on: { click } }, column.title) : column.title);
    if (onSort && sort?.replace(/^-/, "") === column.id) {
      const rising = sort.startsWith("-") !== (at === 0 || column.kind === "text");
      cell.setAttribute("aria-sort", rising ? "ascending" : "descending");
    }
    return cell;
  }

  /** One page of rows, and a last line that brings the next page. */
  private lines(rows: Row[], depth: number): HTMLElement[] {
    const page = this.spec.page ?? 40;
    const lines = rows
      .slice(0, page)
      .flatMap((row) => [this.line(row, depth), ...this.lines(this.spec.nested?.(row) ?? [], depth + 1)]);
    if (rows.length <= page) return lines;
    const more = element("tr", { class: "more", attributes: { "data-depth": depth, tabindex: -1 } });
    const show = (): void => {
      const added = this.lines(rows.slice(page), depth);
      more.replaceWith(...added);
      added[0].focus();
    };
    const label = `Show more (${whole(rows.length - page)} left)`;
    more.append(element("td", { attributes: { colspan: this.columns.length } }, button(label, show)));
    more.addEventListener("keydown", (event) => {
      if (event.key === "Enter" && event.target === more) show();
      else moveFocus(event, more);
    });
    return [...lines, more];
  }

  private line(row: Row, depth: number): HTMLElement {
    const { expand, activate, rowClass } = this.spec;
    const line = element("tr", { class: rowClass?.(row), attributes: { "data-depth": depth, tabindex: -1 } });
    const children = expand?.(row);
    const toggle = children ? this.expander(line, depth, children) : null;
    const lead = children
      ? element("button", { class: "expander", attributes: { "aria-label": "Expand", tabindex: -1 } }, icon("expand"))
      : expand && span("expander");
    for (const [at, column] of this.columns.entries()) {
      const contents = column.cell ? column.cell(row) : String(column.value(row) ?? "");
      const indent = { "padding-left": `${depth * 16}px` };
      const inner = at === 0 ? div({ style: indent }, lead, contents) : contents;
      line.append(element("td", this.cellClass(column, at), inner));
    }
    line.addEventListener("click", ({ target }) => {
      if (!(target instanceof Element && target.closest("button:not(.expander)"))) toggle?.();
    });
    line.addEventListener("keydown", (event) => {
      if (event.target !== line) return;
      if (event.key === "Enter") activate?.(row);
      else if (event.key === "ArrowRight") toggle?.(true);
      else if (event.key === "ArrowLeft") toggle?.(false);
      else moveFocus(event, line);
    });
    return line;
  }

  private expander(line: HTMLElement, depth: number, children: () => Row[]): (open?: boolean) => void {
    let isOpen = false;
    let lastOwn: Element | null = null;
    line.setAttribute("aria-expanded", "false");
    return (open = !isOpen) => {
      if (open === isOpen) return;
      isOpen = open;
      line.setAttribute("aria-expanded", String(open));
      if (open) {
        lastOwn = line.nextElementSibling;
        line.after(...this.lines(sorted(this.spec, children()), depth + 1));
        return;
      }
      const isBelow = (next: Element | null): next is HTMLElement =>
        next instanceof HTMLElement && next !== lastOwn && Number(next.dataset.depth) > depth;
      for (let next = line.nextElementSibling; isBelow(next); next = line.nextElementSibling)
        next.remove();
    };
  }
}
