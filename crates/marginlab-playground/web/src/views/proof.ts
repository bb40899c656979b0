// Novikoff's proof at the current update: its inequalities in numbers, and as a chart.

import type { Inequalities, Point, Proof } from "../core/protocol.ts";
import { chart } from "../drawing/chart.ts";
import { type Child, html, paragraph, table } from "../drawing/dom.ts";
import { figure, rounded } from "../drawing/numbers.ts";
import { COLOURS, THIN } from "../drawing/pens.ts";

const CURVE_POINTS = 40;
const FIRST_HORIZON = 40;
const WIDENING = 5;
const LIMIT = { colour: COLOURS.muted, width: THIN, dashed: true };

/** Runs end far short of the bound as a rule, so the chart widens in stages as the run goes on. */
function horizon(t: number, bound: number): number {
  let updates = FIRST_HORIZON;
  while (updates < t) updates *= WIDENING;
  return Math.min(updates, bound);
}

function squeeze({ bound, radius, rho, history }: Proof, now: Inequalities): SVGElement {
  const end = horizon(now.t, bound);
  const top = Math.sqrt(end) * radius;
  const curve = (value: (at: Inequalities) => number) =>
    history.map((at): Point => [at.t / end, value(at) / top]);
  // In the chart's units, tρ is a line of this slope and √t·R is a parabola.
  const slope = (end * rho) / top;
  const heights = Array.from({ length: CURVE_POINTS + 1 }, (_, index) => index / CURVE_POINTS);
  return chart({
    title: "The limits meet at t = R²/ρ², so PLA must stop",
    ends: ["t = 0", rounded(end)],
    series: [
      { points: [0, 1].map((x) => [x, slope * x]), pen: LIMIT },
      { points: heights.map((y) => [y * y, y]), pen: LIMIT },
      { points: curve((at) => at.length), pen: { colour: COLOURS.pla, width: THIN } },
      { points: curve((at) => at.progress), pen: { colour: COLOURS.hard, width: THIN } },
    ],
    notes: [
      { text: "√t·R", at: [0.3, 0.72], colour: COLOURS.muted },
      { text: "t·ρ", at: [0.8, 0.8 * slope - 0.11], colour: COLOURS.muted },
    ],
  });
}

/** `beside` goes next to the chart. */
export function proofOf(proof: Proof, beside: Child[]): Child[] {
  const now = proof.history.at(-1);
  if (!now) return [];
  const coloured = (colour: string, ...parts: Child[]) =>
    html("span", { style: `color: ${colour}` }, ...parts);
  const best = () => html("span", {}, "w", html("sub", {}, "f"));
  const terms = ["t·ρ", coloured(COLOURS.hard, best(), "·w"), coloured(COLOURS.pla, "‖w‖"), "√t·R"];
  const values = (["floor", "progress", "length", "ceiling"] as const).map((name) =>
    figure(name, now[name]),
  );
  const chain = (parts: Child[]) => parts.flatMap((part) => ["≤", part]).slice(1);
  return [
    paragraph(
      "Updates so far: t = ",
      figure("updates", now.t),
      ", of at most R²/ρ² = ",
      figure("bound", proof.bound),
      ". The proof:",
    ),
    html("div", { class: "chain" }, table(chain(terms), chain(values))),
    html("div", { class: "charts" }, squeeze(proof, now), ...beside),
    html(
      "p",
      { class: "aside" },
      "Here rows are (1, x) and w includes b. The longest row has length R = ",
      figure("radius", proof.radius),
      ". The best unit vector ",
      best(),
      " has margin ρ = ",
      figure("rho", proof.rho),
      ".",
    ),
  ];
}
