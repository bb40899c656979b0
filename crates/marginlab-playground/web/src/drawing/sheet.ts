// A square with equal axes, and the shapes that views draw on it.

import type { Label, Line, Point, Row } from "../core/protocol.ts";
import { clamp, type Frame } from "../scene/scene.ts";
import { svg } from "./dom.ts";
import { CLASSES, caption, marker, type Pen, polyline, stroke, TINT, trace } from "./pens.ts";

const RING_RADIUS = 16;
const ARROW_HEAD = 15;
/** From an arrow to its name. */
const NAME_OFFSET = 13;
/** In reaches of the frame: far enough from its centre to be outside it in any direction. */
const BEYOND = 2;

export class Sheet {
  readonly frame: Frame;
  /** Of a side, in units of the picture. */
  readonly size: number;

  constructor(frame: Frame, size: number) {
    this.frame = frame;
    this.size = size;
  }

  /** Where a point of the data is in the picture. */
  place([x1, x2]: Point | Row): Point {
    const { centre, reach } = this.frame;
    const half = this.size / 2;
    return [half * (1 + (x1 - centre[0]) / reach), half * (1 - (x2 - centre[1]) / reach)];
  }

  /** The inverse of `place`. */
  point([x, y]: Point): Point {
    const { centre, reach } = this.frame;
    const half = this.size / 2;
    return [centre[0] + (x / half - 1) * reach, centre[1] - (y / half - 1) * reach];
  }

  /** The two ends of the line's parallel at this signed distance. There are none where w = 0. */
  #ends({ w, b }: Line, distance: number): Point[] {
    const norm = Math.hypot(...w);
    if (norm === 0) return [];
    const { centre, reach } = this.frame;
    const [n1, n2] = [w[0] / norm, w[1] / norm];
    const far = BEYOND * reach;
    const offset = distance - (n1 * centre[0] + n2 * centre[1] + b / norm);
    const across = clamp(offset, [-far, far]);
    return [-far, far].map((along) =>
      this.place([centre[0] + across * n1 - along * n2, centre[1] + across * n2 + along * n1]),
    );
  }

  line(line: Line, pen: Pen, distance = 0): SVGElement {
    return trace(this.#ends(line, distance), pen);
  }

  #strip(line: Line, from: number, to: number, colour: string): SVGElement {
    const corners = [...this.#ends(line, from), ...this.#ends(line, to).reverse()];
    return svg("path", { d: polyline(corners), fill: colour, "fill-opacity": TINT });
  }

  /** Tints each side of the line in the colour of the class that it predicts. */
  sides(line: Line): SVGElement[] {
    const side = (label: Label) => this.#strip(line, 0, label * Infinity, CLASSES[label].colour);
    return [side(-1), side(1)];
  }

  /** The band that reaches so far to either side of the line. */
  band(line: Line, reach: number, colour: string): SVGElement {
    return this.#strip(line, -reach, reach, colour);
  }

  polygon(corners: readonly (Point | Row)[], pen: Pen, opacity = TINT): SVGElement {
    const d = corners.length > 0 ? `${polyline(corners.map((at) => this.place(at)))}z` : "";
    const fill = { fill: pen.colour, "fill-opacity": opacity };
    return svg("path", { d, "stroke-linejoin": "round", ...stroke(pen), ...fill });
  }

  /** One path for all the rings, since the soft margin can have hundreds. */
  rings(points: readonly (Point | Row | undefined)[], pen: Pen, r = RING_RADIUS): SVGElement {
    const ring = (at: Point | Row) => marker(-1, this.place(at), r);
    return svg("path", { d: points.map((at) => (at ? ring(at) : "")).join(""), ...stroke(pen) });
  }

  /** An arrow with its name beside it, on the side away from `avoid`. A tiny one is left out. */
  arrow(from: Point, to: Point, name: string, pen: Pen, avoid: Point = from): SVGElement[] {
    const [[x0, y0], [x1, y1], [xa, ya]] = [this.place(from), this.place(to), this.place(avoid)];
    const length = Math.hypot(x1 - x0, y1 - y0);
    if (length < 1) return [];
    const [dx, dy] = [(x1 - x0) / length, (y1 - y0) / length];
    const at = (back: number, aside: number): Point => [
      x1 - back * dx - aside * dy,
      y1 - back * dy + aside * dx,
    ];
    const head = Math.min(ARROW_HEAD, length);
    const tip = polyline([at(0, 0), at(head, head / 2), at(head, -head / 2)]);
    const side = (ya - y0) * dx - (xa - x0) * dy > 0 ? -1 : 1;
    const anchor = -side * dy > 0 ? "start" : "end";
    return [
      trace([at(length, 0), at(head, 0)], pen),
      svg("path", { d: tip, fill: pen.colour }),
      caption(name, at(length / 2, side * NAME_OFFSET), pen.colour, anchor),
    ];
  }
}
