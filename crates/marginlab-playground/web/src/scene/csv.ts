// Rows from pasted text, and as CSV.

import type { Row, Rows } from "../core/protocol.ts";
import {
  type Data,
  framed,
  LARGEST_VALUE,
  LONGEST_NAME,
  LONGEST_TEXT,
  MOST_ROWS,
} from "./scene.ts";

const NUMBER = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;
/** In order of precedence. With none of them, spaces separate. */
const SEPARATORS = ["\t", ";", ","];
const NEGATIVE_LABELS = ["-1", "0", "-", "no", "false"];

interface TextLine {
  number: number;
  fields: string[];
}

function split(text: string): TextLine[] {
  return text.split(/\r\n?|\n/).flatMap((untrimmed, index) => {
    const line = untrimmed.trim().replaceAll("−", "-");
    if (line === "" || line.startsWith("#")) return [];
    const fields = line.split(SEPARATORS.find((mark) => line.includes(mark)) ?? /\s+/);
    const unquoted = fields.map((field) => field.trim().replace(/^"(.*)"$/, "$1"));
    return [{ number: index + 1, fields: unquoted }];
  });
}

function refusal({ number }: TextLine, reason: string): Error {
  return new Error(`Line ${number}: ${reason}.`);
}

function quoted(text: string): string {
  return `“${text.length > LONGEST_NAME ? `${text.slice(0, LONGEST_NAME)}…` : text}”`;
}

function threeFields(line: TextLine): [string, string, string] {
  const [first = "", second = "", third = ""] = line.fields;
  if (line.fields.length === 3) return [first, second, third];
  throw refusal(line, `give 3 values, two features and a label, not ${line.fields.length}`);
}

function feature(line: TextLine, field: string): number {
  if (!NUMBER.test(field)) throw refusal(line, `${quoted(field)} is not a number such as -1.5`);
  if (Math.abs(Number(field)) <= LARGEST_VALUE) return Number(field);
  throw refusal(line, `${quoted(field)} is past the limit of ±${LARGEST_VALUE.toExponential()}`);
}

/** The larger number, or else the later word. Known negatives never are, even alone. */
function positiveLabel(labels: string[]): string | undefined {
  const numeric = labels.every((label) => NUMBER.test(label));
  if (numeric && labels.length === 2) return String(Math.max(...labels.map(Number)));
  const candidates = labels.filter((label) => !NEGATIVE_LABELS.includes(label.toLowerCase()));
  return (candidates.length === 0 && labels.length === 2 ? labels : candidates).sort().at(-1);
}

/** Throws an error that names the first bad line. `summary` says how the text was understood. */
export function fromText(text: string): { data: Data; summary: string } {
  if (text.length > LONGEST_TEXT) throw new Error(`The limit is ${LONGEST_TEXT} characters.`);
  const lines = split(text);
  const isHeader = lines[0]?.fields.slice(0, 2).every((field) => !/^[+-]?\.?\d/.test(field));
  const header = isHeader ? lines.shift() : undefined;
  const names = header && threeFields(header).map((name) => name.slice(0, LONGEST_NAME));
  if (lines.length === 0) throw new Error("There are no rows. Give one on each line: 1.5, 2, yes");

  const labels = new Set<string>();
  const records = lines.map((line, index) => {
    if (index === MOST_ROWS) throw refusal(line, `the limit is ${MOST_ROWS} rows`);
    const [x1, x2, field] = threeFields(line);
    if (field === "") throw refusal(line, "the label is missing");
    const label = NUMBER.test(field) ? String(Number(field)) : field;
    if (labels.add(label).size > 2) throw refusal(line, `${quoted(field)} is a third label`);
    return [feature(line, x1), feature(line, x2), label] as const;
  });
  const positive = positiveLabel([...labels]);
  const rows = records.map(([x1, x2, label]): Row => [x1, x2, label === positive ? 1 : -1]);
  const classes = [...labels].map((each) => `${quoted(each)} is ${each === positive ? "+" : "−"}1`);
  return {
    data: framed(rows, names && [names[0] ?? "", names[1] ?? ""]),
    summary: `Rows read: ${rows.length}${header ? ", under a header" : ""}. The label ${classes.join(", and ")}.`,
  };
}

/** The header is fixed, so that no pasted name can become a spreadsheet's formula. */
export function toCsv(rows: Rows): string {
  return `x1,x2,y\n${rows.map((row) => `${row.join(",")}\n`).join("")}`;
}
