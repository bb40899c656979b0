// The reports' colours and markers.

import type { Label, Point } from "../core/protocol.ts";
import { type Attributes, svg } from "./dom.ts";

export const COLOURS = {
  ink: "#222222",
  muted: "#5f5f5f",
  frame: "#aaaaaa",
  grid: "#e8e8e8",
  paper: "#ffffff",
  pla: "#d55e00",
  pocket: "#009e73",
  hard: "#0072b2",
  descent: "#882255",
  soft: "#aa4499",
} as const;

export const CLASSES = {
  [-1]: { colour: "#332288", symbol: "●", name: "−1" },
  1: { colour: "#cc9922", symbol: "▲", name: "+1" },
} as const;

export const LABELS = [-1, 1] as const;

/** The opacity of a region behind the rows. */
export const TINT = 0.1;
const THICK = 4;
export const THIN = 2;
export const TEXT_SIZE = 16;

export interface Pen {
  colour: string;
  width?: number;
  dashed?: boolean;
}

export function stroke({ colour, width = THICK, dashed }: Pen): Attributes {
  const dashes = dashed ? "8 6" : "none";
  return { fill: "none", stroke: colour, "stroke-width": width, "stroke-dasharray": dashes };
}

/** The path through places on the screen. */
export function polyline(places: readonly Point[]): string {
  return places
    .map(([x, y], index) => `${index ? "L" : "M"}${x.toFixed(1)} ${y.toFixed(1)}`)
    .join("");
}

export function trace(places: readonly Point[], pen: Pen): SVGElement {
  return svg("path", { d: polyline(places), "stroke-linejoin": "round", ...stroke(pen) });
}

/** The path of a circle for −1, or of a triangle of about the same area for +1. */
export function marker(label: Label, place: Point, radius: number): string {
  const r = radius;
  const outline =
    label < 0
      ? `m${-r} 0a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`
      : `m0 ${-1.5 * r}l${1.25 * r} ${2.25 * r}h${-2.5 * r}`;
  return `${polyline([place])}${outline}z`;
}

/** Text with a halo, so that it can be read over lines. */
export function caption(
  text: string,
  [x, y]: Point,
  colour: string,
  anchor: "start" | "middle" | "end" = "middle",
): SVGElement {
  const halo = { stroke: COLOURS.paper, "stroke-width": 4, "paint-order": "stroke" };
  const placing = { x, y, "text-anchor": anchor, "dominant-baseline": "central" };
  return svg("text", { fill: colour, "stroke-linejoin": "round", ...halo, ...placing }, text);
}
