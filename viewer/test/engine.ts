/** Runs a page's worker without a browser, and holds its answers against the commands' JSON. */

import assert from "node:assert/strict";
import { test } from "node:test";
import type { Reply, Request } from "../src/engine/messages";
import { type PackedResult, type Share, unpackResult } from "../src/engine/result";
import { labelsOf, shorterForms } from "../src/ui/names";
import { dwell, type Row } from "./dwell";

async function engineOf(...view: string[]): Promise<(words: string[]) => Promise<Reply>> {
  const page = dwell("view", "-o", "-", ...view);
  const [, size, letters] = /data-size="(\d+)">([^<]*)/.exec(page)!;
  let listener: (event: { data: Request }) => void;
  let answer: (reply: Reply) => void;
  const script = /id="worker" type="text\/plain">([^]*?)<\/script>/.exec(page)![1];
  new Function("addEventListener", "postMessage", script)((_: string, given: typeof listener) => (listener = given), (reply: Reply) => answer(reply));
  const send = (data: Request): Promise<Reply> => new Promise((resolve) => ((answer = resolve), listener({ data })));
  assert.ok("json" in (await send({ letters, size: Number(size) })));
  return (words) => send({ words });
}

function assertSame(found: unknown, wanted: unknown, where: string): void {
  if (typeof found === "number" && typeof wanted === "number") assert.ok(Math.abs(found - wanted) <= 1e-3 + 1e-9 * Math.abs(wanted), `${where}: ${found}, not ${wanted}`);
  else if (found && wanted && typeof wanted === "object") for (const key of Object.keys({ ...(found as object), ...wanted })) assertSame((found as Row)[key], (wanted as Row)[key], `${where}.${key}`);
  else assert.equal(found, wanted, where);
}

/** Returns how many rows there were. */
function assertAnswers(reply: Reply, [command, ...rest]: string[]): number {
  const where = [command, ...rest].join(" ");
  if ("error" in reply) {
    assert.throws(() => dwell(command, ...rest), ({ stderr }: { stderr: string }) => stderr === `dwell: ${reply.error}\n`, `${where}: ${reply.error}`);
    return 0;
  }
  const { columns, rows, leads } = unpackResult(JSON.parse(reply.json) as PackedResult);
  const printed = JSON.parse(dwell(command, "--format", "json", ...rest)) as { rows: Row[]; summary: { verdict?: string } };
  assert.equal(leads.join(" "), printed.summary.verdict ?? "", where);
  assert.equal(rows.length, printed.rows.length, where);
  for (const [at, row] of rows.entries())
    for (const { key, field, type } of columns.filter((column) => !column.key.startsWith("_"))) {
      const value = row[key] === null ? null : type === "time" ? (row[key] as number) / 1000 : type === "share" || type === "change" ? (row[key] as Share)[0] : row[key];
      assertSame(value, printed.rows[at][field], `${where}: row ${at}, ${field}`);
    }
  return rows.length;
}

for (const file of ["marked.dwell", "real.dwell", "pairs.callgrind", "old.dwell"])
  void test(`every view of ${file}`, async () => {
    const ask = await engineOf(file);
    const views = process.env.VIEWS!.split(" ").map((view) => ["report", "--view", view]);
    let rows = 0;
    for (const words of [["report", "--metric", "critical"], ...views, ["explain"], ["whatif", "."]]) rows += assertAnswers(await ask([...words, file]), [...words, file]);
    assert.ok(rows > 10);
  });

void test("each kind of filter, and a comparison", async () => {
  const ask = await engineOf("--base", "real.dwell", "marked.dwell");
  const filters = ["--time 0.1..0.2 --metric wall", "--thread 1001,1003", "--frame tick:3", "--task load --slowest 20", "--focus step_1 --ignore Widget.*3", "--hide step --no-inline", "--hide Widget", "--hide .", "--focus ("];
  for (const filter of filters)
    for (const words of [["report"], ["report", "--view", "tree", "--limit", "50"], ["explain"], ["diff", "real.dwell"]]) {
      const all = [...words, ...filter.split(" "), "marked.dwell"];
      assertAnswers(await ask(all), all);
    }
});

void test("the heap's metrics follow each question's own selection", async () => {
  const ask = await engineOf("heap.dwell");
  const questions = ["--metric live --time ..0.3", "--metric live", "--metric peak --view lines", "--metric allocations --view tree", "--metric resident", "--view heap", "--view growth", "--metric cpu"];
  for (const question of questions) {
    const words = ["report", ...question.split(" "), "heap.dwell"];
    assertAnswers(await ask(words), words);
  }
});

void test("long names keep the part that differs", () => {
  const executor = (character: string, member: string): string => `std::__detail::_Executor<__gnu_cxx::__normal_iterator<${character} const*, std::string>, std::allocator<int>, true>::${member}`;
  const names = [executor("char", "_M_dfs"), executor("char", "_M_main"), executor("wchar_t", "_M_main"), executor("char", "operator<<")];
  const labels = names.map((name) => labelsOf(names).get(name)!);
  assert.deepEqual([labels[0], labels[3]], ["std::__detail::_Executor<…>::_M_dfs", "std::__detail::_Executor<…>::operator<<"]);
  assert.match(labels[2], /::_M_main ‹wchar_t/);
  assert.deepEqual(shorterForms(labels[0]), ["…__detail::_Executor<…>::_M_dfs", "…_Executor<…>::_M_dfs", "_M_dfs"]);
});
