/** Runs the program under test. */
import { execFileSync } from "node:child_process";

export function dwell(...words: string[]): string {
  return execFileSync(process.env.DWELL ?? "dwell", words, { encoding: "utf8", maxBuffer: 1 << 28, stdio: "pipe" });
}

export type Row = Record<string, number | string | null> & { name: string };

export function rowsOf<Shape = Row>(words: string[]): Shape[] {
  const [command, ...rest] = words;
  return (JSON.parse(dwell(command, "--format", "json", ...rest)) as { rows: Shape[] }).rows;
}
