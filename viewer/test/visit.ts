/** One tab for all tests. A test fails if its page throws, opens a dialog or asks for anything. */
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { after, before, test } from "node:test";
import type { Browser, Locator, Page } from "playwright-core";
import { launch, newPage, open, settled } from "./browsers";
import { dwell } from "./dwell";

let browser: Browser;
export let page: Page;
const faults: string[] = [];

before(async () => {
  browser = await launch();
  page = await newPage(browser);
  page.setDefaultTimeout(60_000);
  page.on("pageerror", (error) => faults.push(String(error.stack)));
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on("request", (request) => /^(file|blob|data):/.test(request.url()) || faults.push(`asked for ${request.url()}`));
  page.on("dialog", (dialog) => {
    faults.push(`opened the dialog ${dialog.message()}`);
    void dialog.dismiss();
  });
});

after(() => browser.close());

/** `view` is what follows `dwell view`, and `state` what follows "#" in the address. */
export function visit(name: string, view: string, state: string, check: () => Promise<void>): void {
  void test(name, async () => {
    const file = view.endsWith(".html") ? view : `${view.replace(/\W+/g, "-")}.html`;
    if (!existsSync(file)) dwell("view", "--no-open", "-o", file, ...view.split(" "));
    await open(page, file, state);
    await check();
    assert.deepEqual(faults.splice(0), []);
  });
}

export function ready(): Promise<void> {
  return settled(page);
}

export async function text(selector: string): Promise<string> {
  await ready();
  return page.locator(selector).first().innerText();
}

export async function texts(selector: string): Promise<string[]> {
  await ready();
  return page.locator(selector).allInnerTexts();
}

export async function press(name: string | RegExp): Promise<void> {
  await ready();
  await page.getByRole("button", { name, exact: true }).first().click();
  await ready();
}

export async function type(label: string, typed: string): Promise<void> {
  await page.getByLabel(label, { exact: true }).fill(typed);
  await ready();
}

export function chart(name: string): Locator {
  return page.getByRole("img", { name, exact: true });
}

export function stateOf(name: string): Promise<string | null> {
  return page.evaluate((key) => new URLSearchParams(location.hash.slice(1)).get(key), name);
}

/** Saves a table or a chart of the card with this title, and returns the text that the browser is handed. */
export async function saved(card: string, kind: "CSV" | "SVG", index = 0): Promise<string> {
  await ready();
  const owner = page.locator(".card", { has: page.locator("h2", { hasText: card }) }).first();
  return owner.getByRole("button", { name: kind }).nth(index).evaluate(
    (button: HTMLElement) =>
      new Promise<string>((done) => {
        const create = URL.createObjectURL.bind(URL);
        URL.createObjectURL = (file) => ((URL.createObjectURL = create), done((file as Blob).text()), "");
        HTMLAnchorElement.prototype.click = () => undefined;
        button.click();
      }),
  );
}

/** The texts of an SVG file, which must be well formed. */
export function textsOf(svg: string): Promise<string[]> {
  return page.evaluate((source) => {
    const picture = new DOMParser().parseFromString(source, "image/svg+xml");
    if (picture.querySelector("parsererror, script, img")) throw new Error("not a plain picture");
    return [...picture.querySelectorAll("text")].map((each) => each.textContent);
  }, svg);
}

/** Across a chart, between two parts of its width. */
export async function drag(target: Locator, from: number, to: number): Promise<void> {
  const { x, y, width } = (await target.boundingBox())!;
  await page.mouse.move(x + from * width, y + 30);
  await page.mouse.down();
  await page.mouse.move(x + to * width, y + 30, { steps: 2 });
  await page.mouse.up();
  await ready();
}
