// Unpacks the data that index.rs, standings.rs and detail.rs embedded in the page, and declares its types.
/* exported loadRun, loadDetail, isUnexpectedFailure, hasRun, titleOf */

/**
 * @typedef {object} Case
 * @property {string} name
 * @property {string} folded the name in lower case
 * @property {number | null} limit the time limit in milliseconds
 * @property {Result[]} results
 *
 * @typedef {object} Solution
 * @property {string} name
 * @property {string} folded
 * @property {string} scope the problem that it is for, if the run has several
 * @property {Result[]} results
 *
 * @typedef {object} Result
 * @property {Case} case
 * @property {Solution} solution
 * @property {string} verdict
 * @property {string[]} marks
 * @property {number | null} time in milliseconds
 * @property {number | null} peak the peak memory in KiB
 * @property {number | null} score
 * @property {number | null} detail the number to give to `loadDetail`, if there is a detail
 * @property {string} change how it changed since the baseline, such as "AC -> WA"
 *
 * @typedef {object} Baseline
 * @property {string} summary
 * @property {string[]} removed
 * @property {number} removedCount
 * @property {string[]} newlyUnmet
 *
 * @typedef {object} Run
 * @property {Case[]} cases
 * @property {Solution[]} solutions
 * @property {Result[]} results
 * @property {string[]} marks
 * @property {number} detailsInABlock
 * @property {GradeTable[]} tables
 * @property {Baseline | null} baseline
 *
 * @typedef {number | null} NumberOrNull
 * @typedef {[number, number, string, number, NumberOrNull, NumberOrNull, NumberOrNull, NumberOrNull, string]} ResultRow
 * @typedef {{cases: [string, NumberOrNull][], solutions: [string, string][], results: ResultRow[]}} PackedLists
 * @typedef {PackedLists & Omit<Run, keyof PackedLists>} Index
 */

/** @type {Map<number, Promise<Detail[]>>} */
const unpackedBlocks = new Map();

/**
 * Decodes the content of a script element, which is JSON compressed with gzip, in Base64.
 * @template T
 * @param {Element | null} holder
 * @returns {Promise<T>}
 */
function unpack(holder) {
  const text = atob(holder?.textContent ?? "");
  const bytes = new Uint8Array(text.length);
  for (let offset = 0; offset < text.length; offset++) {
    bytes[offset] = text.charCodeAt(offset);
  }
  const json = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(json).json();
}

/**
 * Unpacks the index, and links each result with its case and its solution.
 * @returns {Promise<Run>}
 */
async function loadRun() {
  /** @type {Index} */
  const index = await unpack(document.getElementById("index"));
  /** @type {Case[]} */
  const cases = index.cases.map(([name, limit]) => ({ name, folded: name.toLowerCase(), limit, results: [] }));
  /** @type {Solution[]} */
  const solutions = index.solutions.map(([name, scope]) => ({ name, folded: name.toLowerCase(), scope, results: [] }));
  /** @type {string[][]} Results with the same marks share one list. */
  const marksByBits = [];
  const results = index.results.map(([caseNumber, solutionNumber, verdict, bits, time, peak, score, detail, change]) => {
    marksByBits[bits] ??= index.marks.filter((_, bit) => bits & (1 << bit));
    const marks = marksByBits[bits];
    return { case: cases[caseNumber], solution: solutions[solutionNumber], verdict, marks, time, peak, score, detail, change };
  });
  for (const result of results) {
    result.case.results.push(result);
    result.solution.results.push(result);
  }
  return { ...index, cases, solutions, results };
}

/**
 * Returns the detail with this number, unpacking its block if that has not been done yet.
 * @param {Run} run
 * @param {number} number
 * @returns {Promise<Detail | null>} null if it was left out to keep the page small
 */
async function loadDetail(run, number) {
  const blockNumber = Math.floor(number / run.detailsInABlock);
  const holder = document.querySelectorAll("script.details")[blockNumber];
  if (!holder) return null;
  const block = unpackedBlocks.get(blockNumber) ?? unpack(holder);
  unpackedBlocks.set(blockNumber, block);
  return (await block)[number % run.detailsInABlock];
}

/**
 * Whether the result is a failure that the solution's expectation does not allow.
 * @param {Result} result
 * @returns {boolean}
 */
function isUnexpectedFailure(result) {
  return result.verdict !== "AC" && result.verdict !== "SKIP" && !result.marks.includes("expected");
}

/**
 * Whether the solution ran and was judged, so that the result says something about the case.
 * @param {Result} result
 * @returns {boolean}
 */
function hasRun(result) {
  return !["CE", "JE", "SKIP"].includes(result.verdict);
}

/**
 * Names a result by its case, and also by its solution if there are several.
 * @param {Run} run
 * @param {Result} result
 * @returns {string}
 */
function titleOf(run, result) {
  return run.solutions.length > 1 ? `${result.case.name} (${result.solution.name})` : result.case.name;
}
