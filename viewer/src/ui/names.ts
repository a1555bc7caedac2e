/** Shortens long names, such as C++'s, to the part that tells them apart. */

import { type Child, span } from "./dom";

const LONGEST_LABEL = 64;
const DIFFERENCE = 24;
const BRACKETS = /operator(?:\(\)|[<>=*-]+)|->|\(anonymous namespace\)|[<>()]|::/g;

/** The name with its brackets emptied, in its parts between "::". Rust's leading <T as Trait> stays. */
function parts(name: string, empties: boolean): string[] {
  const found = [""];
  let [depth, end] = [0, 0];
  const add = (text: string): void => {
    if (depth === 0 || !empties || (found.length === 1 && name.startsWith("<"))) found[found.length - 1] += text;
    else if (text && !found[found.length - 1].endsWith("…")) found[found.length - 1] += "…";
  };
  for (const { 0: token, index } of name.matchAll(BRACKETS)) {
    add(name.slice(end, index));
    end = index + token.length;
    if (token === ">" || token === ")") depth = Math.max(depth - 1, 0);
    if (token === "::" && depth === 0) found.push("");
    else add(token);
    if (token === "<" || token === "(") depth++;
  }
  add(name.slice(end));
  return found;
}

/** Ever shorter forms of a name. It loses its outer namespaces first, and keeps its last part. */
export function shorterForms(name: string): string[] {
  const all = parts(name, false);
  return all.slice(1).map((_, at) => (at === all.length - 2 ? "" : "…") + all.slice(at + 1).join("::"));
}

function sharedLength(one: string, other = ""): number {
  let length = 0;
  while (length < one.length && one[length] === other[length]) length++;
  return length;
}

/** A label for each long name. Those that would be alike get the place at which they first differ. */
export function labelsOf(names: string[]): Map<string, string> {
  const alike = new Map<string, string[]>();
  for (const name of new Set(names.filter(({ length }) => length > LONGEST_LABEL))) {
    const emptied = parts(name, true).join("::");
    const group = alike.get(emptied);
    if (group) group.push(name);
    else alike.set(emptied, [name]);
  }
  const labels = new Map<string, string>();
  for (const [emptied, group] of alike) {
    const short = [emptied, ...shorterForms(emptied)].find(({ length }) => length <= LONGEST_LABEL) ?? shorterForms(emptied).at(-1) ?? emptied;
    for (const [at, name] of group.sort().entries()) {
      const shared = Math.max(sharedLength(name, group[at - 1]), sharedLength(name, group[at + 1]));
      const start = shared - (/\w{0,12}$/.exec(name.slice(0, shared))?.[0].length ?? 0);
      labels.set(name, group.length > 1 ? `${short} ‹${name.slice(start, start + DIFFERENCE).replaceAll("::", ":\u2060:")}›` : short);
    }
  }
  return labels;
}

/** Where room runs out, the namespaces give way and the last part stays. */
export function nameSpan(label: string): Child {
  const last = shorterForms(label).at(-1);
  return last ? span("qualified", span("ellipsis", label.slice(0, -last.length)), span("ellipsis", last)) : label;
}
