// Adds Resume and Route to a step. Whatever goes wrong, the step goes on without them.

import { randomUUID } from "node:crypto";
import { describe, warn } from "./failure.js";
import { isSubagent } from "./conversations.js";
import { isBlank, shorten, textOf } from "./text.js";
import { within } from "./time.js";

/** @import { Capture } from "./capture.js" */
/** @import { Conversation, Conversations } from "./conversations.js" */
/** @import { Sidecar } from "./sidecar.js" */
/** @import { Memory, Message, Session, Settings } from "./types.js" */

const KIND = "plugin:sealmem";
// The server takes prompts of up to 64 KiB, and a UTF-16 unit is at most three bytes of UTF-8.
const PROMPT_LENGTH = Math.floor((64 * 1024) / 3);
const MOST_EXCLUDED = 10_000;
const { timeZone: localZone } = Intl.DateTimeFormat().resolvedOptions();
export const timeZone = Intl.supportedValuesOf("timeZone").includes(localZone) ? localZone : "UTC";

/**
 * The message carries the ids of its memories and statements, to show what the model still sees after a
 * restart or compaction.
 * @param {string} text
 * @param {Pick<Memory, "id">[]} memories
 * @param {object} source
 * @returns {Message}
 */
const note = (text, memories, source) => ({
  id: randomUUID(),
  role: "user",
  content: [{ type: "text", text }],
  source: { kind: KIND, memories: memories.map((memory) => memory.id), ...source },
});

/** @param {Message[]} messages */
const lastCompaction = (messages) =>
  messages.findLast((m) => m.source?.kind === "compact-checkpoint")?.id ?? "";

/** @param {Message[]} messages */
const ours = (messages) => messages.filter((message) => message.source?.kind === KIND);

export class Injector {
  #settings;
  #conversations;
  #sidecar;
  #capture;
  /** @type {WeakMap<Session, { compaction: string, empty: boolean }>} */
  #lastResume = new WeakMap();

  /**
   * @param {Settings} settings
   * @param {Conversations} conversations
   * @param {Sidecar} sidecar
   * @param {Capture} capture
   */
  constructor(settings, conversations, sidecar, capture) {
    this.#settings = settings;
    this.#conversations = conversations;
    this.#sidecar = sidecar;
    this.#capture = capture;
  }

  /**
   * Allows another Resume, since new choices of what to inject may fill one that was empty.
   * @param {Session} session
   */
  reset(session) {
    this.#lastResume.delete(session);
  }

  /**
   * @param {Session} session
   * @param {Message[]} incoming What the step already brings.
   * @param {AbortSignal} signal
   */
  async messages(session, incoming, signal) {
    /** @type {Message[]} */
    const added = [];
    try {
      const history = session.deriveMessages();
      // A subagent's task has the kind "user" too.
      const typed = isSubagent(session.header) ? [] : incoming.filter((m) => m.source.kind === "user");
      const prompt = typed.map(textOf).join("\n");
      const resume = this.#needsResume(session, history, typed.length > 0);
      if (!resume && isBlank(prompt)) return [];
      await this.#sidecar.ensure();
      const fetch = async () => {
        const conversation = await this.#conversations.of(session);
        if (resume) added.push(...(await this.#resume(conversation, session, history).catch(without)));
        if (!isBlank(prompt))
          added.push(...(await this.#route(conversation, session, [...history, ...added], prompt)));
      };
      if (!(await within(this.#settings.timeoutMs, fetch(), signal)) && !signal.aborted) {
        warn("going on without memories: the server is slow; raise timeoutMs to wait longer");
      }
    } catch (error) {
      without(error);
    }
    return [...added];
  }

  /**
   * A Resume that failed is tried again with the next prompt, not after each tool call.
   * @param {Session} session
   * @param {Message[]} history
   * @param {boolean} typed
   */
  #needsResume(session, history, typed) {
    if (ours(history).some((message) => message.source.form === "snapshot")) return false;
    const [last, compaction] = [this.#lastResume.get(session), lastCompaction(history)];
    if (last?.compaction === compaction) return typed && !last.empty;
    this.#lastResume.set(session, { compaction, empty: false });
    return true;
  }

  /**
   * @param {Conversation} conversation
   * @param {Session} session
   * @param {Message[]} history
   */
  async #resume(conversation, session, history) {
    const compaction = lastCompaction(history);
    // In a conversation that is under way, the latest turns are the ones that the model already has.
    const underWay = !compaction && history.some((message) => message.role === "assistant");
    const { context, memories, statements, recent } = await conversation.call("Resume", {
      space: this.#conversations.space(session),
      recentTurns: underWay || isSubagent(session.header) ? 0 : this.#settings.recentTurns,
      timeZone,
    });
    this.#lastResume.set(session, { compaction, empty: !context });
    const source = { form: "snapshot", sections: [{ name: "sealmem", text: context }] };
    return context ? [note(context, [...memories, ...statements, ...recent], source)] : [];
  }

  /**
   * @param {Conversation} conversation
   * @param {Session} session
   * @param {Message[]} history
   * @param {string} prompt
   */
  async #route(conversation, session, history, prompt) {
    await this.#capture.moodStored(session);
    const { context, hits, statements, moodId } = await conversation.call("Route", {
      prompt: shorten(prompt, PROMPT_LENGTH),
      space: this.#conversations.space(session),
      excludeIds: ours(history)
        .flatMap((message) => message.source.memories ?? [])
        .slice(-MOST_EXCLUDED),
      includeMood: true,
      excludeOwnTurns: !lastCompaction(history),
      timeZone,
    });
    const memories = [...hits.map((hit) => hit.memory), ...statements, ...(moodId ? [{ id: moodId }] : [])];
    return context ? [note(context, memories, { form: "recall" })] : [];
  }
}

/** @param {unknown} error */
function without(error) {
  warn(`going on without memories: ${describe(error)}`);
  return [];
}
