// Rows that no line separates: the proof, and PLA against Pocket.

import type { Point, Rows, Run, Verdict } from "../core/protocol.ts";
import { chart } from "../drawing/chart.ts";
import { type Child, html, paragraph, table } from "../drawing/dom.ts";
import { figure, rounded } from "../drawing/numbers.ts";
import { CLASSES, COLOURS, LABELS, THIN } from "../drawing/pens.ts";
import type { Sheet } from "../drawing/sheet.ts";
import { plaCommands } from "./pla.ts";
import { FIT, VERDICTS, type View } from "./view.ts";

const PLA = { colour: COLOURS.pla };
/** Wider than PLA's, so that both show where they are the same line. */
const POCKET = { colour: COLOURS.pocket, width: 8 };
const MEETING_RADIUS = 3;
/** A longer witness is only ringed. In the plane, four rows always suffice. */
const MOST_LISTED = 6;

type Overlap = Extract<Verdict, { kind: "overlapping" }>;

function witnessByClass({ witness }: Overlap, rows: Rows) {
  return LABELS.map((label) => ({
    label,
    entries: witness.filter(([row]) => rows[row]?.[2] === label),
  }));
}

function witnessMarks(sheet: Sheet, overlap: Overlap, rows: Rows): SVGElement[] {
  const ofClasses = witnessByClass(overlap, rows).flatMap(({ label, entries }) => {
    const corners = entries.flatMap(([row]) => rows.slice(row, row + 1));
    const pen = { colour: CLASSES[label].colour, width: 3 };
    return [sheet.polygon(corners, pen, 0), sheet.rings(corners, pen)];
  });
  return [...ofClasses, sheet.rings([overlap.meeting], { colour: COLOURS.ink }, MEETING_RADIUS)];
}

function witnessText(overlap: Overlap, rows: Rows): Child[] {
  const means = witnessByClass(overlap, rows).map(({ label, entries }) => {
    const terms = entries.flatMap(([row, weight]) => [
      " + ",
      figure(`row-${row + 1}`, weight),
      `·row\u00a0${row + 1}`,
    ]);
    return html("span", {}, `${CLASSES[label].symbol} `, ...terms.slice(1));
  });
  return [
    paragraph(
      "The black dot at (",
      figure("meeting1", overlap.meeting[0]),
      ", ",
      figure("meeting2", overlap.meeting[1]),
      ") is a weighted mean of the ringed rows of each class. ",
      "A separating line would need it on both sides.",
    ),
    ...(overlap.witness.length <= MOST_LISTED ? [html("p", { class: "sum" }, ...means)] : []),
  ];
}

function errorChart({ errors, updates }: Run): SVGElement {
  const first = errors[0]?.[0] ?? updates;
  const most = Math.max(1, ...errors.map(([, pla]) => pla));
  const series = (column: 1 | 2, colour: string) => ({
    points: errors.map(
      (at): Point => [(at[0] - first) / (updates - first || 1), at[column] / most],
    ),
    pen: { colour, width: THIN },
  });
  return chart({
    title: `Errors, from 0 to ${most}`,
    ends: [`update ${rounded(first)}`, rounded(updates)],
    series: [series(1, COLOURS.pla), series(2, COLOURS.pocket)],
  });
}

function contest(run: Run): Child[] {
  if (!run.pocket) {
    return [
      paragraph("Press Play: PLA wanders, while Pocket keeps the best line that it has met."),
    ];
  }
  const after = html("span", {}, "After update ", figure("updates", run.updates));
  const counts = [figure("errors", run.last.errors), figure("pocket-errors", run.pocket.errors)];
  return [table([after, "PLA", "Pocket"], ["Errors", ...counts]), errorChart(run)];
}

function explanation(run: Run, rows: Rows): Child[] {
  switch (run.verdict.kind) {
    case "separable":
      return [paragraph("The two hulls do not touch. Drag a point into the other class's hull.")];
    case "one-class":
      return [paragraph("Add a point of the other class inside this hull.")];
    case "overlapping":
      return [...witnessText(run.verdict, rows), ...contest(run)];
    case "undecided":
      return contest(run);
  }
}

export const breakIt: View = {
  title: "Break it",
  introduction:
    "A line can separate the classes only while their convex hulls stay apart. Drag a point across.",
  controls: ["player"],
  async present({ rows, step }, core) {
    const { run, hulls } = await core.ask("perceptron", { rows, updates: step });
    const { verdict, pocket, updates } = run;
    const hull = (sheet: Sheet, corners: Point[], label: -1 | 1) =>
      sheet.polygon(corners, { colour: CLASSES[label].colour, width: 1 });
    return {
      headline: VERDICTS[verdict.kind],
      body: explanation(run, rows),
      overlay: {
        marks: (sheet) => [
          hull(sheet, hulls[0], -1),
          hull(sheet, hulls[1], 1),
          ...(pocket ? [sheet.line(pocket.line, POCKET)] : []),
          sheet.line(run.last.line, PLA),
        ],
        front: (sheet) =>
          verdict.kind === "overlapping" ? witnessMarks(sheet, verdict, rows) : [],
        legend: [
          ["PLA", PLA],
          ["Pocket", POCKET],
        ],
      },
      commands: [
        ...plaCommands(run),
        ...(pocket ? [`${FIT} pocket --order cyclic --max-updates ${updates}`] : []),
      ],
      progress: { step: updates, finished: !run.next, lingers: true },
    };
  },
};
