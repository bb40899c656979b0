// A scene as the part of an address after the #: JSON in base 64, which chat programs leave whole.

import { RULES } from "../core/protocol.ts";
import {
  C_RANGE,
  drawable,
  type Frame,
  LARGEST_VALUE,
  LAST_STEP,
  LONGEST_NAME,
  LONGEST_TEXT,
  MOST_ROWS,
  SCALE_RANGE,
  type Scene,
  VIEW_NAMES,
} from "./scene.ts";

/** Lecturers keep their links, so a change of the format needs another prefix. */
const PREFIX = "#1-";
/** A frame, and so a handle, may reach past the largest value. */
const FARTHEST = 10 * LARGEST_VALUE;

type Check = (value: unknown) => boolean;

function within([least, most]: readonly [number, number]): Check {
  return (value) => typeof value === "number" && least <= value && value <= most;
}

function tuple(...checks: Check[]): Check {
  return (value) =>
    Array.isArray(value) &&
    value.length === checks.length &&
    checks.every((check, place) => check(value[place]));
}

function among(choices: readonly unknown[]): Check {
  return (value) => choices.includes(value);
}

const isValue = within([-LARGEST_VALUE, LARGEST_VALUE]);
const isRow = tuple(isValue, isValue, among([-1, 1]));
const isPoint = tuple(within([-FARTHEST, FARTHEST]), within([-FARTHEST, FARTHEST]));
const isName: Check = (value) => typeof value === "string" && value.length <= LONGEST_NAME;

const CHECKS: Record<keyof Scene, Check> = {
  rows: (rows) => Array.isArray(rows) && rows.every(isRow),
  names: tuple(isName, isName),
  frame: (frame) => {
    const { centre, reach }: Partial<Frame> = Object(frame);
    return isPoint(centre) && within([0, FARTHEST])(reach);
  },
  through: tuple(isPoint, isPoint),
  view: among(VIEW_NAMES),
  step: (step) => Number.isInteger(step) && within([0, LAST_STEP])(step),
  c: within(C_RANGE),
  scale: within(SCALE_RANGE),
  rule: among(RULES),
};

export function toLink(scene: Scene): string {
  const bytes = new TextEncoder().encode(JSON.stringify(scene));
  const text = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  return PREFIX + text.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

function decoded(link: string): Record<string, unknown> {
  try {
    const text = atob(link.slice(PREFIX.length).replaceAll("-", "+").replaceAll("_", "/"));
    const bytes = Uint8Array.from(text, (character) => character.charCodeAt(0));
    return Object(JSON.parse(new TextDecoder().decode(bytes)));
  } catch {
    throw new Error("it is damaged, perhaps cut short");
  }
}

/** Throws an error that says why, unless `link` holds a whole scene within the limits. */
export function fromLink(link: string): Scene {
  if (link.length > LONGEST_TEXT) throw new Error(`it is over ${LONGEST_TEXT} characters long`);
  if (!link.startsWith(PREFIX)) throw new Error("this page did not make it");
  const found = decoded(link);
  const fields = Object.entries(CHECKS).map(([name, check]) => {
    if (!check(found[name])) throw new Error(`it is damaged in its “${name}”`);
    return [name, found[name]];
  });
  const scene: Scene = Object.fromEntries(fields);
  if (scene.rows.length > MOST_ROWS) throw new Error(`it has more than ${MOST_ROWS} rows`);
  return { ...scene, frame: drawable(scene.frame) };
}
