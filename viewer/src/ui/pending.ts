/** Knows whether anything is still being worked out, and fills in the parts of a screen that come late. */

import { Abandoned, Refusal } from "../engine/client";
import { missing } from "./controls";
import { append, type Child, div } from "./dom";

let pending = 0;

/** The body is marked as busy until all such work is done. Each piece then raises "settled". */
export function track(work: Promise<unknown>): void {
  pending++;
  document.body.ariaBusy = "true";
  void work
    .catch((error: unknown) => {
      if (!(error instanceof Abandoned)) throw error;
    })
    .finally(() => {
      if (--pending === 0) document.body.ariaBusy = "false";
      dispatchEvent(new Event("settled"));
    });
}

/** Where the engine refuses, gives its reason in the place of the contents. */
export async function orReason(contents: Promise<Child>): Promise<Child> {
  try {
    return await contents;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return missing("This cannot be shown", `${error.message.replace(/^\w/, (letter) => letter.toUpperCase())}.`);
  }
}

/** Stands in for a slower part, so that the rest of the screen need not wait for it. */
export function later(contents: Promise<Child>): HTMLElement {
  const place = div("later", div("working", "Working it out…"));
  track(
    orReason(contents).then((ready) => {
      place.replaceChildren();
      append(place, [ready]);
    }),
  );
  return place;
}
