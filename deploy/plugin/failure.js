// Errors that are safe to show, and the one place that prints.

import { visible } from "./text.js";

/** Its message holds no token and no memory's text. */
export class Failure extends Error {
  /**
   * @param {string} message What happened, and what to do.
   * @param {string} [reason] The server's stable reason, or one of the plugin's own.
   * @param {string} [status] The name of the gRPC status.
   */
  constructor(message, reason = "INVALID_FIELD", status = "INVALID_ARGUMENT") {
    super(message);
    this.reason = reason;
    this.status = status;
    /** How long the server asked to be left alone before the call is tried again, or 0. */
    this.retryMilliseconds = 0;
  }
}

/**
 * Describes an error. Only a Failure's message is shown, since any other may quote private text.
 * @param {any} error
 */
export const describe = (error) =>
  error instanceof Failure ? error.message : `an unexpected ${error?.code ?? error?.name ?? "error"}`;

/**
 * @param {unknown} error
 * @param {...string} statuses
 */
export const hasStatus = (error, ...statuses) => error instanceof Failure && statuses.includes(error.status);

const REMEMBERED_WARNINGS = 100;
/** @type {Set<string>} */
const said = new Set();

/**
 * Says each thing once, so that an outage does not fill the terminal.
 * @param {string} message
 */
export function warn(message) {
  if (said.has(message)) return;
  if (said.size === REMEMBERED_WARNINGS) said.clear();
  said.add(message);
  console.error(`sealmem: ${visible(message)}`);
}
