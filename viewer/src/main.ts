import { FILTER_NAMES, listText } from "./data/filters";
import { Profile } from "./data/profile";
import { Engine } from "./engine/client";
import type { About, Manifest } from "./engine/plots";
import { App } from "./shell/app";
import { commandWords } from "./shell/command";
import { EMPTY_STATE, type State } from "./shell/state";
import { missing } from "./ui/controls";

/** The options of `dwell view` are the first filters. */
function firstState({ manifest: { options }, about, threadIds }: Profile): State {
  const state = { ...EMPTY_STATE, metric: options.metric ?? "" };
  for (const name of FILTER_NAMES) state[name] = options[name] ?? "";
  const kept = threadIds.filter((id) => about.threads[id].kept);
  return { ...state, threads: kept.length < threadIds.length ? listText(kept) : "" };
}

async function start(): Promise<void> {
  const contents = document.getElementById("contents");
  if (!contents) throw new Error("Its data is missing.");
  const engine = new Engine(document.getElementById("worker")?.textContent ?? "", contents.textContent, Number(contents.dataset.size));
  const manifest = (await engine.load()) as Manifest;
  const { run, rank, process, thread } = manifest.options;
  const profile = new Profile(manifest, (await engine.ask(commandWords(["plot", "about"], { run, rank, process, thread }, []))) as About);
  new App(engine, profile, firstState(profile)).start();
}

addEventListener("DOMContentLoaded", () => {
  start().catch((error: unknown) => {
    const remedy = "The file may have been cut short or changed. Write it again from the recording.";
    document.body.replaceChildren(missing("This profile cannot be shown", `${remedy} ${error instanceof Error ? error.message : ""}`, "dwell view"));
    document.body.ariaBusy = "false";
  });
});
