// The grid of cases against solutions. Only the cells in view exist in the DOM, so a large grid is as fast as
// a small one. It is a single stop for Tab, and the arrow keys move a cursor within it.
/* global html, showTime, within, go, viewOf */
/* exported Grid */

/** These sizes are in pixels. The style sheet gets the resulting sizes as CSS variables. */
const ROW_HEIGHT = 28;
const NARROW_COLUMN = 44;
const WIDE_COLUMN = 130;
const TALLEST_HEADING = 150;
const CHARACTER_WIDTH = 8;
/** How many rows or columns are drawn beyond each edge, so that scrolling shows no gap. */
const OVERSCAN = 3;

/** @type {Record<string, string>} */
const SIGNS = { regressed: "▼", fixed: "▲", improved: "▲", slower: "◔", flaky: "≈", reused: "↺" };

class Grid {
  /** @type {Case[]} */
  rows = [];
  /** @type {Solution[]} */
  columns = [];
  /** @type {Result | undefined} */
  open;
  /** The cell that has the keyboard's focus. */
  cursor = { row: 0, column: 0 };
  /** The width of the names, the width of a column, and the height of the heading, in pixels. */
  sizes = { name: 0, column: 0, heading: 0 };
  /** The problem that all the columns share, if there is one. Its folder is dropped from the names. */
  scope = "";
  isDrawingDue = false;
  sheet = html("div", { class: "sheet", role: "rowgroup" });
  element = html("div", { id: "grid", role: "grid", tabindex: 0, "aria-label": "Results" }, this.sheet);

  constructor() {
    this.element.onscroll = () => this.drawSoon();
    this.element.onkeydown = (event) => this.press(event);
    addEventListener("resize", () => this.layOut());
  }

  /**
   * Replaces the rows and columns, and scrolls to the top.
   * @param {Case[]} rows
   * @param {Solution[]} columns
   */
  fill(rows, columns) {
    this.rows = rows;
    this.columns = columns;
    this.scope = columns.every((solution) => solution.scope === columns[0].scope) ? (columns[0]?.scope ?? "") : "";
    this.cursor = { row: 0, column: 0 };
    this.element.hidden = rows.length === 0;
    this.element.setAttribute("aria-rowcount", String(rows.length + 1));
    this.element.setAttribute("aria-colcount", String(columns.length + 1));
    this.element.scrollTo(0, 0);
    this.layOut();
  }

  /**
   * Highlights the open result, and moves the cursor to it if it is in the grid.
   * @param {Result | undefined} result
   */
  markOpen(result) {
    this.open = result;
    const row = result ? this.rows.indexOf(result.case) : -1;
    const column = result ? this.columns.indexOf(result.solution) : -1;
    if (row >= 0 && column >= 0) this.moveTo(row, column);
    else this.drawSoon();
  }

  /** Chooses the sizes for the current width. Columns are wide, and show times, if all of them then fit. */
  layOut() {
    // This leaves space for a scroll bar, which may not have appeared yet.
    const available = this.element.offsetWidth - 20;
    const wantedForNames = this.widthOfLongest(this.rows);
    const leastForNames = Math.min(wantedForNames, available * 0.4);
    const isWide = this.columns.length * WIDE_COLUMN <= available - leastForNames;
    const column = isWide ? WIDE_COLUMN : NARROW_COLUMN;
    const name = Math.floor(clamp(available - this.columns.length * column, leastForNames, wantedForNames));
    const wantedForHeading = this.widthOfLongest(this.columns);
    const linesOfHeading = Math.min(3, Math.ceil(wantedForHeading / WIDE_COLUMN));
    const heading = isWide ? 10 + linesOfHeading * 18 : Math.min(wantedForHeading, TALLEST_HEADING);
    this.sizes = { name, column, heading };
    this.element.classList.toggle("narrow", !isWide);
    for (const [part, size] of Object.entries({ ...this.sizes, row: ROW_HEIGHT })) {
      this.element.style.setProperty(`--${part}`, `${size}px`);
    }
    this.sheet.style.width = `${name + this.columns.length * column}px`;
    this.sheet.style.height = `${this.sizes.heading + this.rows.length * ROW_HEIGHT}px`;
    this.drawSoon();
  }

