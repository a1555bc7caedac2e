/** Puts a drawing on the page, with tooltips, clicks, the keyboard and saving as SVG. */
import { button, legend } from "../ui/controls";
import { type Child, div, download, element } from "../ui/dom";
import { icon } from "../ui/icons";
import { hideTip, showTip } from "../ui/tooltip";
import { type Box, CanvasPainter, contextOf, type Painter, SvgPainter } from "./painter";
import { themeColour } from "./palette";

/** A part of a chart that answers the pointer. Later ones lie above earlier ones. */
export interface Spot extends Box {
  tip: (x: number) => Child;
  activate?: () => void;
  /** On Shift+click, or Shift+Enter. */
  open?: () => void;
  /** On Alt+click, or Alt+Enter. */
  alternate?: () => void;
  /** Not outlined under the pointer. */
  plain?: boolean;
}

export interface Drawing {
  height: number;
  paint(painter: Painter, spots: Spot[]): void;
}

const LEGEND_ROW = 20;

const DIRECTIONS: Partial<Record<string, [number, number]>> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

function gap(start: number, length: number, otherStart: number, otherLength: number): number {
  return Math.max(0, otherStart - start - length + 1, start - otherStart - otherLength + 1);
}

function neighbour(spots: Spot[], from: Spot, [right, down]: [number, number]): Spot {
  let best = from;
  let least = Infinity;
  for (const spot of spots) {
    const ahead = right * (spot.x - from.x) + down * (spot.y - from.y);
    const aside = right
      ? gap(from.y, from.height, spot.y, spot.height)
      : gap(from.x, from.width, spot.x, spot.width);
    if (ahead > 0 && ahead + 1000 * aside < least) [best, least] = [spot, ahead + 1000 * aside];
  }
  return best;
}

function actionOf(spot: Spot | undefined, { shiftKey, altKey }: MouseEvent | KeyboardEvent): (() => void) | undefined {
  return altKey ? spot?.alternate : shiftKey ? spot?.open : spot?.activate;
}

/** Charts learn their width from the page, so they are drawn once they are on it. */
const charts = new WeakMap<Element, Chart>();

export function drawCharts(root: Element): void {
  const found = [...root.querySelectorAll(".chart")].map((host) => ({ host, width: host.clientWidth }));
  for (const { host, width } of found) charts.get(host)?.draw(width);
}

export class Chart {
  readonly element: HTMLElement;
  private readonly canvas = element("canvas");
  private readonly outline = div({ class: "outline", attributes: { hidden: "" } });
  private spots: Spot[] = [];
  private current: Spot | undefined;
  private drawnWidth = 0;
  private key: [label: string, colour: string][] = [];

  constructor(
    private readonly name: string,
    private readonly layOut: (width: number) => Drawing,
  ) {
    const attributes = { tabindex: 0, role: "img", "aria-label": name };
    this.element = div({ class: "chart", key: name, attributes }, this.canvas, this.outline);
    charts.set(this.element, this);
    this.element.addEventListener("mousemove", (event) => this.hover(event));
    this.element.addEventListener("mouseleave", () => this.point(undefined));
    this.element.addEventListener("blur", () => this.point(undefined));
    this.element.addEventListener("click", (event) => {
      const spot = this.spotAt(event);
      actionOf(spot, event)?.();
    });
    this.element.addEventListener("keydown", (event) => this.press(event));
  }

  get width(): number {
    return this.drawnWidth;
  }

  draw(width: number): void {
    if (width === this.drawnWidth) return;
    this.drawnWidth = width;
    const drawing = this.layOut(width);
    this.canvas.width = Math.ceil(width * devicePixelRatio);
    this.canvas.height = Math.ceil(drawing.height * devicePixelRatio);
    this.canvas.style.height = `${drawing.height}px`;
    const context = contextOf(this.canvas);
    context.scale(devicePixelRatio, devicePixelRatio);
    drawing.paint(new CanvasPainter(context), (this.spots = []));
  }

