export type Field = string | number | boolean | null;

function quote(field: Field): string {
  if (typeof field !== "string") return field === null ? "" : String(field);
  // A spreadsheet would run a name that opens like a formula.
  const text = /^[=+\-@\t\r]/.test(field) ? `'${field}` : field;
  return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

export function csv(rows: Field[][]): string {
  return rows.map((row) => `${row.map(quote).join(",")}\n`).join("");
}
