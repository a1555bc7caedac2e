/** Where a page could say something else than the commands, or less. tests/page/browser_test.py makes the recordings. */

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { assertHotspotsMatchCommand, names, runShown, savedRows, shownJson } from "./commands";
import { dwell, type Row, rowsOf } from "./dwell";
import { chart, page, press, ready, saved, stateOf, text, texts, textsOf, type, visit } from "./visit";

interface Explained {
  summary: { verdict: string; cpu_us: number; selected: { samples: number } };
  rows: Row[];
}

const passing = rowsOf<Row & { tid: number; start_us: number }>(["report", "--view", "threads", "tangle.dwell"]);
const waiter = Math.max(...passing.map(({ tid }) => tid));
const lockEnd = (JSON.parse(dwell("report", "--format", "json", "tangle.dwell")) as { summary: { wall_us: number } }).summary.wall_us / 1e6;
const withinLock = `${(lockEnd - 1).toFixed(3)}..${(lockEnd - 0.7).toFixed(3)}`;

async function assertOverviewMatchesCommand(): Promise<void> {
  const { summary, rows } = await shownJson<Explained>();
  assert.equal((await texts(".verdict .headline, .verdict .lead")).join(" "), summary.verdict);
  assert.equal((await texts(".finding")).length, rows.length);
  assert.equal((await texts(".tile-value")).at(-1), String(summary.selected.samples));
  assert.equal(await text(".tile-value"), "300 ms");
  assert.equal((await texts(".verdict .headline")).length, 1);
}

visit("the verdict, findings and tiles follow a selection", "tangle.dwell", `time=${withinLock}`, assertOverviewMatchesCommand);
visit("and one that dwell view was given", `--time ${withinLock} tangle.dwell`, "", async () => {
  assert.equal(await text("footer code"), `dwell explain --time ${withinLock} tangle.dwell`);
  await assertOverviewMatchesCommand();
  await type("Ignore", "pass_gate");
  await page.keyboard.press("Enter");
  assert.match(await text("footer code"), /--only time=\S+ --ignore pass_gate/);
  await assertOverviewMatchesCommand();
});

visit("a page that holds a part has the commands' rows, and its share of the critical path", "--focus descend tangle.dwell", "screen=hotspots", async () => {
  await assertHotspotsMatchCommand();
  await press("Critical");
  await assertHotspotsMatchCommand();
  await press("Timeline");
  assert.match(await saved("Timeline", "SVG"), /<title>On the critical path/);
  await press("What if");
  assert.match(await text(".missing"), /needs the whole run/);
  assert.equal((await shownJson()).rows.length, 4);
});

visit("a recursion hides no caller or callee", "tangle.dwell", "screen=graph&function=descend", async () => {
  const [row] = (await shownJson<{ rows: Record<"callers" | "callees", Row[]>[] }>()).rows;
  for (const [card, side] of [["Callers", row.callers], ["Callees", row.callees]] as const)
    assert.deepEqual((await savedRows(card)).map(({ name, total_us }) => `${name} ${total_us}`).sort(), side.map(({ name, total_us }) => `${name} ${total_us}`).sort());
  assert.ok((await names("Callees")).includes("leaf") && (await names("Callers")).includes("descend"));
});

visit("the flame graph starts from a function", "tangle.dwell", "screen=flame&mode=around&function=leaf", async () => {
  const callers = await saved("Flame graph", "SVG");
  const labels = await textsOf(callers);
  assert.equal(labels.filter((label) => label === "leaf").length, 1);
  for (const end of ["descend", "north", "south", "tangle"]) assert.ok(labels.some((label) => label.endsWith(end)), end);
  assert.match(callers, /<title>a_namespace_with_a_very_long_name::[^<]*::north/);
  assert.deepEqual((await shownJson()).rows.filter(({ depth }) => depth === 0).map(({ name }) => name), ["leaf"]);
});

visit("a name means the same as in the command, and a bad pattern is an error", "tangle.dwell", "screen=hotspots", async () => {
  for (const name of ["Grid::operator[]", "libstdc++", "^leaf$"]) {
    await type("Ignore", name);
    await page.keyboard.press("Enter");
    await ready();
    if (name === "libstdc++" && (await page.locator(".missing").count())) await assert.rejects(runShown());
    else await assertHotspotsMatchCommand();
    assert.ok(!(await names("Hotspots")).includes(name));
  }
  await type("Focus", "leaf(");
  await page.keyboard.press("Enter");
  assert.match(await text(".missing"), /not a regular expression/);
});