  /** Once what it draws has changed. */
  redraw(): void {
    const width = this.drawnWidth;
    this.drawnWidth = 0;
    this.draw(width);
  }

  /** Brings a height of the chart into view, unless it is already. */
  scrollTo(y: number): void {
    const mark = this.element.appendChild(div({ style: { position: "absolute", top: `${y - 60}px`, height: "140px" } }));
    mark.scrollIntoView({ block: "nearest" });
    mark.remove();
  }

  /** The legend for the page. A saved picture has it too. */
  legend(entries: [label: string, colour: string][], place?: "above"): HTMLElement {
    this.key = entries;
    return legend(entries, place);
  }

  saveButton(): HTMLElement {
    return button([icon("save"), "SVG"], () => download(`${this.name}.svg`, "image/svg+xml", this.picture()), "Save this chart");
  }

  private picture(): string {
    const { width } = this;
    const drawing = this.layOut(width);
    let [x, y] = [0, drawing.height + LEGEND_ROW / 2 + 4];
    const entries = this.key.map(([label, colour]) => {
      const length = 32 + 7 * label.length;
      if (x > 0 && x + length > width) [x, y] = [0, y + LEGEND_ROW];
      x += length;
      return { label, colour, x: x - length, y };
    });
    const height = entries.length > 0 ? y + LEGEND_ROW : drawing.height;
    const painter = new SvgPainter(width, height);
    const spots: Spot[] = [];
    painter.box({ x: 0, y: 0, width, height }, themeColour("surface"));
    drawing.paint(painter, spots);
    for (const entry of entries) {
      painter.box({ x: entry.x, y: entry.y - 5, width: 10, height: 10 }, entry.colour, 3);
      painter.text(entry.label, entry.x + 16, entry.y, { colour: themeColour("muted") });
    }
    for (const spot of spots.filter(({ plain }) => !plain)) {
      const parts = div("", spot.tip(spot.x)).querySelectorAll(".tip-title, .tip-facts > *");
      painter.title(spot, [...parts].map(({ textContent }) => textContent).join("  "));
    }
    return painter.file();
  }

  private spotAt(event: MouseEvent): Spot | undefined {
    const { left, top } = this.element.getBoundingClientRect();
    const [x, y] = [event.clientX - left, event.clientY - top];
    for (let at = this.spots.length - 1; at >= 0; at--) {
      const spot = this.spots[at];
      if (x >= spot.x && x < spot.x + spot.width && y >= spot.y && y < spot.y + spot.height) return spot;
    }
    return undefined;
  }

  private hover(event: MouseEvent): void {
    const spot = event.buttons ? undefined : this.spotAt(event);
    this.point(spot);
    if (spot?.plain) this.outline.hidden = true;
    const x = event.clientX - this.element.getBoundingClientRect().left;
    if (spot) showTip(event.clientX, event.clientY, spot.tip(x));
  }

  private point(spot: Spot | undefined): void {
    this.current = spot;
    this.outline.hidden = !spot;
    this.element.style.cursor = spot?.activate ? "pointer" : "";
    if (!spot) {
      hideTip();
      return;
    }
    const { x, y, width, height } = spot;
    this.outline.style.cssText = `left:${x}px;top:${y}px;width:${width}px;height:${height}px`;
  }

  private press(event: KeyboardEvent): void {
    if (event.key === "Enter") actionOf(this.current, event)?.();
    const direction = DIRECTIONS[event.key];
    if (!direction || event.altKey || this.spots.length === 0) return;
    event.preventDefault();
    const spot = this.current ? neighbour(this.spots, this.current, direction) : this.spots[0];
    this.point(spot);
    this.outline.scrollIntoView({ block: "nearest" });
    const { left, bottom } = this.outline.getBoundingClientRect();
    showTip(left, bottom - 8, spot.tip(spot.x + spot.width / 2));
  }
}
