// What every view provides, and the words that they share. A view shows one idea.

import type { Core } from "../core/client.ts";
import type { Line, Verdict } from "../core/protocol.ts";
import { type Child, html } from "../drawing/dom.ts";
import { figure } from "../drawing/numbers.ts";
import type { Overlay } from "../drawing/plot.ts";
import type { Scene } from "../scene/scene.ts";

/** The name of the saved rows, which the commands read. */
export const CSV_NAME = "playground.csv";
export const INSPECT = `marginlab inspect ${CSV_NAME}`;
export const FIT = `marginlab fit ${CSV_NAME} --algorithm`;

export interface Progress {
  step: number;
  finished: boolean;
  /** Whether single steps are worth following, so that play begins slowly. */
  lingers: boolean;
}

export interface Presentation {
  headline: string;
  body: Child[];
  overlay?: Overlay;
  /** Those that give the same numbers. */
  commands: string[];
  progress?: Progress;
}

export interface View {
  title: string;
  introduction: string;
  /** The ids of the controls that it shows. */
  controls: string[];
  /** The scene has at least one row. */
  present(scene: Scene, core: Core): Promise<Presentation>;
}

export const VERDICTS: Record<Verdict["kind"], string> = {
  separable: "Separable",
  overlapping: "Not separable",
  undecided: "Too close to call in this arithmetic",
  "one-class": "Only one class",
};

export function weights({ w, b }: Line): Child {
  const parts = ["w = (", figure("w1", w[0]), ", ", figure("w2", w[1]), "), b = ", figure("b", b)];
  return html("p", { class: "sum" }, html("span", {}, ...parts));
}
