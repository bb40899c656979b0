// Making and finding elements. Strings only ever become text, never markup.

export type Child = Node | string;
export type Attributes = Record<string, string | number>;

function filled<E extends Element>(element: E, attributes: Attributes, children: Child[]): E {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

export function html(tag: string, attributes: Attributes, ...children: Child[]): HTMLElement {
  return filled(document.createElement(tag), attributes, children);
}

export function svg(tag: string, attributes: Attributes, ...children: Child[]): SVGElement {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function paragraph(...children: Child[]): HTMLElement {
  return html("p", {}, ...children);
}

/** The first row, and each row's first cell, are headings. */
export function table(...rows: Child[][]): HTMLElement {
  const cells = (row: Child[], line: number) =>
    row.map((cell, column) => html(line === 0 || column === 0 ? "th" : "td", {}, cell));
  return html("table", {}, ...rows.map((row, line) => html("tr", {}, ...cells(row, line))));
}

export function byId<E extends Element>(id: string, kind: new () => E): E {
  const element = document.getElementById(id);
  if (element instanceof kind) return element;
  throw new Error(`the page lacks #${id}`);
}

export function button(id: string, action: () => void): HTMLButtonElement {
  const element = byId(id, HTMLButtonElement);
  element.addEventListener("click", action);
  return element;
}

/** Unlike `disabled`, this leaves the keyboard's focus on the button. */
export function dim(element: Element, dimmed: boolean): void {
  element.setAttribute("aria-disabled", String(dimmed));
}

/** Leaves equal text alone, so that a screen reader does not announce it again. */
export function setText(element: Element, text: string): void {
  if (element.textContent !== text) element.textContent = text;
}
