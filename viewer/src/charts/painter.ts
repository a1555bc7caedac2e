/** Charts draw through a Painter: on a canvas for speed, or into an SVG file for saving. */
import { svgElement } from "../ui/dom";
import { shorterForms } from "../ui/names";

export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

export interface TextStyle {
  colour: string;
  align?: "start" | "middle" | "end";
  size?: number;
  bold?: boolean;
  /** Longer text is cut to this width. */
  fit?: number;
}

/** Columns that touch, rising from the bottom of a box by their share of its height. */
export type Layer = [shares: ArrayLike<number>, colour: string];

export interface Painter {
  box(box: Box, colour: string, radius?: number): void;
  /** `path` is in SVG's notation. */
  stroke(path: string, colour: string, width?: number): void;
  fill(path: string, colour: string): void;
  /** Each layer covers those before it, and has as many columns. */
  columns(box: Box, layers: Layer[]): void;
  /** `y` is the middle of the text's height. */
  text(text: string, x: number, y: number, style: TextStyle): void;
}

const FAMILY = 'Inter, system-ui, -apple-system, "Segoe UI", Roboto, sans-serif';

export function contextOf(canvas: HTMLCanvasElement): CanvasRenderingContext2D {
  const context = canvas.getContext("2d");
  if (!context) throw new Error("This browser cannot draw on a canvas.");
  return context;
}

function fontOf({ size = 12, bold }: TextStyle): string {
  return `${bold ? 600 : 400} ${size}px ${FAMILY}`;
}

const ruler = contextOf(document.createElement("canvas"));
const letterWidths = new Map<string, Map<string, number>>();

/** A name with namespaces loses those before it loses its end. */
export function fitted(text: string, style: TextStyle): string {
  let form = text;
  for (const shorter of style.fit !== undefined && text.includes("::") ? shorterForms(text) : []) if (cutToFit(form, style) !== form) form = shorter;
  return cutToFit(form, style);
}

/** Sums the widths of letters, which is far quicker than measuring each candidate text. */
function cutToFit(text: string, style: TextStyle): string {
  if (style.fit === undefined) return text;
  const font = fontOf(style);
  const widths = letterWidths.get(font) ?? new Map<string, number>();
  letterWidths.set(font, widths);
  const widthOf = (letter: string): number => {
    let width = widths.get(letter);
    if (width === undefined) {
      ruler.font = font;
      widths.set(letter, (width = ruler.measureText(letter).width));
    }
    return width;
  };
  const roomBeforeDots = style.fit - widthOf("…");
  let used = 0;
  let kept = "";
  for (const letter of text) {
    used += widthOf(letter);
    if (used > style.fit) return kept.length > 1 ? `${kept}…` : "";
    if (used <= roomBeforeDots) kept += letter;
  }
  return text;
}

function columnHeight(share: number, height: number): number {
  return Math.round(Math.min(share, 1) * height);
}

/** The corners of a layer's outline, in SVG's notation. */
function cornersOf(box: Box, shares: ArrayLike<number>): string[] {
  const bottom = box.y + box.height;
  const corners: string[] = [];
  let last = 0;
  for (let at = 0; at <= shares.length; at++) {
    const height = at < shares.length ? columnHeight(shares[at], box.height) : 0;
    if (height === last) continue;
    const x = (box.x + (at * box.width) / shares.length).toFixed(1);
    corners.push(`${x} ${bottom - last}`, `${x} ${bottom - height}`);
    last = height;
  }
  return corners;
}

const scratch = contextOf(document.createElement("canvas"));
const pixels = new Map<string, number>();

/** An opaque colour as ImageData holds it. Reading a canvas's pixels may be refused, but its style comes back as #rrggbb. */
function pixelOf(colour: string): number {
  let pixel = pixels.get(colour);
  if (pixel === undefined) {
    scratch.fillStyle = colour;
    const hex = scratch.fillStyle;
    const channels = [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));
    pixels.set(colour, (pixel = new Uint32Array(Uint8Array.of(...channels, 255).buffer)[0]));
  }
  return pixel;
}

export class CanvasPainter implements Painter {
  private font = "";

  constructor(private readonly context: CanvasRenderingContext2D) {
    context.textBaseline = "middle";
    context.lineJoin = "round";
    // Ligatures would turn the x of 0x10 into a sign, and -> into an arrow.
    context.textRendering = "optimizeSpeed";
  }

