/** One function between two levels of its callers and two of its callees, joined by ribbons. */
import type { Child } from "../ui/dom";
import { Chart, type Spot } from "./chart";
import type { Box, Painter } from "./painter";
import { themeColour, tint } from "./palette";

const HEIGHT = 46;
const PITCH = 56;
const TOP = 26;
const TITLES = ["Their callers", "Callers", "", "Callees", "Their callees"];

export interface Wing {
  name: string;
  detail: string;
  hue: string;
  /** Of the middle function's total. */
  share: number;
  tip: () => Child;
  activate?: () => void;
  open?: () => void;
  further: Wing[];
}

function rowsOf(wings: Wing[]): number {
  return wings.reduce((sum, { further }) => sum + Math.max(further.length, 1), 0);
}

function ribbon(x: number, y: number, toX: number, toY: number, thickness: number): string {
  const middle = (x + toX) / 2;
  const [bottom, toBottom] = [y + thickness, toY + thickness];
  return `M${x} ${y}C${middle} ${y} ${middle} ${toY} ${toX} ${toY}V${toBottom}C${middle} ${toBottom} ${middle} ${bottom} ${x} ${bottom}z`;
}

class Wings {
  private readonly boxWidth: number;
  private readonly pitch: number;

  constructor(
    private readonly painter: Painter,
    private readonly spots: Spot[],
    width: number,
    private readonly columns: number[],
  ) {
    this.boxWidth = Math.min((0.74 * width) / columns.length, 300);
    this.pitch = (width - 2 - this.boxWidth) / Math.max(columns.length - 1, 1);
    const style = { colour: themeColour("muted"), size: 11 };
    for (const column of columns) painter.text(TITLES[column + 2], this.box(column, 0).x + 2, 8, style);
  }

  box(column: number, middle: number): Box {
    return { x: 1 + (column - this.columns[0]) * this.pitch, y: middle - HEIGHT / 2, width: this.boxWidth, height: HEIGHT };
  }

  node(wing: Wing, box: Box, isMiddle = false): void {
    const { painter } = this;
    const edge = isMiddle ? 2 : 1;
    const inside = { x: box.x + edge, y: box.y + edge, width: box.width - 2 * edge, height: box.height - 2 * edge };
    painter.box(box, tint(wing.hue, isMiddle ? 1 : 0.5), 8);
    painter.box(inside, tint(wing.hue, isMiddle ? 0.22 : 0.1), 8 - edge);
    painter.text(wing.name, box.x + 11, box.y + 15, { colour: themeColour("text"), bold: true, fit: box.width - 20 });
    painter.text(wing.detail, box.x + 11, box.y + 32, { colour: themeColour("muted"), size: 11, fit: box.width - 20 });
    this.spots.push({ ...box, tip: wing.tip, activate: wing.activate, open: wing.open });
  }

  /** Draws the wings of the box `from` in the next column outwards, centred on it. */
  side(from: Box, wings: Wing[], column: number): void {
    const thickness = ({ share }: Wing): number => Math.max(1.5, Math.min(share, 1) * (HEIGHT - 12));
    const centre = from.y + HEIGHT / 2;
    let leaves = centre - wings.reduce((sum, wing) => sum + thickness(wing), 0) / 2;
    let top = centre - (rowsOf(wings) * PITCH) / 2;
    for (const wing of wings) {
      const room = rowsOf([wing]) * PITCH;
      const box = this.box(column, top + room / 2);
      const [x, toX] = column > 0 ? [from.x + from.width, box.x] : [from.x, box.x + box.width];
      this.painter.fill(ribbon(x, leaves, toX, top + (room - thickness(wing)) / 2, thickness(wing)), tint(wing.hue, 0.4));
      this.node(wing, box);
      this.side(box, wing.further, column + Math.sign(column));
      leaves += thickness(wing);
      top += room;
    }
  }
}

export function butterflyChart(middle: Wing, callers: Wing[], callees: Wing[]): Chart {
  const height = TOP + Math.max(rowsOf(callers), rowsOf(callees), 3) * PITCH;
  const reach = (wings: Wing[]): number => (wings.some(({ further }) => further.length > 0) ? 2 : 1);
  const columns = [-2, -1, 0, 1, 2].filter((column) => -reach(callers) <= column && column <= reach(callees));
  return new Chart("Call graph", (width) => ({
    height,
    paint(painter, spots) {
      const wings = new Wings(painter, spots, width, columns);
      const box = wings.box(0, (TOP + height) / 2);
      wings.node(middle, box, true);
      for (const [side, column] of [[callers, -1], [callees, 1]] as const) {
        wings.side(box, side, column);
        if (side.length === 0) painter.text("none seen", wings.box(column, 0).x + 2, box.y + HEIGHT / 2, { colour: themeColour("muted") });
      }
    },
  }));
}
