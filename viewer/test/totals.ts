/** Holds the page's arithmetic equal to dwell's, by running the very command that the page shows. */
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { Branch } from "../src/data/branch";
import { functionTotals, Loops, placesAt } from "../src/data/code";
import { decodePayload } from "../src/data/decode";
import { exactPattern, type Filters, NO_FILTERS } from "../src/data/filters";
import { timeAtLevels } from "../src/data/levels";
import { neighboursOf } from "../src/data/neighbours";
import { Profile } from "../src/data/profile";
import { Selection } from "../src/data/selection";
import { interval, rate } from "../src/data/statistics";
import { rankedFunctions } from "../src/data/sums";
import { lockSums, waitSums } from "../src/data/waits";
import { commandFor, commandLine } from "../src/shell/command";
import type { Context } from "../src/shell/screen";
import { readState } from "../src/shell/state";
import { dwell, type Row, rowsOf } from "./dwell";

async function load(...words: string[]): Promise<Profile> {
  const payload = /<script id="payload"[^>]*>([^<]*)/.exec(dwell("view", "-o", "-", ...words));
  return new Profile(await decodePayload(payload?.[1] ?? ""));
}

function contextOf(profile: Profile, metricName: string, filters: Partial<Filters>): Context {
  const state = { ...readState(""), ...NO_FILTERS, ...filters };
  const metric = profile.metric(metricName);
  assert.ok(metric, `the page has no ${metricName}`);
  return { profile, state, metric, selection: new Selection(profile, state), go: assert.fail, adjust: assert.fail };
}

function near(ours: number | null | undefined, theirs: unknown, slack: number, what: string): void {
  const agree = ours === null || ours === undefined ? theirs === null || theirs === undefined : Math.abs(ours - Number(theirs ?? 0)) <= slack;
  assert.ok(agree, `${what}: the page has ${ours}, the report ${theirs}`);
}

/** A microsecond, to which reports round; or nothing, for counts. */
function amountNear({ metric }: Context, ours: number, row: Row, key: string): void {
  if (metric.unit === "nanoseconds") near(ours / 1000, row[`${key}_us`], 1, `${key} of ${row.name}`);
  else near(ours, row[key], 0, `${key} of ${row.name}`);
}

function checkFunctions(context: Context): void {
  const { profile, selection, metric } = context;
  const sums = selection.sums(metric);
  const { self, total } = sums.weight;
  const rows = new Map(rowsOf(commandFor(context, ["report"])).map((row) => [row.name, row]));
  const ids = rankedFunctions(total).filter((id) => profile.functionName(id) !== "[truncated]");
  rows.delete("[truncated]");
  assert.ok(ids.length > 1);
  assert.deepEqual(ids.map((id) => profile.functionName(id)).sort(), [...rows.keys()].sort());
  for (const id of ids) {
    const row = rows.get(profile.functionName(id))!;
    amountNear(context, self[id], row, "self");
    amountNear(context, total[id], row, "total");
    const range = interval(sums, (tally) => tally.total[id]);
    near(range && 100 * range[0], row.total_pct_low, 0.011, `low end of ${row.name}`);
    near(range && 100 * range[1], row.total_pct_high, 0.011, `high end of ${row.name}`);
  }
}

const FILTERS: Partial<Filters>[] = [
  {},
  { time: "0.2..0.750001" },
  { threads: "2-3,5" },
  { threads: "4" },
  { focus: "step_[12]", ignore: "Widget<int, 9>" },
  { focus: exactPattern("space::Widget<int, 0>::update(double*)"), threads: "1-3", time: "0.05..0.9" },
];
const MARK_FILTERS: Partial<Filters>[] = [{ frame: "tick:7" }, { frame: "tick", slowest: "10" }, { task: "load" }, { task: "save", slowest: "30", time: "0.1..1" }];

test("functions, under each filter and in each metric", async () => {
  const profile = await load("plain.dwell");
  for (const filters of FILTERS) for (const metric of ["cpu", "wait", "wall", "samples"]) checkFunctions(contextOf(profile, metric, filters));
});

test("functions, within frames and tasks", async () => {
  const profile = await load("marked.dwell");
  for (const filters of MARK_FILTERS) for (const metric of ["wall", "cycles"]) checkFunctions(contextOf(profile, metric, filters));
});

test("functions, in a page that was itself written with filters", async () => {
  for (const options of [["--no-inline"], ["--hide", "step_"], ["--time", "0.3..0.8"], ["--process", "100", "--ignore", "step_4"], ["--slowest", "20"]]) {
    const profile = await load(...options, "marked.dwell");
    for (const filters of [{}, { threads: "2-3" }]) checkFunctions(contextOf(profile, "wall", filters));
  }
  checkFunctions(contextOf(await load("--time", "0.3..0.8", "marked.dwell"), "wall", { time: "0.31..0.5" }));
});

test("several files as one profile", async () => {
  const profile = await load("plain.dwell", "marked.dwell");
  for (const filters of [{}, { threads: "7-12" }, { threads: "8" }]) checkFunctions(contextOf(profile, "wall", filters));
});