  /**
   * Estimates the width of the longest name in pixels. Measuring each name would take too long.
   * @param {{name: string}[]} named
   * @returns {number}
   */
  widthOfLongest(named) {
    let longest = "Case";
    for (const { name } of named) {
      if (name.length > longest.length) longest = name;
    }
    return (within(this.scope, longest).length + 3) * CHARACTER_WIDTH;
  }

  /** Schedules one redraw for the next frame, however many times it is called before then. */
  drawSoon() {
    if (this.isDrawingDue) return;
    this.isDrawingDue = true;
    requestAnimationFrame(() => this.draw());
  }

  draw() {
    this.isDrawingDue = false;
    const { scrollTop, scrollLeft, clientHeight, clientWidth } = this.element;
    const height = clientHeight - this.sizes.heading;
    const width = clientWidth - this.sizes.name;
    const rows = linesInView(scrollTop, height, ROW_HEIGHT, this.rows.length, this.cursor.row);
    const columns = linesInView(scrollLeft, width, this.sizes.column, this.columns.length, this.cursor.column);
    this.sheet.replaceChildren(this.headingRow(columns), ...rows.map((row) => this.row(row, columns)));
    if (rows.length > 0) this.element.setAttribute("aria-activedescendant", cellId(this.cursor.row, this.cursor.column));
    else this.element.removeAttribute("aria-activedescendant");
  }

  /**
   * @param {number[]} columns
   * @returns {HTMLElement}
   */
  headingRow(columns) {
    const corner = html("div", { role: "columnheader", class: "name", "aria-colindex": 1 }, "Case");
    const cells = columns.map((column) => {
      const { name } = this.columns[column];
      const attributes = { role: "columnheader", title: name, ...this.columnAttributes(column) };
      return html("div", attributes, html("span", {}, html("bdi", {}, within(this.scope, name))));
    });
    return html("div", { role: "row", class: "heading", "aria-rowindex": 1 }, corner, ...cells);
  }

  /**
   * @param {number} row
   * @param {number[]} columns
   * @returns {HTMLElement}
   */
  row(row, columns) {
    const { name, results } = this.rows[row];
    const bySolution = new Map(results.map((result) => [result.solution, result]));
    const label = html("span", {}, html("bdi", {}, within(this.scope, name)));
    const heading = html("div", { role: "rowheader", class: "name", title: name, "aria-colindex": 1 }, label);
    const cells = columns.map((column) => this.cell(row, column, bySolution.get(this.columns[column])));
    const top = this.sizes.heading + row * ROW_HEIGHT;
    return html("div", { role: "row", "aria-rowindex": row + 2, style: `top:${top}px` }, heading, ...cells);
  }

  /**
   * @param {number} row
   * @param {number} column
   * @param {Result | undefined} result
   * @returns {HTMLElement}
   */
  cell(row, column, result) {
    const cell = html("div", { role: "gridcell", id: cellId(row, column), ...this.columnAttributes(column) });
    cell.classList.toggle("cursor", row === this.cursor.row && column === this.cursor.column);
    if (!result) return cell;
    cell.classList.add("verdict", result.verdict, ...result.marks);
    cell.title = [result.verdict, ...result.marks].join(", ") + `: ${result.case.name} (${result.solution.name})`;
    cell.setAttribute("aria-selected", String(result === this.open));
    cell.textContent = cellText(result, this.sizes.column === WIDE_COLUMN);
    cell.setAttribute("aria-label", `${cell.textContent}; ${cell.title}`);
    cell.onclick = () => go(viewOf(result), { focus: "detail" });
    return cell;
  }

