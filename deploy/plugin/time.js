// Timeouts, and the pauses between retries.

/**
 * Waits for `work`, which goes on if time runs out first. True if it finished.
 * @param {number} milliseconds
 * @param {Promise<unknown>} work
 * @param {AbortSignal} [signal] Ends the wait too.
 * @returns {Promise<boolean>}
 */
export function within(milliseconds, work, signal) {
  return new Promise((resolve, reject) => {
    const giveUp = () => resolve(false);
    const timer = setTimeout(giveUp, signal?.aborted ? 0 : milliseconds);
    signal?.addEventListener("abort", giveUp);
    work
      .then(() => resolve(true), reject)
      .finally(() => {
        clearTimeout(timer);
        signal?.removeEventListener("abort", giveUp);
      });
  });
}

/**
 * The seconds to wait after so many failures in a row.
 * @param {number} failures
 */
export const backOff = (failures) => Math.min(60, 2 ** (failures - 1));
