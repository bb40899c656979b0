// Numbers as the page prints them.

import type { Point } from "../core/protocol.ts";
import { html } from "./dom.ts";

const DIGITS = 4;
/** Magnitudes outside this range are printed with an exponent. */
const PLAIN = [1e-4, 1e12] as const;
const GROUPED = new Intl.NumberFormat("en", { maximumFractionDigits: 20 });

/** Rounds to `digits`, but never within the whole part. */
export function rounded(value: number, digits = DIGITS): string {
  const size = Math.abs(value);
  const isPlain = size === 0 || (PLAIN[0] <= size && size < PLAIN[1]);
  const text = isPlain
    ? GROUPED.format(Number(size.toPrecision(Math.max(digits, size.toFixed(0).length))))
    : size.toExponential(DIGITS - 1);
  return (value < 0 ? "−" : "") + text;
}

export function unbroken(text: string): string {
  return text.replaceAll(" ", "\u00a0");
}

export function pair([first, second]: Point): string {
  return unbroken(`(${rounded(first)}, ${rounded(second)})`);
}

/** "1 error", "2 errors" */
export function counted(count: number, noun: string): string {
  return `${rounded(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** A result, which shows all its digits under the pointer. */
export function figure(name: string, value: number | null): HTMLElement {
  if (value === null) return html("span", {}, "none");
  return html("data", { "data-name": name, value, title: value }, rounded(value));
}
