// The telling cases, and the scene that the page opens on.

import type { Core } from "../core/client.ts";
import type { Label, Row, Rows } from "../core/protocol.ts";
import { type Data, framed, type Scene } from "./scene.ts";

/** The text of examples/applicants.csv. */
declare const APPLICANTS: string;

/** Halves keep PLA's arithmetic exact, and easy to follow in the head. */
// biome-ignore format: a table
const SMALL: Rows = [
  [-0.5, 2.5, 1], [-2.5, -2.5, -1], [-1.5, 0.5, -1], [1, 1.5, 1], [-1.5, -1, -1], [-2, 2, -1],
  [3, 2, 1], [2, 1, 1], [3.5, -0.5, 1], [1.5, -2.5, -1], [2.5, -1, 1], [0, -2.5, -1],
];
// biome-ignore format: a table
const XOR: Rows = [[1, 1, -1], [1, -1, 1], [-1, -1, -1], [-1, 1, 1]];
const OUTLIER: Row = [16, 12, -1];
const NARROW = { count: 200, margin: 0.005, noise: 0, shift: 0.5, seed: 0 };
const FAR = { count: 30, margin: 0.1, noise: 0, shift: 40, seed: 1 };
const MONEY_UNIT = 10_000;

/** Wide enough for all of PLA's arrows. */
const small = framed(SMALL, undefined, { centre: [0, 0], reach: 5 });

export const OPENING: Scene = { ...small, view: "pla", step: 0, c: 1, scale: 1, rule: "plain" };

function applicants(): Data {
  const lines = APPLICANTS.trim().split(/\r?\n/);
  const [header = [], ...records] = lines
    .filter((line) => !line.startsWith("#"))
    .map((line) => line.split(","));
  const rows = records.map((record): Row => {
    const money = (name: string) => Number(record[header.indexOf(name)]) / MONEY_UNIT;
    const label: Label = record[header.indexOf("approved")] === "yes" ? 1 : -1;
    return [money("income"), money("debt"), label];
  });
  return framed(rows, ["income / 10,000", "debt / 10,000"]);
}

export const CASES: Record<string, (core: Core) => Data | Promise<Data>> = {
  "A small sample": () => small,
  XOR: () => framed(XOR, undefined, { centre: [0, 0], reach: 2.5 }),
  "A narrow margin": async (core) => framed(await core.ask("sample", NARROW)),
  "Far from the origin": async (core) => framed(await core.ask("sample", FAR)),
  "One far outlier": () => framed([...SMALL, OUTLIER]),
  "Credit-card applicants (synthetic)": applicants,
  "No points": () => ({ ...small, rows: [] }),
};
