// Capture's progress on disk: a small file, called a mark, for each finished turn not yet stored.
// A mark points into DSH's log and holds no text. With a file for each, DSH processes need no lock.

import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, warn } from "./failure.js";

/** @import { Mark } from "./types.js" */

/** @param {Mark} mark */
export const nameOf = (mark) =>
  `${createHash("sha256").update(mark.session).digest("hex").slice(0, 32)}-${mark.seq}.json`;

export class Checkpoint {
  #folder;

  /** @param {string} folder */
  constructor(folder) {
    this.#folder = folder;
  }

  /** @param {Mark} mark */
  add(mark) {
    const path = join(this.#folder, nameOf(mark));
    try {
      mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
      writeFileSync(`${path}.new`, JSON.stringify(mark), { mode: 0o600 });
      renameSync(`${path}.new`, path);
    } catch (error) {
      warn(
        `cannot write in ${this.#folder} (${describe(error)}), so capture will not catch up after a restart`,
      );
    }
  }

  /** @param {Mark} mark */
  remove(mark) {
    try {
      rmSync(join(this.#folder, nameOf(mark)), { force: true });
    } catch (error) {
      warn(`cannot remove a file in ${this.#folder} (${describe(error)})`);
    }
  }

  /** @returns {Mark[]} */
  marks() {
    const names = this.#read(this.#folder, (folder) => readdirSync(folder)) ?? [];
    return names
      .filter((name) => name.endsWith(".json"))
      .flatMap((name) => this.#read(join(this.#folder, name), parse) ?? []);
  }

  /**
   * @template T
   * @param {string} path
   * @param {(path: string) => T} read
   */
  #read(path, read) {
    try {
      return read(path);
    } catch (error) {
      // Another DSH may have captured it just now.
      if (/** @type {NodeJS.ErrnoException} */ (error).code !== "ENOENT") {
        warn(`cannot read ${path} (${describe(error)}); remove it, and use /memory backfill`);
      }
      return undefined;
    }
  }
}

/**
 * @param {string} path
 * @returns {Mark}
 */
function parse(path) {
  const mark = JSON.parse(readFileSync(path, "utf8"));
  const types = { session: "string", seq: "number", time: "number", space: "string", private: "boolean" };
  if (Object.entries(types).some(([name, type]) => typeof mark[name] !== type)) throw new TypeError();
  return mark;
}
