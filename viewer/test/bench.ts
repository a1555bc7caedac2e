/** Prints, as JSON, how long a page takes to draw and to answer, and its longest freeze, in milliseconds. */

import type { Page } from "playwright-core";
import { launch, newPage, open } from "./browsers";

const SCREENS = ["overview", "hotspots", "flame", "flame&mode=up", "source", "graph", "timeline", "waits", "concurrency", "balance"];
/** Both keep nearly all samples. N is new each time, so that no answer is remembered. */
const FILTERS = [["time range", "time=0.1N..20"], ["focus", "focus=step_|N"]];
const ROUNDS = 3;

interface Change {
  /** Until the screen is drawn, and until its slower parts are there too. */
  drawn: number;
  whole: number;
  freeze: number;
}

function timeChange(page: Page, state: string): Promise<Change> {
  return page.evaluate(async (hash) => {
    const start = performance.now();
    history.pushState(null, "", `#${hash}`);
    dispatchEvent(new PopStateEvent("popstate"));
    let [drawn, freeze, last] = [0, 0, start];
    while (document.body.ariaBusy === "true") {
      await new Promise((done) => setTimeout(done));
      freeze = Math.max(freeze, performance.now() - last);
      last = performance.now();
      if (!document.querySelector(".outdated")) drawn ||= last - start;
    }
    return { drawn, whole: last - start, freeze };
  }, state);
}

function median(times: number[]): number {
  return times.sort((a, b) => a - b)[times.length >> 1];
}

async function main(file: string): Promise<void> {
  const browser = await launch();
  const page = await newPage(browser);
  page.setDefaultTimeout(0);
  const draws: number[] = [];
  await page.addInitScript(() => addEventListener("settled", () => performance.mark("settled")));
  for (let round = 0; round < ROUNDS; round++) {
    await page.goto("about:blank");
    await open(page, file);
    draws.push(await page.evaluate(() => performance.getEntriesByName("settled")[0].startTime));
  }
  const answers: Record<string, number> = {};
  let [freeze, asked] = [0, 100];
  for (const screen of SCREENS)
    for (const [what, filter] of FILTERS) {
      const changes: Change[] = [];
      for (let round = 1; round <= ROUNDS; round++) changes.push(await timeChange(page, `screen=${screen}&${filter.replace("N", String(asked++))}`));
      answers[`${screen}, ${what}`] = median(changes.map(({ drawn }) => drawn));
      const whole = median(changes.map((change) => change.whole));
      if (whole > answers[`${screen}, ${what}`]) answers[`${screen}, ${what}, with its slower parts`] = whole;
      freeze = Math.max(freeze, median(changes.map((change) => change.freeze)));
    }
  console.log(JSON.stringify({ draw: median(draws), freeze, answers }));
  await browser.close();
}

void main(process.argv[2]);
