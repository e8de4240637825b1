// Draws a Rush Hour board and two robots' paths.
/* global html, svg, stepper */
/* exported boardPicture, pathsPicture */

/** @typedef {{vehicle: string, direction: "left" | "right" | "up" | "down", cells: number}} Slide */
/** @typedef {{cells: string[], red: string, solution?: Slide[]}} Board */
/** @typedef {number[][]} Positions */
/** @typedef {{starts: Positions, goals: Positions, frames: [number, Positions][], at_fault: boolean[]}} Paths */

/** @param {Board} board */
function boardPicture(board) {
  const drawing = svg("svg", { viewBox: "-4 -4 328 248", class: "board", role: "img", "aria-label": "The board" });
  drawing.append(svg("rect", { class: "floor", x: -2, y: -2, width: 244, height: 244, rx: 6 }));
  drawing.append(svg("text", { x: 284, y: 100, class: "label" }, "→ exit"));
  /** @type {Map<string, SVGElement>} */
  const vehicles = new Map();
  board.cells.forEach((label, cell) => {
    const [x, y] = [(cell % 6) * 40, Math.floor(cell / 6) * 40];
    if (!label) drawing.append(svg("circle", { class: "groove", cx: x + 20, cy: y + 20, r: 2 }));
    if (!label || (vehicles.has(label) && label !== "x")) return;
    const last = label === "x" ? cell : board.cells.lastIndexOf(label);
    const [width, height] = [(last % 6) * 40 + 40 - x, Math.floor(last / 6) * 40 + 40 - y];
    const body = svg("rect", { x: x + 3, y: y + 3, width: width - 6, height: height - 6, rx: 8 });
    const text = svg("text", { x: x + width / 2, y: y + height / 2 }, label === board.red ? `★ ${label}` : label);
    vehicles.set(label, svg("g", { class: label === board.red ? "vehicle red" : "vehicle" }, body, text));
    drawing.append(vehicles.get(label) ?? "");
  });
  drawing.append(...vehicles.values());
  if (!board.solution) return html("div", {}, drawing, html("p", {}, "The red car (★) cannot leave."));
  const steps = board.solution.flatMap((slide) => Array.from({ length: slide.cells }, () => slide));
  const draw = (/** @type {number} */ step) => {
    for (const [label, vehicle] of vehicles) {
      const count = (/** @type {string} */ direction) =>
        steps.slice(0, step).filter((slide) => slide.vehicle === label && slide.direction === direction).length;
      const [right, down] = [count("right") - count("left"), count("down") - count("up")];
      vehicle.style.transform = `translate(${right * 40}px, ${down * 40}px)`;
      vehicle.classList.toggle("moved", steps[step - 1]?.vehicle === label);
    }
    if (step === 0) return `The start. An optimal solution takes ${steps.length} steps; ★ is the red car.`;
    return `Step ${step} of ${steps.length}: vehicle ${steps[step - 1].vehicle} ${steps[step - 1].direction}.`;
  };
  return html("div", {}, drawing, stepper(steps.length, 0, draw));
}

/**
 * One flat view. Robot 1 is a circle on a solid line, and robot 2 a square on a dashed one.
 * @param {Paths} paths
 * @param {number} step
 * @param {number} up the axis that points up; X points right
 * @param {boolean} closeUp
 * @param {boolean} isFault
 */
function flatView(paths, step, up, closeUp, isFault) {
  const trail = paths.frames.slice(closeUp ? Math.max(0, step - 6) : 0, step + 1).map(([, positions]) => positions);
  const shown = (closeUp ? trail : [...paths.frames.map(([, positions]) => positions), paths.goals]).flat();
  const [least, most] = [Math.min, Math.max].map((pick) => [0, up].map((axis) => pick(...shown.map((at) => at[axis]))));
  const span = Math.max(most[0] - least[0], most[1] - least[1], 3);
  const place = (/** @type {number[]} */ point) => [
    120 + ((point[0] - (least[0] + most[0]) / 2) * 176) / span,
    120 - ((point[up] - (least[1] + most[1]) / 2) * 176) / span,
  ];
  const name = `X across, ${"XYZ"[up]} up`;
  const view = svg("svg", { viewBox: "0 0 240 240", class: "paths", role: "img", "aria-label": name });
  view.append(svg("rect", { class: "floor", width: 240, height: 240, rx: 6 }));
  for (let line = -span; span <= 16 && line <= 2 * span; line++) {
    const [x, y] = place([least[0] + line, least[1] + line, least[1] + line]);
    view.append(svg("path", { class: "rule", d: `M${x} 0V240M0 ${y}H240` }));
  }
  const bodies = [];
  for (const robot of [1, 0]) {
    const [group, body] = [svg("g", { class: `robot${robot + 1}` }), svg("g", { class: `robot${robot + 1}` })];
    const [goalX, goalY] = place(paths.goals[robot]);
    const [x, y] = place(paths.frames[step][1][robot]);
    // A goal at the edge of a close-up would show half its label.
    if ([goalX, goalY].every((at) => Math.abs(at - 120) < 92)) {
      group.append(svg("text", { class: "goal", x: goalX, y: goalY + (robot ? 25 : -25) }, `goal ${robot + 1}`));
      group.append(svg("path", { class: "goal", d: `M${goalX - 5} ${goalY - 5}l10 10m0 -10l-10 10` }));
    }
    group.append(svg("polyline", { points: trail.map((positions) => place(positions[robot])).join(" ") }));
    if (isFault && paths.at_fault[robot]) group.append(svg("circle", { class: "fault", cx: x, cy: y, r: 19 }));
    const square = { class: "body", x: x - 12, y: y - 12, width: 24, height: 24 };
    body.append(robot ? svg("rect", square) : svg("circle", { class: "body", cx: x, cy: y, r: 10 }));
    body.append(svg("text", { x, y }, robot + 1));
    view.append(group);
    bodies.push(body);
  }
  view.append(...bodies);
  return html("figure", {}, view, html("figcaption", {}, name));
}

/**
 * @param {Paths} paths
 * @param {number | null} faultyLine
 */
function pathsPicture(paths, faultyLine) {
  if (paths.frames.length === 0) return html("p", {}, "No line of the plan could be read, so there is no path.");
  const views = html("div", { class: "views" });
  const whole = html("input", { type: "checkbox" });
  let current = paths.frames.length - 1;
  const draw = (/** @type {number} */ step) => {
    current = step;
    const [line, positions] = paths.frames[step];
    views.replaceChildren(...[1, 2].map((up) => flatView(paths, step, up, !whole.checked, line === faultyLine)));
    const where = positions.map((point, robot) => `robot ${robot + 1} at (${point.join(" ")})`).join(", ");
    const skipped = step > 0 && line - paths.frames[step - 1][0] > 1 ? " Early lines are sampled." : "";
    return `Line ${line}${line === faultyLine ? ", the faulty move" : ""}: ${where}.${skipped}`;
  };
  whole.onchange = () => draw(current);
  return html("div", {}, views, stepper(current, current, draw), html("label", {}, whole, " Show the whole paths"));
}
