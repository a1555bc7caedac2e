/** A flame graph of any tree, with zoom. */
import type { Child } from "../ui/dom";
import { whole } from "../ui/format";
import { tipOf } from "../ui/tooltip";
import { Chart, type Spot } from "./chart";
import type { Painter } from "./painter";
import { inkOn, themeColour, tint } from "./palette";

const ROW = 20;
const LEAST_WIDTH = 1.5;
const ANCESTORS_SHOWN = 4;

export interface FlameNode<Node> {
  id: number;
  total: number;
  children: Node[];
  /** The children that are too narrow to have been asked for. */
  smaller: { count: number; total: number };
}

export interface FlameStyle<Node> {
  mostRows: number;
  /** Its root is at the bottom. */
  rises?: boolean;
  hidesRoot?: boolean;
  label(node: Node): string;
  /** `parentColour` lets a node inherit. */
  colour(node: Node, parentColour: string): string;
  tip(node: Node): Child;
  open?(node: Node): void;
  startFrom?(node: Node): void;
}

/** The children that are too narrow to draw one by one. */
interface Rest {
  x: number;
  width: number;
  count: number;
}

interface Cell<Node> {
  node: Node;
  parent: Cell<Node> | null;
  x: number;
  width: number;
  row: number;
  colour: string;
  rest?: Rest;
}

/** Ids from the root down. Recursion is kept short: "3.7*200" is 3 and then 7, 200 times. */
function pathText<Node extends FlameNode<Node>>(cell: Cell<Node>): string {
  const runs: [id: number, times: number][] = [];
  for (let at = cell; at.parent; at = at.parent) {
    const last = runs.at(-1);
    if (last?.[0] === at.node.id) last[1]++;
    else runs.push([at.node.id, 1]);
  }
  return runs.reverse().map(([id, times]) => (times > 1 ? `${id}*${times}` : id)).join(".");
}

/** The cells from the root to the zoomed one, as far as the filters have left that path. */
function zoomedCells<Node extends FlameNode<Node>>(root: Node, zoom: string, width: number, style: FlameStyle<Node>): Cell<Node>[] {
  let cell: Cell<Node> = { node: root, parent: null, x: 0, width, row: 0, colour: tint("faint", 0.7) };
  const cells = [cell];
  for (const part of zoom ? zoom.split(".") : []) {
    const [id, times = 1] = part.split("*").map(Number);
    for (let step = 0; step < times; step++) {
      const node = cell.node.children.find((child) => child.id === id);
      if (!node) return cells;
      cells.push((cell = { ...cell, node, parent: cell, colour: style.colour(node, cell.colour) }));
    }
  }
  return cells;
}

function layOut<Node extends FlameNode<Node>>(top: Cell<Node>, style: FlameStyle<Node>): Cell<Node>[] {
  const cells = [top];
  const scale = top.width / top.node.total;
  for (const parent of cells) {
    if (parent.row >= style.mostRows) break;
    let { x } = parent;
    let { count, total } = parent.node.smaller;
    for (const node of parent.node.children.sort((a, b) => b.total - a.total)) {
      const width = node.total * scale;
      if (width < LEAST_WIDTH) {
        [count, total] = [count + Number(node.total > 0), total + node.total];
        continue;
      }
      cells.push({ node, parent, x, width, row: parent.row + 1, colour: style.colour(node, parent.colour) });
      x += width;
    }
    if (total * scale >= 2 * LEAST_WIDTH) parent.rest = { x, width: total * scale, count };
  }
  return cells;
}

/** Without it, their time would pass for their caller's own. */
function paintRest(painter: Painter, spots: Spot[], { x, width, count }: Rest, caller: Spot, y: number): void {
  const box = { x, y, width: width - 1, height: ROW - 1 };
  const label = `${whole(count)} smaller`;
  painter.box(box, tint("faint", 0.6), 3);
  if (width > 60) painter.text(label, x + 5, box.y + box.height / 2, { colour: themeColour("muted"), size: 11.5, fit: width - 9 });
  spots.push({ ...box, tip: () => tipOf(label, [], "Zoom in to see them"), activate: caller.activate });
}

export function flameChart<Node extends FlameNode<Node>>(
  name: string,
  root: Node,
  style: FlameStyle<Node>,
  zoom: string,
  zoomTo: (zoom: string) => void,
): Chart {
  return new Chart(name, (width) => {
    const whole = zoomedCells(root, zoom, width, style);
    const path = style.hidesRoot && whole.length > 1 ? whole.slice(1) : whole;
    const above = path.length > ANCESTORS_SHOWN + 2 ? [path[0], ...path.slice(-ANCESTORS_SHOWN - 1)] : path;
    for (const [row, cell] of above.entries()) cell.row = row;
    const cells = [...above.slice(0, -1), ...layOut(above[above.length - 1], style)];
    const rows = cells.reduce((most, { row, rest }) => Math.max(most, row + (rest ? 2 : 1)), 0);
    const first = style.hidesRoot && path === whole ? 1 : 0;
    const height = (rows - first + Number(rows > style.mostRows)) * ROW;
    const yOf = (row: number): number => (style.rises ? height - (row - first + 1) * ROW : (row - first) * ROW);
    const spotOf = (cell: Cell<Node>): Spot => ({
      x: cell.x,
      y: yOf(cell.row),
      width: Math.max(cell.width - 1, 1),
      height: ROW - 1,
      tip: () => style.tip(cell.node),
      activate: () => zoomTo(pathText(cell)),
      open: () => style.open?.(cell.node),
      alternate: () => style.startFrom?.(cell.node),
    });
    return {
      height,
      paint(painter, spots) {
        const muted = themeColour("muted");
        for (const cell of cells.slice(first)) {
          const spot = spotOf(cell);
          const isAbove = cell.row < above.length - 1;
          spots.push(spot);
          painter.box(spot, isAbove ? tint("faint", 0.6) : cell.colour, 3);
          if (cell.rest) paintRest(painter, spots, cell.rest, spot, yOf(cell.row + 1));
          if (cell.width < 26) continue;
          const skipped = above !== path && cell.row === 1 ? `… ${path.length - above.length} more  ›  ` : "";
          const label = skipped + style.label(cell.node);
          painter.text(label, cell.x + 5, spot.y + spot.height / 2, { colour: isAbove ? muted : inkOn(cell.colour), size: 11.5, fit: cell.width - 9 });
        }
        if (rows > style.mostRows) painter.text("Click a frame to see deeper", 5, yOf(rows) + ROW / 2, { colour: muted });
      },
    };
  });
}
