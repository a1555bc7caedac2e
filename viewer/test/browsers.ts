/** Opens pages in the distribution's Chromium, or with BROWSER=firefox in its Firefox. */

import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { type Browser, chromium, firefox, type Page } from "playwright-core";

export function launch(): Promise<Browser> {
  // Later releases of Playwright send a command that Firefox ESR 153 lacks, so package.json holds it back.
  if (process.env.BROWSER === "firefox") return firefox.launch({ channel: "moz-firefox", executablePath: "/usr/bin/firefox-esr", firefoxUserPrefs: { "network.dns.disabled": true } });
  const args = ["--disable-gpu", "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"];
  return chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium", args });
}

export function newPage(browser: Browser, height = 860): Promise<Page> {
  return browser.newPage({ viewport: { width: 1360, height } });
}

/** Until the engine has answered all that the screen asked. */
export async function settled(page: Page): Promise<void> {
  await page.waitForFunction(() => document.body.ariaBusy === "false", null, { polling: 10 });
}

export async function open(page: Page, file: string, state = ""): Promise<void> {
  const address = pathToFileURL(resolve(file)).href;
  if (!page.url().startsWith(`${address}#`)) await page.goto(`${address}#${state}`);
  else
    await page.evaluate((hash) => {
      history.pushState(null, "", `#${hash}`);
      dispatchEvent(new PopStateEvent("popstate"));
    }, state);
  await settled(page);
}
