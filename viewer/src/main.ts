import { decodePayload } from "./data/decode";
import { Profile } from "./data/profile";
import { App } from "./shell/app";
import { missing } from "./ui/controls";

decodePayload(document.getElementById("payload")?.textContent ?? "")
  .then((payload) => new App(new Profile(payload)).start())
  .catch((error: unknown) => {
    const remedy = "The file may have been cut short or changed. Write it again from the recording.";
    document.body.replaceChildren(missing("This profile cannot be shown", `${remedy} ${String(error)}`, "dwell view"));
  });
