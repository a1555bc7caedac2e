/** Any command's result as a table: the columns that its text shows, and in a saved file those of its CSV. */

import type { Result, ResultColumn, RowStyle, Share } from "../engine/result";
import type { Context } from "../shell/screen";
import type { Field } from "../ui/csv";
import { type Child, span } from "../ui/dom";
import { amount, duration, percent, whole } from "../ui/format";
import { type Column, Table, type TableSpec } from "../ui/table";
import { functionLink, shareCell } from "./parts";

type AnyRow = RowStyle & Partial<Record<string, unknown>>;

function cellOf(context: Context, { key, type, bar }: ResultColumn, row: AnyRow): Child {
  const value = row[key];
  if (value === null || value === undefined) return null;
  if (type === "name") return [functionLink(context, value as string, row.line as number | undefined), key === "name" && row.suffix && span("muted", row.suffix)];
  if (type === "share" || type === "change") return shareCell(value as Share);
  if (typeof value !== "number") return type === "flag" ? value === true && "yes" : span({ class: "ellipsis", tip: value as string }, value as string);
  if (type === "percent") return bar ? shareCell([value, null, null]) : percent(value / 100);
  if (type === "time") return duration(value);
  return type === "bytes" ? amount(value, "bytes") : type === "count" ? whole(value) : type === "real" ? value.toFixed(2) : String(value);
}

function fieldOf({ key, type }: ResultColumn, row: AnyRow, part: number): Field {
  const value = row[key] ?? null;
  if (value === null) return null;
  if (type === "share" || type === "change") return (value as Share)[part];
  return type === "json" ? JSON.stringify(value) : type === "time" ? (value as number) / 1000 : (value as Field);
}

/** One column, and for a share two hidden ones with its interval. */
export function columnsFor<Row extends object>(context: Context, column: ResultColumn, isShown = column.title !== null): Column<Row>[] {
  const { field, type, title, bar } = column;
  const hasInterval = type === "share" || type === "change";
  const kind = hasInterval || bar ? "wide" : type === "text" || type === "name" || type === "path" ? "text" : undefined;
  const part = (suffix: string, at: number): Column<Row> => ({ id: field + suffix, title: "", hidden: true, value: (row) => fieldOf(column, row as AnyRow, at) });
  const own: Column<Row> = { ...part("", 0), title: title ?? "", kind, hidden: !isShown, cell: (row) => cellOf(context, column, row as AnyRow) };
  return hasInterval ? [own, part("_low", 1), part("_high", 2)] : [own];
}

/** `cells` draws some columns, by their key, in a way of the screen's own. The function's name comes first, or else the column `firstTitle`. */
export function resultTable<Row>(
  context: Context,
  name: string,
  { columns, rows, count, allRows }: Result<Row>,
  { cells = {}, firstTitle, ...spec }: Partial<TableSpec<Row & RowStyle>> & { firstTitle?: string; cells?: Partial<Record<string, (row: Row & RowStyle) => Child>> } = {},
): Table<Row & RowStyle> {
  const isShown = ({ title, isFilled }: ResultColumn): boolean => title !== null && isFilled;
  const first = columns.find((column) => (firstTitle ? column.title === firstTitle : column.type === "name") && isShown(column));
  const ordered = first ? [first, ...columns.filter((column) => column !== first)] : columns;
  const drawn = ordered.flatMap((column) => columnsFor<Row & RowStyle>(context, column, isShown(column)).map((each) => ({ ...each, cell: cells[column.key] ?? each.cell })));
  return new Table({ name, columns: drawn, rows, count, allRows, page: 10, rowClass: ({ isFaint }) => (isFaint ? "noise" : ""), ...spec });
}

/** The engine sorts, as --sort does. A "-" before the column's field only turns its rows over. */
export function sortOption({ state }: Context): { sort: string } {
  return { sort: state.sort.replace(/^-/, "") };
}

export function sorting({ state, go }: Context, usual = ""): Pick<TableSpec<unknown>, "sort" | "onSort"> {
  return { sort: state.sort || usual, onSort: (sort) => go({ sort }) };
}
