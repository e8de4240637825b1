// Puts the page together, and keeps the grid and the open result in step with the URL.
/* global html, section, counted, loadRun, currentView, matching, filterControls, Grid, detailView */
/* global changesSection, standingsSection, groupsSection, hardestSection, compileErrorsSection, slowestSection */

/** @type {Record<string, string>} */
const LEGEND = {
  regressed: "▼ regressed",
  fixed: "▲ better",
  improved: "▲ better",
  slower: "◔ slower",
  flaky: "≈ flaky",
  partial: "◐ partial score",
  reused: "↺ reused",
  expected: "(…) expected to fail",
};

/** The grid with its filters, and the panel beside it that shows the open result. */
class Explorer {
  grid = new Grid();
  count = html("p", { id: "count", class: "quiet", "aria-live": "polite" });
  detail = html("section", { id: "detail", "aria-label": "The open result", tabindex: -1 });
  /** @type {Result | undefined} */
  open;
  /** @type {Element | null} The element that Escape returns the focus to. */
  opener = null;

  /** @param {Run} run */
  constructor(run) {
    this.run = run;
    const keys = "Arrow keys move, Enter opens a result, and Escape comes back.";
    const help = html("p", { class: "quiet" }, [...legendFor(run), keys].join(" · "));
    const results = section("results", "Results", filterControls(run), this.count, this.grid.element, help);
    this.element = html("div", { class: run.solutions.length > 3 ? "explorer wide" : "explorer" }, results, this.detail);
    this.detail.onkeydown = (event) => {
      if (event.key === "Escape" && this.opener instanceof HTMLElement) this.opener.focus();
    };
  }

  /**
   * Updates the grid and the panel to match the URL. If that names no result, the most urgent one is opened.
   * @param {string} focus the id of the element that gets the focus, if any does
   */
  async follow(focus) {
    const view = currentView();
    const matches = this.filter(view);
    const chosenCase = this.run.cases.find(({ name }) => name === view.case);
    const chosen = chosenCase?.results.find((result) => result.solution.name === view.solution);
    // A compile error is not opened by default, since it has a section of its own.
    const mostUrgent = matches.mostUrgent?.verdict === "CE" ? undefined : matches.mostUrgent;
    await this.show(chosen ?? mostUrgent, view.case !== "" && !chosen);
    if (focus) this.moveFocus(focus);
  }

  /**
   * @param {View} view
   * @returns {Matches}
   */
  filter(view) {
    const matches = matching(this.run, view);
    // The grid keeps its scroll position if nothing changes.
    if (!isSameList(matches.rows, this.grid.rows) || !isSameList(matches.columns, this.grid.columns)) {
      this.grid.fill(matches.rows, matches.columns);
    }
    const { count, rows, columns } = matches;
    const solutions = this.run.solutions.length > 1 ? ` and ${counted(columns.length, "solution")}` : "";
    const found = `${counted(count, "result")} on ${counted(rows.length, "case")}${solutions}`;
    this.count.textContent = count === 0 ? "Nothing matches." : found;
    return matches;
  }

  /**
   * Opens a result. `isFallback` says that the URL named a different one, which this report does not have.
   * @param {Result | undefined} result
   * @param {boolean} isFallback
   */
  async show(result, isFallback) {
    this.open = result;
    this.grid.markOpen(result);
    const view = result ? await detailView(this.run, result) : html("p", { class: "quiet" }, "Choose a result.");
    // The reader may have opened another result while this one was being unpacked.
    if (this.open !== result) return;
    this.detail.replaceChildren(view);
    if (isFallback) {
      this.detail.prepend(html("p", { class: "warning" }, "The address names a result that this report does not have."));
    }
  }

  /** @param {string} id */
  moveFocus(id) {
    this.opener = document.activeElement;
    const target = document.getElementById(id);
    target?.focus({ preventScroll: true });
    const part = target?.closest("section");
    const top = part?.getBoundingClientRect().top ?? 0;
    const isInView = top >= 0 && top < innerHeight * 0.6;
    if (!isInView) part?.scrollIntoView();
  }
}

/**
 * @template T
 * @param {T[]} left
 * @param {T[]} right
 * @returns {boolean}
 */
function isSameList(left, right) {
  return left.length === right.length && left.every((item, index) => item === right[index]);
}

/**
 * Returns the legend's entries for the marks that occur in this run.
 * @param {Run} run
 * @returns {Set<string>}
 */
function legendFor(run) {
  const used = new Set([...new Set(run.results.map((result) => result.marks))].flat());
  return new Set(Object.keys(LEGEND).flatMap((mark) => (used.has(mark) ? LEGEND[mark] : [])));
}

/**
 * @param {(HTMLElement | null)[]} sections
 * @returns {HTMLElement | null}
 */
function sideBySide(...sections) {
  return sections.some(Boolean) ? html("div", { class: "pair" }, ...sections) : null;
}

/** @param {HTMLElement} main */
async function start(main) {
  const run = await loadRun();
  const explorer = new Explorer(run);
  const parts = [
    changesSection(run),
    standingsSection(run),
    sideBySide(hardestSection(run), compileErrorsSection(run)),
    explorer.element,
    sideBySide(groupsSection(run), slowestSection(run)),
  ];
  main.replaceChildren(...parts.flatMap((part) => part ?? []));

  addEventListener("viewchange", (event) => explorer.follow(event instanceof CustomEvent ? event.detail : ""));
  addEventListener("popstate", () => dispatchEvent(new Event("viewchange")));
  dispatchEvent(new CustomEvent("viewchange", { detail: currentView().case ? "detail" : "" }));
}

const mainElement = document.querySelector("main");
if (mainElement) {
  mainElement.replaceChildren(html("p", {}, "Unpacking the results…"));
  start(mainElement).catch((error) => {
    const advice = "Read summary.md and the files in diffs/, or use a browser of 2023 or later.";
    mainElement.replaceChildren(html("p", { class: "warning" }, `The results could not be shown: ${error}. ${advice}`));
  });
}
