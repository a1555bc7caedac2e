/** Holds a screen against the commands at its foot. */

import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import type { Row } from "./dwell";
import { saved, texts } from "./visit";

export function names(table: string): Promise<string[]> {
  return texts(`table[aria-label="${table}"] td.name`);
}

export function run(shown: string, more = ""): string {
  return execSync(shown.replace(/^dwell (\w+)/, `"$DWELL" $1 ${more}`), { encoding: "utf8", shell: "bash", stdio: "pipe", maxBuffer: 1 << 28 });
}

export async function runShown(more = "", index = 0): Promise<string> {
  return run((await texts("footer code"))[index], more);
}

export async function shownJson<Shape = { rows: Row[] }>(index = 0): Promise<Shape> {
  return JSON.parse(await runShown("--format json", index)) as Shape;
}

/** By the names in the first line. */
export async function savedRows(card: string): Promise<Record<string, string>[]> {
  const fields = (line: string): string[] => [...line.matchAll(/(?:^|,)(?:"((?:[^"]|"")*)"|([^,]*))/g)].map(([, quoted, plain]) => quoted?.replaceAll('""', '"') ?? plain);
  const [head, ...lines] = (await saved(card, "CSV")).trimEnd().split("\n").map(fields);
  return lines.map((line) => Object.fromEntries(head.map((key, at) => [key, line[at]])));
}

export async function assertHotspotsMatchCommand(): Promise<void> {
  const { rows } = await shownJson();
  const shown = (await savedRows("Hotspots")).filter(({ depth }) => depth === "0");
  assert.deepEqual(shown.map(({ name, self_us }) => [name, Number(self_us)]), rows.map(({ name, self_us }) => [name, self_us]));
}