visit("leaving a text box loses neither the click nor the Tab", "tangle.dwell", "screen=hotspots", async () => {
  await type("Focus", "leaf");
  await page.getByRole("button", { name: "Callees" }).click({ delay: 300 });
  assert.deepEqual([await stateOf("focus"), await stateOf("mode")], ["leaf", "callees"]);
  await type("Focus", "descend");
  await page.keyboard.press("Tab");
  await page.keyboard.type("m3", { delay: 60 });
  await ready();
  assert.equal(await page.getByLabel("Ignore").inputValue(), "m3");
  await type("Ignore", "");
  await type("Focus", "");
  assert.deepEqual([await stateOf("focus"), await stateOf("screen")], [null, "hotspots"]);
});

visit("a file has the loops and the expanded rows, and Back keeps those", "tangle.dwell", "screen=hotspots&search=EA&sort=name", async () => {
  await assertHotspotsMatchCommand();
  await page.locator("tr[aria-expanded]", { hasText: /^leaf/ }).press("ArrowRight");
  const nested = (await savedRows("Hotspots")).filter(({ depth }) => depth === "1").map(({ name }) => name);
  assert.ok(nested.includes("descend") && nested.some((name) => name.startsWith("loop at tangle.cpp")), nested.join());
  await page.setViewportSize({ width: 1360, height: 330 });
  await page.locator("main").evaluate((main) => (main.scrollTop = 40));
  const before = await names("Hotspots");
  await page.keyboard.press("8");
  await ready();
  await page.evaluate(() => new Promise((done) => (addEventListener("popstate", done), history.back())));
  assert.deepEqual(await names("Hotspots"), before);
  assert.equal(await page.locator("main").evaluate((main) => main.scrollTop), 40);
  await page.setViewportSize({ width: 1360, height: 860 });
});

visit("source has annotate's shares, and folds cold inlined lines", "--source-map /usr/include tangle.dwell", "screen=source&function=tidy&mode=source", async () => {
  assert.match(await text("footer code"), /--source-map \/usr\/include .*tidy/);
  const printed = await runShown();
  for (const share of (await texts(".code .cost:first-child")).filter(Boolean)) assert.ok(printed.includes(share.replace("<0.1", "0.0")), share);
  assert.match(await text(".pane-title"), /Self\s+Total/);
  const rows = (await texts(".code")).length;
  await page.locator(".inlined-gap").first().click();
  assert.ok((await texts(".code")).length > rows);
});

visit("a long wait is one wait", "tangle.dwell", "screen=waits", async () => {
  assert.ok(Number((await savedRows("Waits")).find(({ name }) => name === "hold_gate")?.longest_us) > 1.3e6);
  await press("Timeline");
  const labels = (await textsOf(await saved("Timeline", "SVG"))).filter((label) => label.startsWith("sleep"));
  assert.match(labels.join(), /^sleep in hold_gate, \d\.\d\d s$/);
});

visit("a part of one thread's wait has its holder", `--thread ${waiter} --time ${withinLock} tangle.dwell`, "screen=waits", async () => {
  assert.match(await text(".lock"), /300 ms waited[^]*pass_gate[^]*Holders[^]*hold_gate\s+300 ms/);
  const [lock] = (await shownJson<{ rows: { wait_us: number; holders: Row[] }[] }>(1)).rows;
  assert.deepEqual(lock.holders, [{ name: "hold_gate", wait_us: lock.wait_us }]);
});

