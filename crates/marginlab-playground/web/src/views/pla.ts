// PLA, one update at a time.

import type { Line, Mistake, Point, Row, Run } from "../core/protocol.ts";
import { type Child, html, paragraph, svg } from "../drawing/dom.ts";
import { counted, figure, pair, rounded, unbroken } from "../drawing/numbers.ts";
import { COLOURS, THIN } from "../drawing/pens.ts";
import { Sheet } from "../drawing/sheet.ts";
import { around, shows } from "../scene/scene.ts";
import { proofOf } from "./proof.ts";
import { FIT, INSPECT, VERDICTS, type View, weights } from "./view.ts";

const ORIGIN: Point = [0, 0];
/** The side of the arrows' own square, and how much wider it is than they are. */
const SQUARE_SIZE = 190;
const SQUARE_PADDING = 1.4;

function sumOfArrows(sheet: Sheet, w: Point, sum: Point): SVGElement[] {
  const isFirst = w.every((weight) => weight === 0);
  const dashed = { colour: COLOURS.pla, width: THIN, dashed: true };
  return [
    ...sheet.arrow(ORIGIN, w, "w", { colour: COLOURS.pla }, sum),
    ...sheet.arrow(w, sum, "y·x", { colour: COLOURS.ink }, ORIGIN),
    ...(isFirst ? [] : sheet.arrow(ORIGIN, sum, "w + y·x", dashed, w)),
  ];
}

/** For arrows that do not fit among the rows: equal axes of their own. */
function arrowsApart(w: Point, sum: Point): SVGElement {
  const { centre, reach } = around([ORIGIN, w, sum], SQUARE_PADDING);
  const sheet = new Sheet({ centre, reach: reach || 1 }, SQUARE_SIZE);
  const viewBox = `0 0 ${SQUARE_SIZE} ${SQUARE_SIZE}`;
  const attributes = { class: "arrows", viewBox, role: "img", "aria-label": "w + y·x as arrows" };
  return svg("svg", attributes, ...sumOfArrows(sheet, w, sum));
}

function arithmetic({ w, b }: Line, [x1, x2, y]: Row, { after }: Mistake): Child {
  const sign = y > 0 ? "+" : "−";
  return html(
    "p",
    { class: "sum" },
    html("span", {}, `w + y·x = ${pair(w)} ${sign} ${pair([x1, x2])} = ${pair(after.w)}`),
    html("span", {}, `b + y = ${rounded(b)} ${sign} 1 = ${rounded(after.b)}`),
  );
}

function headline({ next, converged, updates }: Run): string {
  if (next) {
    const test = unbroken(`y·(w·x + b) = ${rounded(next.margin)} ≤ 0`);
    return `Row ${next.row + 1} is a mistake: ${test}`;
  }
  if (converged) return `No mistake is left after ${counted(updates, "update")}`;
  return `Stopped after ${counted(updates, "update")}, with mistakes left`;
}

/** The command refuses a run of no updates. */
export function plaCommands({ updates }: Run): string[] {
  return updates > 0 ? [INSPECT, `${FIT} pla --max-updates ${updates}`] : [INSPECT];
}

export const pla: View = {
  title: "Watch PLA",
  introduction:
    "The perceptron (PLA) finds a row on the wrong side of its line, adds y·x to w, and repeats. Press Play.",
  controls: ["player"],
  async present({ rows, step, frame }, core) {
    const { run } = await core.ask("perceptron", { rows, updates: step });
    const { next, proof } = run;
    const { line } = run.last;
    const row = next ? rows[next.row] : undefined;
    const pen = { colour: COLOURS.pla };
    const sum = next?.after.w;
    const fits = sum && [ORIGIN, line.w, sum].every((point) => shows(frame, point));
    const apart = sum && !fits ? [arrowsApart(line.w, sum)] : [];
    const noBound = `${VERDICTS[run.verdict.kind]}, so no bound says that PLA will stop. “Break it” shows more.`;
    return {
      headline: headline(run),
      body: [
        next && row ? arithmetic(line, row, next) : weights(line),
        ...(proof
          ? proofOf(proof, apart)
          : [
              paragraph("Updates so far: ", figure("updates", run.updates), ". ", noBound),
              ...apart,
            ]),
      ],
      overlay: {
        marks: (sheet) => [...sheet.sides(line), sheet.line(line, pen)],
        front: (sheet) => [
          ...(fits ? sumOfArrows(sheet, line.w, sum) : []),
          sheet.rings([row], pen),
        ],
        legend: [["PLA: w·x + b = 0", pen]],
      },
      commands: plaCommands(run),
      progress: { step: run.updates, finished: !next, lingers: true },
    };
  },
};
