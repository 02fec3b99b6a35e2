// Prepares text for the server, the model or the terminal.

// The same set as in common/text.py, which says what it holds.
const HIDDEN = /[^\P{Cc}\t\n]|[\p{Cs}\u202a-\u202e\u2066-\u2069\u{e0000}-\u{e007f}]/gu;
// This follows the server's definition of white space, which differs from that of trim().
// eslint-disable-next-line no-control-regex
const NOT_BLANK = /[^\p{White_Space}\x1c-\x1f]/u;

/** @param {string} text */
export const isBlank = (text) => !NOT_BLANK.test(text);

/** @param {import("./types.js").Message} message */
export const textOf = (message) =>
  message.content
    .filter((block) => block.type === "text")
    .map((block) => block.text)
    .join("\n")
    .toWellFormed();

/**
 * Parts of at most `limit` bytes of UTF-8, cut between characters.
 * @param {string} text
 * @param {number} limit
 */
export function split(text, limit) {
  const parts = [];
  for (let rest = text; rest;) {
    const { read } = new TextEncoder().encodeInto(rest, new Uint8Array(Math.min(limit, 3 * rest.length)));
    parts.push(rest.slice(0, read));
    rest = rest.slice(read);
  }
  return parts;
}

/**
 * Shortens to `limit` characters. It keeps the start and the end, where a prompt's question usually is.
 * @param {string} text
 * @param {number} limit
 */
export function shorten(text, limit) {
  const half = Math.floor((limit - 3) / 2);
  return text.length <= limit ? text : `${text.slice(0, half)} … ${text.slice(-half)}`.toWellFormed();
}

/**
 * Escapes text for the model, so that it can neither close a block nor forge an entry.
 * @param {string} text
 */
export const inert = (text) =>
  text
    .replace(HIDDEN, "")
    .replaceAll("&", "&amp;")
    .replaceAll("<", "&lt;")
    .replaceAll(">", "&gt;")
    .replaceAll('"', "&quot;");

/**
 * Shows hidden characters as escapes, so that a terminal does not act on them.
 * @param {string} text
 */
export const visible = (text) => text.replace(HIDDEN, (mark) => `\\u{${mark.codePointAt(0)?.toString(16)}}`);

/** @param {string} text */
export const oneLine = (text) => text.replace(/\s+/g, " ");

/** @param {number} milliseconds */
export const day = (milliseconds) => new Date(milliseconds).toLocaleDateString("sv");
