// The questions and answers of the WebAssembly module. The crate's structs document the fields.

export type Point = readonly [x1: number, x2: number];
export type Label = -1 | 1;
export type Row = readonly [x1: number, x2: number, y: Label];
export type Rows = readonly Row[];

export interface Line {
  w: Point;
  b: number;
}

export interface Measured {
  line: Line;
  errors: number;
  norm: number;
  functional: number;
  geometric: number | null;
  worst: number;
}

export type Verdict =
  | { kind: "separable"; line: Line; margin: number; support: number[] }
  | { kind: "overlapping"; witness: [row: number, weight: number][]; meeting: Point }
  | { kind: "undecided" }
  | { kind: "one-class" };

export interface Inequalities {
  t: number;
  floor: number;
  progress: number;
  length: number;
  ceiling: number;
}

export interface Proof {
  radius: number;
  rho: number;
  bound: number;
  history: Inequalities[];
}

export interface Mistake {
  row: number;
  margin: number;
  after: Line;
}

export interface Run {
  verdict: Verdict;
  updates: number;
  converged: boolean;
  last: Measured;
  next: Mistake | null;
  proof: Proof | null;
  pocket: Measured | null;
  errors: [update: number, pla: number, pocket: number][];
}

export const RULES = ["plain", "normalized", "momentum"] as const;
export type Rule = (typeof RULES)[number];

export interface Descent {
  verdict: Verdict;
  steps: number;
  most_steps: number;
  last: Measured;
  limit: Line | null;
  shares: [step: number, share: number][];
}

export interface Recipe {
  count: number;
  margin: number;
  noise: number;
  shift: number;
  seed: number;
}

export interface Protocol {
  sample: { question: Recipe; answer: Rows };
  perceptron: {
    question: { rows: Rows; updates: number };
    answer: { run: Run; hulls: [negative: Point[], positive: Point[]] };
  };
  widest: { question: { rows: Rows }; answer: Verdict };
  soft: {
    question: { rows: Rows; c: number };
    answer: {
      fitted: Measured;
      reach: number | null;
      support: number[];
      objective: number;
      optimal: boolean;
    };
  };
  descent: { question: { rows: Rows; rule: Rule; steps: number }; answer: Descent };
  compare: {
    question: { rows: Rows; through: readonly [Point, Point]; scale: number };
    answer: { verdict: Verdict; widest: Measured | null; own: Measured | null };
  };
}

export type Reply = { answer: unknown } | { error: string };
