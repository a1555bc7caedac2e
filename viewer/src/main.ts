import { Profile } from "./data/profile";
import { Engine } from "./engine/client";
import type { About, Manifest } from "./engine/plots";
import { App } from "./shell/app";
import { EMPTY_STATE } from "./shell/state";
import { missing } from "./ui/controls";

async function start(): Promise<void> {
  const contents = document.getElementById("contents");
  if (!contents) throw new Error("Its data is missing.");
  const engine = new Engine(document.getElementById("worker")?.textContent ?? "", contents.textContent, Number(contents.dataset.size));
  const manifest = (await engine.load()) as Manifest;
  const profile = new Profile(manifest, (await engine.ask(["plot", "about"])) as About);
  const { metric = "", "no-inline": noInline = "" } = manifest.options;
  new App(engine, profile, { ...EMPTY_STATE, metric, "no-inline": noInline }).start();
}

addEventListener("DOMContentLoaded", () => {
  start().catch((error: unknown) => {
    const remedy = "The file may have been cut short or changed. Write it again from the recording.";
    document.body.replaceChildren(missing("This profile cannot be shown", `${remedy} ${error instanceof Error ? error.message : ""}`, "dwell view"));
    document.body.ariaBusy = "false";
  });
});
