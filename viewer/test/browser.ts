/** What a user does on each screen. tests/page/browser_test.py makes the recordings. */
import assert from "node:assert/strict";
import { assertHotspotsMatchCommand, names, run, runShown, savedRows, shownJson } from "./commands";
import { dwell, type Row, rowsOf } from "./dwell";
import { chart, drag, page, press, ready, saved, stateOf, text, texts, textsOf, type, visit } from "./visit";

const SCREENS = ["Overview", "Hotspots", "Flame graph", "Source", "Call graph", "Timeline", "Waits and locks", "Concurrency", "Frames and tasks", "Balance", "Memory", "Stalls", "What if", "Compare"];
const MARKUP = "<img src=x onerror=alert(1)>";

visit("every screen opens, and the command that it shows runs", "--base game.dwell slow.dwell", "", async () => {
  for (const screen of SCREENS) {
    await press(screen);
    assert.ok((await page.title()).startsWith(screen));
    assert.ok((await page.locator("main .card, main .missing").count()) > 0, screen);
    for (const command of await texts("footer code")) assert.match(run(command), /\w/);
  }
});

visit("a finding leads to its line, and its structure is drawn", "merge.dwell", "", async () => {
  const [finding] = rowsOf<Row & { data: { type: string } }>(["explain", "merge.dwell"]).filter(({ data }) => data);
  const shown = page.locator(".finding", { hasText: finding.data.type }).first();
  assert.ok((await shown.innerText()).includes(String(finding.cause)));
  const fields = await textsOf(await saved("Findings", "SVG"));
  for (const field of ["id", "ts", "tag"]) assert.ok(fields.includes(field), field);
  const line = (await shown.locator(".place").innerText()).split(":")[1];
  await shown.locator(".place").click();
  assert.equal(await text(".pane .code.linked .place"), line);
});

visit("hotspots sort, expand and nest their loops", "game.dwell", "screen=hotspots", async () => {
  await assertHotspotsMatchCommand();
  assert.match(await text("tr.loop"), /loop at game\.c:\d+/);
  await type("Search", "cull_obj");
  await page.locator("tr[aria-expanded]").first().press("ArrowRight");
  assert.match((await names("Hotspots")).join(), /^cull_objects,[^]*from\s+work/);
  await type("Search", "run_frame");
  await press("Callees");
  await page.locator("tr[aria-expanded] .expander").first().click();
  assert.match((await names("Hotspots")).join(), /to\s+collect_garbage/);
  await type("Search", "_scene");
  await press("Function");
  assert.deepEqual((await names("Hotspots")).filter((name) => name.includes("_scene")), ["read_scene", "update_scene"]);
});

visit("counts are shown where they exist", "counted.dwell", "screen=hotspots&search=cull_objects", async () => {
  const [head, row] = (await saved("Hotspots", "CSV")).split("\n").map((line) => line.split(","));
  assert.equal(row[head.indexOf("calls")], "60");
});

visit("a poor CPI is highlighted", "counters.dwell", "screen=hotspots", async () => {
  assert.ok(Number(await text("td .poor")) > 1.5);
});

visit("the flame graph zooms, searches and inverts, and Back undoes it", "game.dwell", "screen=flame&focus=run_frame", async () => {
  assert.ok((await textsOf(await saved("Flame graph", "SVG"))).includes("step_physics"));
  await press("Bottom-up");
  await chart("Flame graph").click({ position: { x: 5, y: 30 } });
  assert.ok(await stateOf("zoom"));
  const zoomed = await textsOf(await saved("Flame graph", "SVG"));
  assert.ok(zoomed.includes("run_frame") && !(zoomed.includes("step_physics") && zoomed.includes("collect_garbage")));
  await page.evaluate(() => new Promise((done) => (addEventListener("popstate", done), history.back())));
  await ready();
  assert.equal(await page.getByRole("button", { name: "Undo zoom" }).count(), 0);
  await type("Search", "run_fr");
  assert.match(await text(".tools"), /100\.0% match/);
});

visit("source and assembly are linked, and source stays text", "game.dwell", "screen=hotspots&search=step_physics", async () => {
  await press("step_physics");
  const line = page.locator(".pane .code", { hasText: `</script>${MARKUP}` });
  await line.click();
  assert.match(await line.locator(".cost").first().innerText(), /^\d+\.\d%$/);
  assert.ok((await page.getByLabel("Assembly").locator(".code.linked").count()) > 1);
});

visit("--no-source leaves the text out", "--no-source game.dwell", "screen=source", async () => {
  assert.doesNotMatch(await text(".panes"), /BURN_CPU/);
  assert.match(await text(".panes"), /\d%[^]*game\.c:\d/);
  assert.match(await text("main"), /left out, by --no-source/);
});

