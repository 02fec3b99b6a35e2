// What is kept of DSH's events: what the person typed, and the model's final text, in finished turns.
// client/importers/dsh.py follows the same rules, so that an import adds nothing to a capture.

import { isBlank, split, textOf } from "./text.js";

/** @import { Event, Message, Turn } from "./types.js" */

const TEXT_BYTES = 1024 * 1024;

/** @param {Event} event */
export const isCompletion = (event) => event.type === "turn/end" && event.data.reason.kind === "completed";

export class TurnReader {
  /** @type {Turn[]} */
  #typed = [];
  /** @type {Turn[]} */
  #answer = [];

  /**
   * @param {Event} event
   * @returns {Turn[]} What was said in the turn that this event completes, if it completes one.
   */
  take(event) {
    const { type, data } = event;
    if (type === "user/message" && data.source.kind === "user") {
      this.#typed.push(...said(data, "user", event.time));
    } else if (type === "assistant/message") {
      const answer = said(data.message, "assistant", event.time);
      if (answer.length) this.#answer = answer;
    } else if (type === "turn/start" || type === "turn/end") {
      const finished = isCompletion(event) ? [...this.#typed, ...this.#answer] : [];
      [this.#typed, this.#answer] = [[], []];
      return finished;
    }
    return [];
  }
}

/**
 * A whole log's turns, by the `seq` of the event that completed them.
 * @param {Event[]} events
 */
export function turnsBySeq(events) {
  const reader = new TurnReader();
  return new Map(events.map((event) => [event.seq, reader.take(event)]));
}

/**
 * A message that is too long for one memory becomes several.
 * @param {Message} message
 * @param {string} role
 * @param {number} time
 * @returns {Turn[]}
 */
function said(message, role, time) {
  const occurredAt = { seconds: Math.floor(time / 1000), nanos: (time % 1000) * 1e6 };
  return split(textOf(message), TEXT_BYTES)
    .map((text, part) => ({ key: part ? `${message.id}#${part + 1}` : message.id, text, role, occurredAt }))
    .filter((turn) => !isBlank(turn.text));
}
