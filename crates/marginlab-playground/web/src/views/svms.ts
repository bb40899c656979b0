// The SVM's band and support vectors, with a hard margin and with a soft one.

import type { Line, Rows, Verdict } from "../core/protocol.ts";
import { paragraph } from "../drawing/dom.ts";
import { counted, figure, rounded } from "../drawing/numbers.ts";
import { COLOURS, THIN } from "../drawing/pens.ts";
import { markerRadius, type Overlay } from "../drawing/plot.ts";
import { FIT, INSPECT, type Presentation, VERDICTS, type View, weights } from "./view.ts";

function band(
  name: string,
  colour: string,
  rows: Rows,
  { line, reach, support }: { line: Line; reach: number; support: number[] },
): Overlay {
  const vectors = support.map((row) => rows[row]);
  return {
    marks: (sheet) => [
      sheet.band(line, reach, colour),
      ...[-reach, reach].map((edge) =>
        sheet.line(line, { colour, width: THIN, dashed: true }, edge),
      ),
      sheet.rings(vectors, { colour, width: THIN }, 2 * markerRadius(rows.length)),
    ],
    front: (sheet) => [sheet.line(line, { colour })],
    legend: [[name, { colour }]],
  };
}

/** For any verdict but "separable". */
function noWidestMargin({ kind }: Verdict): Presentation {
  const advice =
    kind === "one-class"
      ? "Add a point of the other class."
      : "“Break it” shows the hulls, and “Soft margin” still gives a line.";
  const body = [paragraph(`So there is no widest margin. ${advice}`)];
  return { headline: VERDICTS[kind], body, commands: [INSPECT] };
}

export const widest: View = {
  title: "Widest margin",
  introduction:
    "Of all separating lines, the hard SVM takes the one farthest from the rows. Drag a ringed point, then another.",
  controls: [],
  async present({ rows }, core) {
    const verdict = await core.ask("widest", { rows });
    if (verdict.kind !== "separable") return noWidestMargin(verdict);
    const { line, margin, support } = verdict;
    return {
      headline: `The widest margin is ${rounded(margin)}`,
      body: [
        weights(line),
        paragraph("The band reaches 1/‖w‖ = ", figure("margin", margin), " to either side."),
        paragraph(
          "The ",
          figure("support", support.length),
          " ringed rows are the support vectors. They alone fix the line: any other row can move outside the band and change nothing.",
        ),
      ],
      overlay: band("hard SVM", COLOURS.hard, rows, { line, reach: margin, support }),
      commands: [`${FIT} hard-svm`],
    };
  },
};

export const soft: View = {
  title: "Soft margin",
  introduction:
    "The soft SVM lets rows into its band, at a price C. Slide C down for a wider band, and up for a stricter one.",
  controls: ["price"],
  async present({ rows, c }, core) {
    const { fitted, reach, support, objective, optimal } = await core.ask("soft", { rows, c });
    const { line, errors } = fitted;
    const commands = [`${FIT} soft-svm --c ${c}`];
    const least = paragraph(
      "The least ½‖w‖² + C·Σ violations is ",
      figure("objective", objective),
      ".",
    );
    if (reach === null) {
      const body = [weights(line), least, paragraph("Every row gets the same answer.")];
      return { headline: "The best w is zero, so there is no line", body, commands };
    }
    return {
      headline: `${counted(support.length, "support vector")}, ${counted(errors, "error")}`,
      body: [
        weights(line),
        paragraph("The band reaches 1/‖w‖ = ", figure("reach", reach), " to either side."),
        least,
        paragraph(
          "The ringed rows are the support vectors: those on the band's edge or past it. ",
          "A row's violation is max(0, 1 − y·(w·x + b)).",
          optimal ? "" : " Rounding kept the solver from proving this line the best.",
        ),
      ],
      overlay: band("soft SVM", COLOURS.soft, rows, { line, reach, support }),
      commands,
    };
  },
};