visit("the call graph moves to a neighbour", "game.dwell", "screen=graph", async () => {
  await page.getByLabel("Function", { exact: true }).selectOption({ label: "run_frame" });
  assert.deepEqual(await names("Callers"), ["main"]);
  assert.ok((await names("Callees")).includes("collect_garbage"));
  for (const key of ["ArrowDown", "ArrowLeft", "Enter"]) await chart("Call graph").press(key);
  assert.match(await text(".card h2"), /around main/);
});

visit("a range and a thread of the timeline filter the other screens", "game.dwell", "screen=timeline&metric=wall", async () => {
  const labels = await textsOf(await saved("Timeline", "SVG"));
  for (const label of [/^<b>&amp;<\/b> \d+$/, /^frame$/, /^tasks$/]) assert.ok(labels.some((each) => label.test(each)), String(label));
  await drag(chart("Timeline"), 0.4, 0.8);
  await chart("Timeline").click({ position: { x: 40, y: 159 } });
  await press("Hotspots");
  assert.match(await text("footer code"), /--metric wall --thread \d+ --time [\d.]+\.\.[\d.]+ game\.dwell/);
  await assertHotspotsMatchCommand();
  await page.keyboard.press("Escape");
  assert.equal(await text("footer code"), "dwell report --metric wall game.dwell");
});

visit("wake-ups are arrows, which can be hidden", "counters.dwell", "screen=timeline&mode=wakeups", async () => {
  const shafts = async (): Promise<number> => (await saved("Timeline", "SVG")).match(/M[\d.]+ [\d.]+V[\d.]+/g)?.length ?? 0;
  assert.ok((await shafts()) > 10);
  await press("None");
  assert.equal(await shafts(), 0);
});

visit("a lock has its waiters and its holders", "game.dwell", "screen=waits", async () => {
  const lock = await page.locator(".lock", { hasText: "scene_lock" }).innerText();
  assert.match(lock, /Waiters[^]*read_scene[^]*Holders[^]*update_scene/);
  assert.match(await saved("Waits", "CSV"), /^update_scene,.*,sleep,/m);
});

visit("the concurrency histogram has the report's mean", "game.dwell", "screen=concurrency", async () => {
  const { summary } = JSON.parse(await runShown("--format json")) as { summary: { mean_threads: number } };
  assert.ok(Math.abs(Number(await text(".tile-value")) - summary.mean_threads) < 0.011);
});

visit("a frame filters the other screens", "game.dwell", "screen=frames", async () => {
  assert.equal(await text(".tile-value"), "40");
  const { extra } = JSON.parse(await runShown("--format json")) as { extra: Row[] };
  assert.deepEqual((await names("Slowest")).map((name) => name.split(/\s/)[0]).slice(0, 3), extra.map(({ name }) => name).slice(0, 3));
  for (const key of ["ArrowRight", ...new Array<string>(13).fill("ArrowRight"), "Enter"]) await chart("In order").press(key);
  assert.equal(await stateOf("frame"), "frame:14");
  await press("Hotspots");
  assert.equal((await names("Hotspots"))[0], "collect_garbage");
  await assertHotspotsMatchCommand();
});

visit("imbalance shows", "game.dwell", "screen=balance&mode=total", async () => {
  const row = (await saved("Functions against threads", "CSV")).split("\n").find((line) => line.startsWith("cull_objects,"));
  const [main, , light, heavy] = row!.split(",").slice(1).map(Number);
  assert.ok(main === 0 && heavy > 1.5 * light, row);
});

visit("a comparison greys out what dwell diff calls noise", "--base game.dwell slow.dwell", "screen=compare", async () => {
  const rows = rowsOf(["diff", "game.dwell", "slow.dwell"]).slice(0, 15);
  assert.deepEqual((await names("Changes")).slice(0, 15), rows.map(({ name }) => name));
  assert.equal(await page.locator("tr.noise").count(), rows.filter(({ significant }) => !significant).length);
  assert.ok((await textsOf(await saved("Differential", "SVG"))).some((label) => /^step_physics +\+\d+/.test(label)));
  await press("Wait");
  const [first] = (JSON.parse(await runShown("--format json")) as { rows: Row[] }).rows;
  assert.equal(await text("footer code"), "dwell diff --metric wait game.dwell slow.dwell");
  assert.ok((await saved("Changes", "CSV")).split("\n")[1].startsWith(`${first.name},`));
});

visit("a sweep opens on its variants", "one.dwell two.dwell three.dwell", "", async () => {
  assert.deepEqual(await names("Variants"), ["two", "three"]);
  await press("three");
  const rows = (JSON.parse(await runShown("--format json")) as { rows: Row[] }).rows;
  assert.equal((await names("Changes"))[0], rows[0].name);
  assert.match(await text("footer code"), /--base-run one --new-run three/);
});

visit("ranks are set against each other", "job.0.dwell job.1.dwell", "screen=balance", async () => {
  const lines = (await saved("Functions against ranks", "CSV")).split("\n").map((line) => line.split(","));
  assert.deepEqual(lines[0], ["name", "rank 0_us", "rank 1_us", "imbalance_pct"]);
  const [, first, second] = lines.find(([name]) => name === "step_physics")!.map(Number);
  assert.ok(second > 2 * first);
});

