// Gradient descent, turning towards the widest margin.

import type { Descent, Point } from "../core/protocol.ts";
import { chart } from "../drawing/chart.ts";
import { type Child, html, paragraph } from "../drawing/dom.ts";
import { counted, figure, rounded } from "../drawing/numbers.ts";
import { COLOURS, THIN } from "../drawing/pens.ts";
import { FIT, VERDICTS, type View, weights } from "./view.ts";

const DESCENT = { colour: COLOURS.descent };
const SVM = { colour: COLOURS.hard, width: THIN };
const LIMIT = { colour: COLOURS.ink, width: THIN, dashed: true };

function approach({ shares, most_steps }: Descent): SVGElement {
  const points = shares.map(
    ([step, share]): Point => [Math.log(step) / Math.log(most_steps), Math.max(0, share)],
  );
  return chart({
    title: "Its margin as a share of ρ, from 0 to 1",
    ends: ["step 1", `${rounded(most_steps)}, on a log scale`],
    series: [
      { points: [0, 1].map((x) => [x, 1]), pen: LIMIT },
      { points, pen: { ...DESCENT, width: THIN } },
    ],
  });
}

function explanation(run: Descent): Child[] {
  if (!run.limit)
    return [paragraph(`${VERDICTS[run.verdict.kind]}, so there is no margin to widen.`)];
  const latest = run.shares.at(-1);
  return [
    latest
      ? paragraph("Its margin is ", figure("share", latest[1]), " of the widest, ρ.")
      : paragraph("It starts from zero weights, which give no line."),
    approach(run),
    html(
      "p",
      { class: "aside" },
      "Like PLA, descent counts b as a weight. So its limit is the SVM that has b in the norm, ",
      "whose margin is ρ. That is near the usual SVM if the line passes near the origin.",
    ),
  ];
}

export const descent: View = {
  title: "Descent",
  introduction:
    "Gradient descent is never told about margins, yet it creeps towards the widest. Press Play, then try another rule.",
  controls: ["player", "rules"],
  async present({ rows, rule, step }, core) {
    const run = await core.ask("descent", { rows, rule, steps: step });
    const { verdict, steps, last, limit } = run;
    return {
      headline: `${counted(last.errors, "error")} after ${counted(steps, "step")}`,
      body: [weights(last.line), ...explanation(run)],
      overlay: {
        marks: (sheet) => [
          sheet.band(last.line, Math.max(0, last.geometric ?? 0), DESCENT.colour),
          sheet.line(last.line, DESCENT),
          ...(verdict.kind === "separable" ? [sheet.line(verdict.line, SVM)] : []),
          ...(limit ? [sheet.line(limit, LIMIT)] : []),
        ],
        legend: [
          ["descent", DESCENT],
          ["limit", LIMIT],
          ["SVM", SVM],
        ],
      },
      commands: steps > 0 ? [`${FIT} descent --rule ${rule} --max-updates ${steps}`] : [],
      progress: { step: steps, finished: steps === run.most_steps, lingers: false },
    };
  },
};