  box({ x, y, width, height }: Box, colour: string, radius = 0): void {
    this.context.fillStyle = colour;
    if (radius === 0 || width < 3 * radius) {
      this.context.fillRect(x, y, width, height);
      return;
    }
    this.context.beginPath();
    this.context.roundRect(x, y, width, height, radius);
    this.context.fill();
  }

  stroke(path: string, colour: string, width = 1): void {
    this.context.strokeStyle = colour;
    this.context.lineWidth = width;
    this.context.stroke(new Path2D(path));
  }

  fill(path: string, colour: string): void {
    this.context.fillStyle = colour;
    this.context.fill(new Path2D(path));
  }

  /** As a picture with a pixel's width for each column: filling their jagged outlines takes many times as long. */
  columns(box: Box, layers: Layer[]): void {
    const [width, height] = [layers.at(0)?.[0].length ?? 0, Math.round(box.height * devicePixelRatio)];
    if (width === 0 || height <= 0) return;
    const picture = new ImageData(width, height);
    const cells = new Uint32Array(picture.data.buffer);
    const covered = new Uint16Array(width);
    for (const [shares, colour] of [...layers].reverse()) {
      const pixel = pixelOf(colour);
      for (let at = 0; at < width; at++) for (const top = columnHeight(shares[at], height); covered[at] < top; ) cells[(height - ++covered[at]) * width + at] = pixel;
    }
    [scratch.canvas.width, scratch.canvas.height] = [width, height];
    scratch.putImageData(picture, 0, 0);
    this.context.imageSmoothingEnabled = width > box.width * devicePixelRatio;
    this.context.drawImage(scratch.canvas, box.x, box.y, box.width, box.height);
  }

  text(text: string, x: number, y: number, style: TextStyle): void {
    const font = fontOf(style);
    if (font !== this.font) this.context.font = this.font = font;
    this.context.fillStyle = style.colour;
    this.context.textAlign = style.align === "middle" ? "center" : (style.align ?? "start");
    this.context.fillText(fitted(text, style), x, y + 0.5);
  }
}

/** XML has no way to write control characters. */
function printable(text: string): string {
  return text.replace(/[\p{Cc}\ufffe\uffff]/gu, "\ufffd");
}

export class SvgPainter implements Painter {
  private readonly picture: SVGElement;

  constructor(width: number, height: number) {
    const viewBox = `0 0 ${width} ${height}`;
    this.picture = svgElement("svg", { width, height, viewBox, "font-family": FAMILY });
  }

  box({ x, y, width, height }: Box, colour: string, radius = 0): void {
    const place = { x: x.toFixed(1), y: y.toFixed(1), width: width.toFixed(1), height: height.toFixed(1) };
    this.picture.append(svgElement("rect", { ...place, rx: radius, fill: colour }));
  }

  stroke(path: string, colour: string, width = 1): void {
    this.picture.append(svgElement("path", { d: path, fill: "none", stroke: colour, "stroke-width": width }));
  }

  fill(path: string, colour: string): void {
    this.picture.append(svgElement("path", { d: path, fill: colour }));
  }

  columns(box: Box, layers: Layer[]): void {
    for (const [shares, colour] of layers) {
      const corners = cornersOf(box, shares);
      if (corners.length > 0) this.fill(`M${corners.join("L")}z`, colour);
    }
  }

  text(text: string, x: number, y: number, style: TextStyle): void {
    const made = svgElement("text", {
      x: x.toFixed(1),
      y: y.toFixed(1),
      fill: style.colour,
      "font-size": style.size ?? 12,
      "font-weight": style.bold ? 600 : 400,
      "text-anchor": style.align ?? "start",
      "dominant-baseline": "central",
    });
    made.textContent = printable(fitted(text, style));
    this.picture.append(made);
  }

  /** What a viewer of the file shows when the pointer rests there. */
  title({ x, y, width, height }: Box, text: string): void {
    const area = svgElement("rect", { x: x.toFixed(1), y: y.toFixed(1), width: width.toFixed(1), height: height.toFixed(1), "fill-opacity": 0 });
    area.appendChild(svgElement("title", {})).textContent = printable(text);
    this.picture.append(area);
  }

  file(): string {
    return new XMLSerializer().serializeToString(this.picture);
  }
}