  /**
   * @param {number} column
   * @returns {Attributes}
   */
  columnAttributes(column) {
    return { "aria-colindex": column + 2, style: `left:${this.sizes.name + column * this.sizes.column}px` };
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    // With Alt, an arrow is the browser's Back or Forward.
    if (event.altKey || event.metaKey) return;
    const { row, column } = this.cursor;
    const page = Math.floor((this.element.clientHeight - this.sizes.heading) / ROW_HEIGHT);
    /** @type {Record<string, [number, number]>} */
    const targets = {
      ArrowUp: [row - 1, column],
      ArrowDown: [row + 1, column],
      ArrowLeft: [row, column - 1],
      ArrowRight: [row, column + 1],
      PageUp: [row - page, column],
      PageDown: [row + page, column],
      Home: [event.ctrlKey ? 0 : row, 0],
      End: [event.ctrlKey ? Infinity : row, Infinity],
    };
    if (event.key in targets) this.moveTo(...targets[event.key]);
    else if (event.key === "Enter" || event.key === " ") this.openAtCursor();
    else return;
    event.preventDefault();
  }

  openAtCursor() {
    const solution = this.columns[this.cursor.column];
    const result = this.rows[this.cursor.row].results.find((candidate) => candidate.solution === solution);
    if (result) go(viewOf(result), { focus: "detail" });
  }

  /**
   * Moves the cursor to the nearest cell that exists, and scrolls that cell into view.
   * @param {number} row
   * @param {number} column
   */
  moveTo(row, column) {
    this.cursor = { row: clamp(row, 0, this.rows.length - 1), column: clamp(column, 0, this.columns.length - 1) };
    const { scrollTop, scrollLeft, clientHeight, clientWidth } = this.element;
    const top = this.cursor.row * ROW_HEIGHT;
    const left = this.cursor.column * this.sizes.column;
    this.element.scrollTo(
      clamp(scrollLeft, left + this.sizes.column + this.sizes.name - clientWidth, left),
      clamp(scrollTop, top + ROW_HEIGHT + this.sizes.heading - clientHeight, top),
    );
    this.drawSoon();
  }
}

/**
 * Returns the indices of the rows or columns to draw. The cursor's is always included, because screen readers
 * need its cell to exist.
 * @param {number} start the scroll offset, in pixels
 * @param {number} length the length of the visible part, in pixels
 * @param {number} size the size of one row or column, in pixels
 * @param {number} count
 * @param {number} cursor
 * @returns {number[]}
 */
function linesInView(start, length, size, count, cursor) {
  if (count === 0) return [];
  const first = Math.max(0, Math.floor(start / size) - OVERSCAN);
  const end = Math.min(count, Math.ceil((start + length) / size) + OVERSCAN);
  const numbers = new Set([cursor]);
  for (let number = first; number < end; number++) numbers.add(number);
  return [...numbers].sort((left, right) => left - right);
}

/**
 * @param {Result} result
 * @param {boolean} isWide
 * @returns {string}
 */
function cellText(result, isWide) {
  const { verdict, marks, score, time } = result;
  const signs = marks.map((mark) => SIGNS[mark] ?? "");
  let text = marks.includes("expected") ? `(${verdict})` : verdict;
  if (marks.includes("partial")) text = isWide ? `◐ ${text}` : `◐${Number(score?.toPrecision(2))}`;
  if (!isWide) return text + (signs.find(Boolean) ?? "");
  if (score !== null) text += ` ${Number(score.toFixed(2))} pts`;
  else if (time !== null) text += ` ${showTime(time)}`;
  return `${text} ${signs.join("")}`.trim();
}

/**
 * @param {number} row
 * @param {number} column
 * @returns {string}
 */
function cellId(row, column) {
  return `cell-${row}-${column}`;
}

/**
 * @param {number} value
 * @param {number} least
 * @param {number} most
 * @returns {number}
 */
function clamp(value, least, most) {
  return Math.min(Math.max(value, least), most);
}