visit("OpenMP regions have a lane", "regions.dwell", "screen=timeline", async () => {
  assert.ok((await textsOf(await saved("Timeline", "SVG"))).includes("regions"));
});

visit("the memory screen has the commands' figures, and follows a selection", "heap.dwell", "screen=memory", async () => {
  const assertAgrees = async (): Promise<void> => {
    const { rows, summary } = await shownJson<{ rows: Row[]; summary: { verdict: string } }>();
    assert.deepEqual((await savedRows("Lines that allocate")).map(({ name, peak_bytes }) => [name, Math.round(Number(peak_bytes))]), rows.map(({ name, peak_bytes }) => [name, Math.round(Number(peak_bytes))]));
    assert.ok((await texts(".verdict > div")).join(" ").startsWith(summary.verdict));
  };
  await assertAgrees();
  assert.deepEqual((await savedRows("Resident size")).map(({ name, bytes }) => [name, Number(bytes)]), (await shownJson(1)).rows.map(({ name, bytes }) => [name, bytes]));
  assert.match((await textsOf(await saved("Memory over time", "SVG"))).join(), /load_table \(service\.c:\d+\),remember .*resident/);
  await type("Ignore", "load_table");
  await page.keyboard.press("Enter");
  await assertAgrees();
  assert.ok(!(await names("Lines that allocate")).includes("load_table"));
  await press("Timeline");
  assert.match((await textsOf(await saved("Timeline", "SVG"))).join(), /Memory, 0 to [\d.]+ MB/);
});

visit("the heap's metrics work on every screen that has a metric", "--base tight.dwell heap.dwell", "screen=hotspots", async () => {
  for (const metric of ["allocated", "allocations", "peak", "live", "resident"]) {
    await page.getByLabel("Metric").selectOption(metric);
    for (const screen of ["Compare", "Overview", "Flame graph", "Call graph", "Source", "Hotspots"]) {
      await press(screen);
      assert.equal(await page.locator("main .missing").count(), 0, `${screen} by ${metric}`);
    }
    assert.deepEqual((await savedRows("Hotspots")).filter(({ depth }) => depth === "0").map(({ name, self }) => [name, Number(self)]), (await shownJson()).rows.map(({ name, self }) => [name, self]));
  }
  await page.getByLabel("Metric").selectOption("peak");
  await press("load_table");
  assert.match(await text(".pane .code.linked"), /60\.0 MB[^]*malloc\(TABLE_BYTES\)/);
});

visit("a script has its own colour and its lines", "script.dwell", "screen=flame", async () => {
  assert.match(await text(".legend"), /script/);
  assert.match(await text("main"), /--interpreter/);
  await press("Source");
  assert.match(await text(".code.linked"), /total \+= i {2}# the hot line/);
  assert.equal(await page.locator(".pane").count(), 1);
  assert.match(await runShown(), /the hot line/);
});

visit("names stay text, and a screen without data says how to get some", "markup.folded", "", async () => {
  const empty: string[] = [];
  for (const screen of SCREENS) {
    await press(screen);
    assert.equal(await page.locator("main img, main script").count(), 0);
    if (await page.locator(".missing code").count()) empty.push(screen);
  }
  assert.deepEqual(empty, ["Source", "Timeline", "Waits and locks", "Concurrency", "Frames and tasks", "Balance", "Memory", "Stalls", "Compare"]);
  await press("Hotspots");
  assert.equal((await names("Hotspots"))[0], MARKUP);
  assert.match(await saved("Hotspots", "CSV"), /^"'=1\+1,""x""",/m);
  await press("Flame graph");
  assert.ok((await textsOf(await saved("Flame graph", "SVG"))).includes(MARKUP));
  assert.ok((await textsOf(dwell("export", "--format", "flamegraph", "markup.folded"))).includes(MARKUP));
});

visit("keys, tooltips and the theme, which the address keeps", "game.dwell", "theme=light", async () => {
  for (const key of ["3", "m", "t"]) await page.keyboard.press(key);
  await ready();
  await page.reload();
  assert.equal(await text("footer code"), "dwell report --view tree --metric wait --keep-recursion game.dwell");
  assert.equal(await page.evaluate(() => getComputedStyle(document.body).colorScheme), "dark");
  await page.getByRole("button", { name: "Wall" }).hover();
  assert.match(await text("[role=tooltip]"), /CPU time plus wait time/);
});

visit("an address that makes no sense breaks no screen", "game.dwell", "metric=x&time=9..99&threads=77&function=1e9&zoom=5*x.y&focus=(&frame=no:1&sort=q", async () => {
  for (const key of "1234567890hswc") {
    await page.keyboard.press(key);
    assert.match(await text("main"), /\w/);
  }
});
