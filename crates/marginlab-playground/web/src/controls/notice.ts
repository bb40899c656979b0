// The one place for messages to the user.

import { button, byId, setText } from "../drawing/dom.ts";

const box = byId("notice", HTMLElement);
button("dismiss", () => notify(""));

/** An empty message hides the last one. */
export function notify(message: string): void {
  box.hidden = message === "";
  setText(byId("notice-text", HTMLElement), message);
}
