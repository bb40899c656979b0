// The user's own line, against the widest margin.

import type { Measured } from "../core/protocol.ts";
import { type Child, paragraph, table } from "../drawing/dom.ts";
import { counted, figure, rounded } from "../drawing/numbers.ts";
import { COLOURS, THIN } from "../drawing/pens.ts";
import { INSPECT, VERDICTS, type View, weights } from "./view.ts";

const OWN = { colour: COLOURS.ink };
const WIDEST = { colour: COLOURS.hard, width: THIN, dashed: true };

function margins(title: string, prefix: string, measured: Measured): Child[] {
  const names = ["functional", "norm", "geometric"] as const;
  return [title, ...names.map((name) => figure(prefix + name, measured[name]))];
}

function headline({ errors, geometric }: Measured, widest: Measured | null): string {
  if (errors > 0) return `Your line makes ${counted(errors, "error")}`;
  if (!widest?.geometric || !geometric) return "Your line makes no error";
  return `Your margin is ${rounded((100 * geometric) / widest.geometric, 3)}% of the widest`;
}

export const own: View = {
  title: "Your line",
  introduction:
    "Drag the black line, or its square handles. Then rescale (w, b), and see which margin changes.",
  controls: ["rescale"],
  async present({ rows, through, scale }, core) {
    const { verdict, widest, own } = await core.ask("compare", { rows, through, scale });
    if (!own) return { headline: "Pull the two handles apart", body: [], commands: [] };
    const { line } = own;
    return {
      headline: headline(own, widest),
      body: [
        weights(line),
        table(
          ["Margin", "functional", "÷ ‖w‖", "= geometric"],
          margins("Yours", "", own),
          ...(widest ? [margins("Widest", "widest-", widest)] : []),
        ),
        paragraph(
          "The functional margin is the least y·(w·x + b), found at the ringed row. ",
          "The geometric margin is that row's distance from the line, negative on the wrong side.",
          widest ? "" : ` ${VERDICTS[verdict.kind]}, so there is no widest margin.`,
        ),
      ],
      overlay: {
        marks: (sheet) => [
          sheet.band(line, Math.max(0, own.geometric ?? 0), OWN.colour),
          sheet.line(line, OWN),
          ...(widest ? [sheet.line(widest.line, WIDEST)] : []),
          sheet.rings([rows[own.worst]], { ...OWN, width: THIN }),
        ],
        legend: [
          ["yours", OWN],
          ["widest", WIDEST],
        ],
      },
      commands: [`${INSPECT} --weights=${line.w.join(",")} --bias=${line.b}`],
    };
  },
};
