/** Opens pages in the distribution's Chromium. */
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { type Browser, chromium, type Page } from "playwright-core";

export function launch(): Promise<Browser> {
  const args = ["--disable-gpu", "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"];
  return chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium", args });
}

export function newPage(browser: Browser, height = 860): Promise<Page> {
  return browser.newPage({ viewport: { width: 1360, height }, offline: true });
}

export async function open(page: Page, file: string, state = ""): Promise<void> {
  await page.goto(`${pathToFileURL(resolve(file)).href}#${state}`);
  await page.waitForSelector("footer code, .missing");
}
