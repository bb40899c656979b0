// Everything that decides what is on the screen, and its limits.

import type { Point, Rows, Rule } from "../core/protocol.ts";

export const MOST_ROWS = 1000;
export const LARGEST_VALUE = 1e9;
export const LONGEST_NAME = 40;
/** Of a link or a paste, in characters. */
export const LONGEST_TEXT = 100_000;
/** No run is longer, so this step stands for the end of any. */
export const LAST_STEP = 10_000_000;

export const C_RANGE = [1e-3, 1e4] as const;
export const SCALE_RANGE = [0.1, 10] as const;
/** Of a frame's reach. */
const REACH_RANGE = [1e-9, 4 * LARGEST_VALUE] as const;
/** A frame any smaller, as a share of its distance from the origin, would show rounding. */
const LEAST_RELATIVE_REACH = 1e-9;
/** A fitted frame is this much wider than its rows. */
const PADDING = 1.3;
/** The origin is shown if that makes the frame at most this much wider. */
const ORIGIN_ALLOWANCE = 1.6;

export const VIEW_NAMES = ["pla", "break", "widest", "soft", "own", "descent"] as const;
export type ViewName = (typeof VIEW_NAMES)[number];

/** The square that the plot shows: `reach` to either side of `centre`. */
export interface Frame {
  centre: Point;
  reach: number;
}

/** The part of a scene that undo restores. */
export interface Data {
  rows: Rows;
  names: readonly [string, string];
  frame: Frame;
  /** The handles of the user's own line. */
  through: readonly [Point, Point];
}

export interface Scene extends Data {
  view: ViewName;
  step: number;
  c: number;
  /** ‖w‖ of the user's own line. */
  scale: number;
  rule: Rule;
}

export function clamp(value: number, [least, most]: readonly [number, number]): number {
  return Math.min(Math.max(value, least), most);
}

export function shows({ centre, reach }: Frame, [x1, x2]: Point): boolean {
  return Math.max(Math.abs(x1 - centre[0]), Math.abs(x2 - centre[1])) <= reach;
}

/** The nearest frame that can be drawn. */
export function drawable({ centre, reach }: Frame): Frame {
  const least = LEAST_RELATIVE_REACH * Math.hypot(...centre);
  return { centre, reach: clamp(Math.max(reach, least), REACH_RANGE) };
}

/** The frame that is `padding` times as wide as the points. */
export function around(points: readonly Point[], padding = PADDING): Frame {
  const extent = (values: number[]) => {
    const [least, most] = [Math.min(...values), Math.max(...values)];
    return { middle: (least + most) / 2, reach: (most - least) / 2 };
  };
  const [across, up] = [extent(points.map(([x]) => x)), extent(points.map(([, y]) => y))];
  return { centre: [across.middle, up.middle], reach: padding * Math.max(across.reach, up.reach) };
}

function fittedFrame(rows: Rows): Frame {
  const points = rows.map(([x1, x2]): Point => [x1, x2]);
  const withOrigin = around([...points, [0, 0]]);
  const tight = points.length > 0 ? around(points) : withOrigin;
  const far = tight.reach > 0 && withOrigin.reach > ORIGIN_ALLOWANCE * tight.reach;
  const { centre, reach } = far ? tight : withOrigin;
  return drawable({ centre, reach: reach || 1 });
}

/** The rows in a frame that fits them, with the user's line across its middle. */
export function framed(
  rows: Rows,
  names: Data["names"] = ["x₁", "x₂"],
  frame = fittedFrame(rows),
): Data {
  const [x1, x2] = frame.centre;
  const [across, up] = [frame.reach * 0.35, frame.reach * 0.8];
  const through = [
    [x1 - across, x2 + up],
    [x1 + across, x2 - up],
  ] as const;
  return { rows, names, frame, through };
}
