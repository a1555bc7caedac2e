/** Prints, as JSON, how long a page takes to draw and to answer, in milliseconds. */
import type { Page } from "playwright-core";
import { launch, newPage, open } from "./chromium";

const SCREENS = ["overview", "hotspots", "flame", "flame&mode=up", "source", "graph", "timeline", "waits", "concurrency", "balance"];
const ROUNDS = 5;

/** From the change of the address until the browser has drawn the next picture. */
function timeChange(page: Page, state: string): Promise<number> {
  return page.evaluate(async (hash) => {
    await new Promise((done) => setTimeout(done, 30));
    const start = performance.now();
    history.pushState(null, "", `#${hash}`);
    dispatchEvent(new PopStateEvent("popstate"));
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    return performance.now() - start;
  }, state);
}

async function median(measure: (round: number) => Promise<number>): Promise<number> {
  const times: number[] = [];
  for (let round = 0; round < ROUNDS; round++) times.push(await measure(round));
  return times.sort((a, b) => a - b)[ROUNDS >> 1];
}

async function main(file: string): Promise<void> {
  const browser = await launch();
  const page = await newPage(browser);
  const draw = await median(async () => {
    await page.goto("about:blank");
    await open(page, file);
    return page.evaluate(() => new Promise<number>((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now())))));
  });
  const answers: Record<string, number> = {};
  for (const screen of SCREENS) {
    await timeChange(page, `screen=${screen}`);
    answers[`${screen}, time range`] = await median((round) => timeChange(page, `screen=${screen}&time=0.${round + 1}..20`));
    answers[`${screen}, focus`] = await median((round) => timeChange(page, `screen=${screen}&focus=step_${round + 1}`));
  }
  await timeChange(page, "screen=flame");
  answers["flame, zoom"] = await median((round) => timeChange(page, `screen=flame&zoom=${round % 2 ? "" : "1"}`));
  console.log(JSON.stringify({ draw, answers }));
  await browser.close();
}

void main(process.argv[2]);
