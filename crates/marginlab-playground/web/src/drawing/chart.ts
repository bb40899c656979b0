// A small chart of a run, beside the main picture.

import type { Point } from "../core/protocol.ts";
import { svg } from "./dom.ts";
import { COLOURS, caption, marker, type Pen, TEXT_SIZE, trace } from "./pens.ts";

const WIDTH = 440;
const HEIGHT = 190;
const MARGIN = { side: 6, top: 22, bottom: 22 };
const DOT_RADIUS = 4;

export interface Chart {
  title: string;
  /** The text under the left and the right end. */
  ends: [string, string];
  /** Their points run from 0 to 1, both across and up. A dot marks the end of a solid series. */
  series: { points: Point[]; pen: Pen }[];
  notes?: { text: string; at: Point; colour: string }[];
}

function place([x, y]: Point): Point {
  const { side, top, bottom } = MARGIN;
  return [side + x * (WIDTH - 2 * side), HEIGHT - bottom - y * (HEIGHT - top - bottom)];
}

export function chart({ title, ends, series, notes = [] }: Chart): SVGElement {
  const corners = [place([0, 1]), place([0, 0]), place([1, 0])];
  const curves = series.flatMap(({ points, pen }) => {
    const places = points.map(place);
    const last = pen.dashed ? undefined : places.at(-1);
    const dot = last ? [svg("path", { d: marker(-1, last, DOT_RADIUS), fill: pen.colour })] : [];
    return [trace(places, pen), ...dot];
  });
  const baseline = HEIGHT - TEXT_SIZE / 2;
  return svg(
    "svg",
    { class: "chart", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": title },
    trace(corners, { colour: COLOURS.frame, width: 1 }),
    ...curves,
    ...notes.map(({ text, at, colour }) => caption(text, place(at), colour)),
    caption(title, [0, TEXT_SIZE / 2], COLOURS.muted, "start"),
    caption(ends[0], [0, baseline], COLOURS.muted, "start"),
    caption(ends[1], [WIDTH, baseline], COLOURS.muted, "end"),
  );
}
