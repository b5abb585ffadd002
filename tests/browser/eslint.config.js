// Paths are from the project's root, where .ci/browser runs eslint.

import js from "@eslint/js";
import globals from "globals";

const PARSES_MARKUP = ["innerHTML", "outerHTML", "insertAdjacentHTML", "setHTMLUnsafe", "srcdoc"];

export default [
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: {
      eqeqeq: ["error", "always", { null: "ignore" }],
      "max-lines": ["error", 400],
      "no-eval": "error",
      "no-restricted-properties": ["error", ...PARSES_MARKUP.map((property) => ({ property }))],
      "no-var": "error",
      "prefer-const": "error",
    },
  },
  { files: ["tests/**"], languageOptions: { globals: globals.node } },
];
