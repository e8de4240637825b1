// Run from the top of the repository: the page's scripts share one scope, and the tests are Node modules with parts that run in the page.
import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  { files: ["src/**/*.js"], languageOptions: { sourceType: "script", globals: globals.browser } },
  { files: ["src/**/*.cjs"], languageOptions: { sourceType: "commonjs", globals: globals.node } },
  { files: ["tests/browser/*.mjs"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