visit("every task is drawn and listed, and so are counters", "tangle.dwell", "screen=frames&by=task:job 29", async () => {
  assert.equal((await savedRows("Frames and tasks")).length, 36);
  assert.equal((await savedRows("Counters"))[0].max, "29");
  await page.goto(page.url().replace(/#.*/, "#screen=timeline&task=level 0"));
  const labels = await textsOf(await saved("Timeline", "SVG"));
  assert.ok(labels.includes("queue length"));
  assert.equal((await saved("Timeline", "SVG")).match(/<title>level \d 1 /g)?.length, 6);
});

visit("an empty screen blames the filter", "tangle.dwell", "focus=nothing_has_this_name&time=500..501", async () => {
  for (const key of "234567890hsw") {
    await page.keyboard.press(key);
    assert.match(await text("main"), /filters leave nothing/, key);
    assert.doesNotMatch(await text("main"), /dwell record/, key);
  }
});

visit("a stall leads to its stacks", "tangle.dwell", "screen=stalls", async () => {
  const { rows } = await shownJson();
  assert.deepEqual((await savedRows("Stalls")).map(({ duration_us }) => Number(duration_us)), rows.map(({ duration_us }) => duration_us));
  await page.locator("tbody tr", { hasText: "slow_turn" }).press("Enter");
  assert.ok((await textsOf(await saved("Flame graph", "SVG"))).includes("slow_turn"));
  assert.match(await text("footer code"), /--metric wall .*--time/);
});

visit("a what-if is that of the command", "tangle.dwell", "screen=whatif&function=hold_gate", async () => {
  const { rows } = await shownJson();
  const shown = await savedRows("Predictions");
  assert.deepEqual(rows.map(({ wall_us }, at) => Math.abs(Number(wall_us) - Number(shown[at].wall_us)) < 0.01), [true, true, true, true]);
  assert.ok(Number(rows[3].wall_us) < Number(rows[0].wall_us) - 1e6);
});

visit("spinning in MPI is not work, and ranks run side by side", "mpi.0.dwell mpi.1.dwell mpi.2.dwell", "screen=balance&mode=total", async () => {
  const [all] = (await shownJson()).rows;
  assert.equal(all.most_in, "rank 1");
  assert.ok(Number(all.imbalance_pct) > 30, String(all.imbalance_pct));
  assert.equal(Number((await savedRows("Functions against ranks"))[0].imbalance_pct), all.imbalance_pct);
  assert.match(await text("main"), /inside OpenMP or MPI is waiting/);
  await press("Concurrency");
  const { summary, rows } = await shownJson<{ summary: { wall_us: number }; rows: Row[] }>();
  assert.ok(rows.reduce((sum, row) => sum + Number(row.elapsed_us), 0) < 1.2 * summary.wall_us);
});

visit("nor is spinning in OpenMP", "omp.dwell", "screen=balance", async () => {
  const [all] = await savedRows("Functions against threads");
  assert.ok(Math.abs(Number(all.imbalance_pct) - 25) < 8, all.imbalance_pct);
  assert.match(await text("main"), /inside OpenMP or MPI is waiting/);
});

visit("a frame is that of its own process", "two.dwell", "screen=timeline&mode=plain", async () => {
  const boxes = [...(await saved("Timeline", "SVG")).matchAll(/x="([\d.]+)" y="([\d.]+)" width="([\d.]+)"[^>]*><title>frame 2 +Length +([^<]*)/g)];
  assert.equal(boxes.length, 2);
  for (const [, x, y, width, length] of boxes) {
    await page.goto(page.url().replace(/#.*/, "#screen=timeline&mode=plain"));
    await ready();
    await chart("Timeline").click({ position: { x: Number(x) + Number(width) / 2, y: Number(y) + 8 } });
    await press("Concurrency");
    assert.ok((await text(".card h2")).endsWith(`over ${length}`), length);
  }
});

visit("repeated runs are not stacked", "repeated.dwell", "screen=timeline", async () => {
  assert.ok((await textsOf(await saved("Timeline", "SVG"))).includes("CPU use, 0 to 1 core"));
  assert.match(await text(".card h2"), /one of 3 runs/);
});

visit("a build's steps go by their files, on the critical path", "build.dwell", "screen=timeline", async () => {
  const picture = await saved("Timeline", "SVG");
  for (const file of ["first", "third"]) assert.ok((await textsOf(picture)).some((label) => label.startsWith(`cc1 ${file}.c`)), file);
  assert.match(picture, /<title>On the critical path/);
  assert.match(picture, /M[\d.]+ [\d.]+V[\d.]+/);
  const third = rowsOf<Row & { start_us: number; end_us: number }>(["report", "--view", "critical", "build.dwell"]).filter(({ process }) => process === "cc1 third.c");
  await page.goto(`${page.url()}&time=${third[0].start_us}us..${third[0].end_us}us`);
  assert.ok(!(await textsOf(await saved("Timeline", "SVG"))).some((label) => label.includes("first.c")));
});

visit("a long table fetches its later rows when they are shown or saved", "crowd.dwell", "screen=hotspots", async () => {
  const { rows } = await shownJson();
  assert.ok(rows.length > 150);
  assert.match(await text("tr.more"), new RegExp(`${rows.length - 30} left`));
  for (let shown = 30; shown < 150; shown += 30) await page.locator("tr.more button").click();
  await ready();
  assert.equal((await names("Hotspots")).length, 150);
  await press("Waits and locks");
  assert.deepEqual((await savedRows("Waits")).map(({ name }) => name), (await shownJson()).rows.map(({ name }) => name));
});

visit("a chosen thread is scrolled to, and no limit is silent", "crowd.dwell", "screen=timeline&lanes=more&threads=250", async () => {
  assert.ok((await page.locator("main").evaluate((main) => main.scrollTop)) > 1000);
  assert.ok((await page.getByLabel("Threads", { exact: true }).locator("option").count()) > 250);
  await page.goto(page.url().replace(/#.*/, "#screen=timeline"));
  assert.match(await text("main"), /64 busiest of the 250 threads/);
  await chart("Timeline").hover({ position: { x: 205, y: 200 } });
  assert.match(await text("[role=tooltip]"), /step_|Widget/);
});

const whole = dwell("view", "-o", "-", "tangle.dwell");
writeFileSync("cut.html", whole.slice(0, whole.length - 1000));
visit("a page that was cut short says so", "cut.html", "", async () => {
  assert.match(await text("body"), /cut short/);
});
