/** Builds elements. Strings always become text nodes, never markup. */

export type Child = Node | string | null | undefined | false | Child[];

type Handlers = { [Name in keyof HTMLElementEventMap]?: (event: HTMLElementEventMap[Name]) => void };

export interface Properties {
  class?: string;
  /** Finds the element again after the page is redrawn, so that it keeps the keyboard's focus. */
  key?: string;
  tip?: string;
  attributes?: Record<string, string | number | boolean>;
  style?: Record<string, string>;
  on?: Handlers;
}

export function append(parent: Element, children: Child[]): void {
  for (const child of children) {
    if (Array.isArray(child)) append(parent, child);
    else if (child) parent.append(child);
  }
}

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Properties | string = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  const given = typeof properties === "string" ? { class: properties } : properties;
  if (given.class) made.className = given.class;
  if (given.key) made.dataset.key = given.key;
  if (given.tip) made.dataset.tip = given.tip;
  for (const [name, value] of Object.entries(given.attributes ?? {}))
    made.setAttribute(name, String(value));
  for (const [name, value] of Object.entries(given.style ?? {}))
    made.style.setProperty(name, value);
  for (const [name, handler] of Object.entries(given.on ?? {}))
    made.addEventListener(name, handler as EventListener);
  append(made, children);
  return made;
}

export function div(properties: Properties | string, ...children: Child[]): HTMLDivElement {
  return element("div", properties, ...children);
}

export function span(properties: Properties | string, ...children: Child[]): HTMLSpanElement {
  return element("span", properties, ...children);
}

export function svgElement(tag: string, attributes: Record<string, string | number>): SVGElement {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  return made;
}

export function download(name: string, type: string, contents: string): void {
  const address = URL.createObjectURL(new Blob([contents], { type }));
  element("a", { attributes: { href: address, download: name } }).click();
  setTimeout(() => URL.revokeObjectURL(address), 60_000);
}

/** For what needs the element's size, and so must wait until that is on the page. */
export function onShow<Part extends HTMLElement>(part: Part, action: () => void): Part {
  part.dataset.onShow = "";
  part.addEventListener("show", action);
  return part;
}
