/** Usage: screenshots PICTURE.png=PAGE.html#STATE[@HEIGHT]... */
import { launch, newPage, open } from "./browsers";

async function main(): Promise<void> {
  const browser = await launch();
  const page = await newPage(browser);
  page.on("pageerror", (error) => console.error(error));
  for (const word of process.argv.slice(2)) {
    const [, picture, file, state, height] = /^([^=]+)=([^#@]+)#?([^@]*)@?(\d*)$/.exec(word) ?? [];
    await page.setViewportSize({ width: 1360, height: Number(height || 860) });
    await open(page, file, state);
    await page.screenshot({ path: picture });
  }
  await browser.close();
}

void main();
