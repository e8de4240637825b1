// Draws a Rush Hour board, and steps through its solution.
/* global html, svg, stepper */
/* exported boardPicture */

/** @typedef {{vehicle: string, direction: "left" | "right" | "up" | "down", cells: number}} Slide */
/** @typedef {{cells: string[], red: string, solution?: Slide[]}} Board */

const BOARD_SIDE = 6;
const SQUARE = 40;
const WALL = "x";
const OFFSETS = { left: [-1, 0], right: [1, 0], up: [0, -1], down: [0, 1] };

/**
 * @param {Board} board
 * @returns {HTMLElement}
 */
function boardPicture(board) {
  const drawing = svg("svg", { viewBox: "-4 -4 328 248", class: "board", role: "img", "aria-label": "The board" });
  drawing.append(svg("rect", { class: "floor", x: -2, y: -2, width: 244, height: 244, rx: 6 }));
  drawing.append(svg("text", { x: 284, y: 100 }, "→ exit"));
  /** @type {Map<string, SVGElement>} */
  const vehicles = new Map();
  board.cells.forEach((label, cell) => {
    const { x, y } = cornerOf(cell);
    drawing.append(svg("circle", { class: "groove", cx: x + SQUARE / 2, cy: y + SQUARE / 2, r: 2 }));
    if (label === WALL) drawing.append(piece(WALL, false, cell, cell));
    else if (label && !vehicles.has(label)) {
      vehicles.set(label, piece(label, label === board.red, cell, board.cells.lastIndexOf(label)));
    }
  });
  drawing.append(...vehicles.values());
  if (!board.solution) return html("div", {}, drawing, html("p", {}, "The red car (★) cannot leave."));

  const steps = board.solution.flatMap((slide) => Array.from({ length: slide.cells }, () => slide));
  return html("div", {}, drawing, stepper(steps.length, 0, (step) => showStep(vehicles, steps, step)));
}

/**
 * @param {number} cell
 * @returns {{x: number, y: number}}
 */
function cornerOf(cell) {
  return { x: (cell % BOARD_SIDE) * SQUARE, y: Math.floor(cell / BOARD_SIDE) * SQUARE };
}

/**
 * Draws a vehicle or a wall that covers the cells from `firstCell` to `lastCell`.
 * @param {string} label
 * @param {boolean} isRed
 * @param {number} firstCell
 * @param {number} lastCell
 * @returns {SVGElement}
 */
function piece(label, isRed, firstCell, lastCell) {
  const { x, y } = cornerOf(firstCell);
  const width = cornerOf(lastCell).x + SQUARE - x;
  const height = cornerOf(lastCell).y + SQUARE - y;
  const body = svg("rect", { x: x + 3, y: y + 3, width: width - 6, height: height - 6, rx: 8 });
  const text = svg("text", { x: x + width / 2, y: y + height / 2 }, isRed ? `★ ${label}` : label);
  return svg("g", { class: isRed ? "vehicle red" : "vehicle" }, body, text);
}

/**
 * Moves the vehicles to where they are after `count` steps, and returns a caption for the last of those.
 * @param {Map<string, SVGElement>} vehicles
 * @param {Slide[]} steps
 * @param {number} count
 * @returns {string}
 */
function showStep(vehicles, steps, count) {
  const last = steps[count - 1];
  for (const [label, vehicle] of vehicles) {
    let right = 0;
    let down = 0;
    for (const step of steps.slice(0, count).filter((slide) => slide.vehicle === label)) {
      right += OFFSETS[step.direction][0];
      down += OFFSETS[step.direction][1];
    }
    vehicle.style.transform = `translate(${right * SQUARE}px, ${down * SQUARE}px)`;
    vehicle.classList.toggle("moved", last?.vehicle === label);
  }
  if (!last) return `The start. An optimal solution takes ${steps.length} steps; ★ is the red car.`;
  return `Step ${count} of ${steps.length}: vehicle ${last.vehicle} ${last.direction}.`;
}
