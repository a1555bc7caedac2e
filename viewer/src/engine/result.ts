/** A command's result, as engine/answer.c writes it. Cells hold times in nanoseconds; lists within cells, and the summary, in microseconds. */

export interface ResultColumn {
  /** In a row. One that begins with "_" is only for people. */
  key: string;
  /** In the command's JSON and CSV. */
  field: string;
  title: string | null;
  type: "text" | "name" | "path" | "id" | "count" | "time" | "bytes" | "real" | "percent" | "share" | "change" | "flag" | "json";
  bar: boolean;
  /** Some row has a value in it. */
  isFilled: boolean;
}

/** A percentage and its 95% interval. */
export type Share = [percent: number, low: number | null, high: number | null];

/** What text shows of a row beside its cells. */
export interface RowStyle {
  level: number;
  isFaint: boolean;
  suffix: string | null;
  detail: string | null;
}

export interface Result<Row = Record<string, unknown>, Summary = unknown> {
  key: string | null;
  title: string | null;
  leads: string[];
  notes: string[];
  warnings: string[];
  summary: Summary;
  columns: ResultColumn[];
  rows: (Row & RowStyle)[];
  /** Of the rows, with those that --limit left out. */
  count: number;
  /** Gives them all, where the page asked for only the first. */
  allRows?: () => Promise<(Row & RowStyle)[]>;
  sections: Result[];
}

export interface PackedResult extends Omit<Result, "rows" | "allRows" | "sections"> {
  rows: unknown[][];
  sections: PackedResult[];
}

export function unpackResult(packed: PackedResult): Result {
  const keys = [...packed.columns.map(({ key }) => key), "level", "isFaint", "suffix", "detail"];
  // Copies of one object share its shape, and are made several times as fast as empty ones are filled.
  const blank = JSON.parse(JSON.stringify(Object.fromEntries(keys.map((key) => [key, null])))) as Record<string, unknown>;
  const rows = packed.rows.map((cells) => {
    const row = { ...blank };
    for (let at = 0; at < keys.length; at++) row[keys[at]] = cells[at];
    return row as Result["rows"][number];
  });
  return { ...packed, rows, sections: packed.sections.map(unpackResult) };
}

export function sectionOf<Row = Record<string, unknown>>(result: Result<unknown>, key: string): Result<Row> | undefined {
  return result.sections.find((section) => section.key === key) as Result<Row> | undefined;
}
