import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  {
    languageOptions: { globals: globals.nodeBuiltin },
    // Only failure.js prints, so that one place decides what may reach a log.
    rules: { eqeqeq: "error", "no-console": "error", "no-shadow": "error", "prefer-const": "error" },
  },
  { files: ["plugin/failure.js"], rules: { "no-console": "off" } },
];