test("the flame graph's paths, both ways", async () => {
  const context = contextOf(await load("plain.dwell"), "samples", { time: "0.1..0.6" });
  const { profile, selection, metric } = context;
  const folded = new Map<string, number>();
  for (const line of dwell(...commandFor(context, ["export"])).trim().split("\n")) {
    const path = line.slice(0, line.lastIndexOf(" ")).replaceAll("_[i]", "");
    folded.set(path, (folded.get(path) ?? 0) + Number(line.slice(line.lastIndexOf(" "))));
  }
  for (const direction of ["callees", "callers"] as const) {
    const ours = new Map<string, number>();
    const walk = (branch: Branch, path: string[]): void => {
      if (branch.self > 0) ours.set((direction === "callees" ? path : [...path].reverse()).join(";"), branch.self);
      for (const child of branch.children()) walk(child, [...path, profile.functionName(child.id)]);
    };
    walk(Branch.root(profile, selection.sums(metric).weight, direction), []);
    assert.deepEqual(ours, folded);
  }
});

test("CPI", async () => {
  const context = contextOf(await load("marked.dwell"), "cpu", { threads: "1-4" });
  const { profile, selection } = context;
  const [rule] = profile.payload.ratios;
  const [above, below] = [rule.numerator, rule.denominator].map((name) => selection.sums(profile.metric(name)!));
  const rows = new Map(rowsOf(commandFor(context, ["report"])).map((row) => [row.name, row]));
  const ids = rankedFunctions(above.weight.self);
  assert.ok(ids.length > 10);
  for (const id of ids) near(rate(rule, above, below, (tally) => tally.self[id])?.value, rows.get(profile.functionName(id))?.cpi, 0.006, "CPI");
});

test("waits, locks and concurrency", async () => {
  const profile = await load("marked.dwell");
  for (const filters of [{}, { time: "0.2..0.9" }, { threads: "1-2" }]) {
    const context = contextOf(profile, "wait", filters);
    const view = <Shape>(name: string): Shape[] => rowsOf<Shape>(commandFor(context, ["report", "--view", name], false));
    const waits = new Map(view<Row>("waits").map((row) => [`${row.kind === "runnable" ? "[hidden]" : row.name} ${row.kind}`, row]));
    const ours = waitSums(context.selection, context.metric);
    assert.equal(ours.length, waits.size);
    for (const wait of ours) {
      const row = waits.get(`${profile.functionName(wait.function)} ${profile.payload.waitKinds[wait.kind]}`)!;
      amountNear(context, wait.time, row, "wait");
      assert.equal(wait.threads, row.threads);
    }

    const locks = view<Row & { waiters: Row[] }>("locks");
    assert.ok(locks.length > 0);
    for (const lock of lockSums(context.selection)) {
      const row = locks.find(({ name, kind }) => name === lock.name && kind === lock.kind)!;
      amountNear(context, lock.wait, row, "wait");
      assert.deepEqual(lock.waiters.map(({ id }) => profile.functionName(id)), row.waiters.map(({ name }) => name));
    }

    const times = timeAtLevels(context.selection);
    for (const row of view<Row>("concurrency")) near(times[Number(row.threads)] / 1000, row.elapsed_us, 1000, `time with ${row.threads} at work`);
  }
});

test("the loops, lines and instructions of a real program", async () => {
  const profile = await load("real.dwell");
  for (const [metric, filters] of [["cpu", {}], ["wall", { threads: "1,4" }]] as const) {
    const context = contextOf(profile, metric, filters);
    const { weight } = context.selection.sums(context.metric);
    const { self, total } = new Loops(profile).costs(weight);
    const loops = rowsOf(commandFor(context, ["report", "--view", "loops"])).filter((row) => row.function === "cull_objects");
    assert.ok(loops.length > 0);
    for (const row of loops) {
      const id = profile.payload.loops.findIndex((loop) => `0x${loop?.address}` === row.address && profile.moduleName(loop!.function) === row.module);
      amountNear(context, self[id], row, "self");
      amountNear(context, total[id], row, "total");
    }

    const { lines, instructions } = profile.payload.listings.find((listing) => profile.functionName(listing.function) === "update_scene")!;
    for (const [option, places] of [["--source", lines.map((line) => line[4])], ["--asm", instructions.map((each) => each[5])]] as const) {
      const costs = weight.places(places.length, placesAt(places));
      const rows = rowsOf(commandFor(context, ["annotate", option], true, ["update_scene"]));
      assert.equal(rows.length, places.length);
      for (const [at, row] of rows.entries()) amountNear(context, costs.total[at], row, "total");
    }
  }
});

test("a profile of counted pairs, which has no stacks", async () => {
  const profile = await load("pairs.callgrind");
  const context = contextOf(profile, profile.payload.metric, {});
  const totals = functionTotals(context.selection, context.metric);
  const rows = rowsOf(commandFor(context, ["report"])).filter(({ name }) => name !== "[truncated]");
  const idOf = (name: string): number => totals.findIndex((_, id) => profile.functionName(id) === name);
  assert.equal(rows.length, 3);
  for (const row of rows) amountNear(context, totals[idOf(row.name)], row, "total");
  const callers = neighboursOf(context.selection, context.metric, idOf("leaf"), "callers");
  assert.deepEqual(callers, [{ id: idOf("middle"), total: 300, calls: 3 }, { id: idOf("main"), total: 100, calls: 1 }]);
});

test("a shell reads the shown command as it was meant", () => {
  const words = ["a b", "it's", "$(true)", "`true`", "two\nlines", "*", "", "operator<<(é)"];
  const echoed = execFileSync("bash", ["-c", `dwell() { printf '%s\\0' "$@"; }; ${commandLine(words)}`], { encoding: "utf8" });
  assert.deepEqual(echoed.split("\0").slice(0, -1), words);
});
