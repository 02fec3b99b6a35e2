// A DSH plugin for tests: `/later SECONDS` moves the clock of the process forward.

export const inject = ["commands"];

export function apply(ctx) {
  const now = Date.now;
  let ahead = 0;
  Date.now = () => now() + ahead;
  ctx.commands.register({
    name: "later",
    description: "Move the clock forward",
    handler: ({ rawInput }) => ({ kind: "success", text: String((ahead += 1000 * Number(rawInput))) }),
  });
}
