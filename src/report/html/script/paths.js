// Draws the two robots' paths in a GentleBots plan. Robot 1 is a circle on a solid line, and robot 2 is a
// square on a dashed one.
/* global html, svg, stepper */
/* exported pathsPicture */

/** @typedef {number[]} Point */
/** @typedef {{starts: Point[], goals: Point[], frames: [number, Point[]][], at_fault: boolean[]}} Paths */
/** @typedef {{paths: Paths, step: number, isCloseUp: boolean, isFault: boolean}} Scene */
/** @typedef {{project: (point: Point) => number[], span: number, least: Point}} Projection */

const VIEW_SIDE = 240;
/** The side of the square, in the middle of the view, into which the points are scaled. */
const USED_SIDE = 176;
const CLOSE_UP_STEPS = 6;
const MAX_GRID_UNITS = 16;

/**
 * @param {Paths} paths
 * @param {number | null} rejectedLine
 * @returns {HTMLElement}
 */
function pathsPicture(paths, rejectedLine) {
  if (paths.frames.length === 0) return html("p", {}, "No line of the plan could be read, so there is no path.");
  const views = html("div", { class: "views" });
  const whole = html("input", { type: "checkbox" });
  let shownStep = paths.frames.length - 1;

  /**
   * @param {number} step
   * @returns {string}
   */
  function draw(step) {
    shownStep = step;
    const [line, positions] = paths.frames[step];
    const scene = { paths, step, isCloseUp: !whole.checked, isFault: line === rejectedLine };
    views.replaceChildren(flatView(scene, 1), flatView(scene, 2));
    const where = positions.map((point, robot) => `robot ${robot + 1} at (${point.join(" ")})`).join(", ");
    const skipped = step > 0 && line - paths.frames[step - 1][0] > 1 ? " Early lines are sampled." : "";
    return `Line ${line}${scene.isFault ? ", the faulty move" : ""}: ${where}.${skipped}`;
  }

  whole.onchange = () => draw(shownStep);
  return html("div", {}, views, stepper(shownStep, shownStep, draw), html("label", {}, whole, " Show the whole paths"));
}

/**
 * Draws the paths projected onto one plane.
 * @param {Scene} scene
 * @param {number} up the axis that points up; X points right
 * @returns {HTMLElement}
 */
function flatView(scene, up) {
  const { paths, step, isCloseUp } = scene;
  const allPositions = paths.frames.map(([, positions]) => positions);
  const trail = allPositions.slice(isCloseUp ? Math.max(0, step - CLOSE_UP_STEPS) : 0, step + 1);
  const projection = fitting((isCloseUp ? trail : [...allPositions, paths.goals]).flat(), up);
  const name = `X across, ${"XYZ"[up]} up`;
  const view = svg("svg", { viewBox: `0 0 ${VIEW_SIDE} ${VIEW_SIDE}`, class: "paths", role: "img", "aria-label": name });
  view.append(svg("rect", { class: "floor", width: VIEW_SIDE, height: VIEW_SIDE, rx: 6 }), ...gridLines(projection));
  // The robots are drawn over both trails, and robot 1 over robot 2.
  for (const robot of [1, 0]) view.append(trailOf(scene, robot, trail, projection));
  for (const robot of [1, 0]) view.append(bodyOf(robot, projection.project(allPositions[step][robot])));
  return html("figure", {}, view, html("figcaption", {}, name));
}

/**
 * Returns the projection that centres `points` and scales them to fit the view.
 * @param {Point[]} points
 * @param {number} up
 * @returns {Projection}
 */
function fitting(points, up) {
  const least = [0, 1, 2].map((axis) => Math.min(...points.map((point) => point[axis])));
  const most = [0, 1, 2].map((axis) => Math.max(...points.map((point) => point[axis])));
  const span = Math.max(most[0] - least[0], most[up] - least[up], 3);
  /** @type {(point: Point, axis: number) => number} */
  const fromCentre = (point, axis) => ((point[axis] - (least[axis] + most[axis]) / 2) * USED_SIDE) / span;
  return { least, span, project: (point) => [VIEW_SIDE / 2 + fromCentre(point, 0), VIEW_SIDE / 2 - fromCentre(point, up)] };
}

/**
 * Draws a line at each whole coordinate, unless they would be too dense.
 * @param {Projection} projection
 * @returns {SVGElement[]}
 */
function gridLines({ project, span, least }) {
  if (span > MAX_GRID_UNITS) return [];
  const crosses = [];
  for (let offset = -span; offset <= 2 * span; offset++) {
    const [x, y] = project(least.map((value) => value + offset));
    crosses.push(svg("path", { class: "rule", d: `M${x} 0V${VIEW_SIDE}M0 ${y}H${VIEW_SIDE}` }));
  }
  return crosses;
}

/**
 * Draws a robot's path and its goal, and a ring around the robot if it broke a rule in this step.
 * @param {Scene} scene
 * @param {number} robot
 * @param {Point[][]} trail
 * @param {Projection} projection
 * @returns {SVGElement}
 */
function trailOf({ paths, isFault }, robot, trail, { project }) {
  const group = svg("g", { class: `robot${robot + 1}` });
  const [goalX, goalY] = project(paths.goals[robot]);
  // A goal at the edge of a close-up would show half its label.
  if ([goalX, goalY].every((at) => Math.abs(at - VIEW_SIDE / 2) < USED_SIDE / 2 + 4)) {
    group.append(svg("text", { class: "goal", x: goalX, y: goalY + (robot ? 25 : -25) }, `goal ${robot + 1}`));
    group.append(svg("path", { class: "goal", d: `M${goalX - 5} ${goalY - 5}l10 10m0 -10l-10 10` }));
  }
  const points = trail.map((positions) => project(positions[robot]));
  group.append(svg("polyline", { points: points.join(" ") }));
  const [cx, cy] = points[points.length - 1];
  if (isFault && paths.at_fault[robot]) group.append(svg("circle", { class: "fault", cx, cy, r: 19 }));
  return group;
}

/**
 * @param {number} robot
 * @param {number[]} centre
 * @returns {SVGElement}
 */
function bodyOf(robot, [x, y]) {
  const shape =
    robot === 0
      ? svg("circle", { class: "body", cx: x, cy: y, r: 10 })
      : svg("rect", { class: "body", x: x - 12, y: y - 12, width: 24, height: 24 });
  return svg("g", { class: `robot${robot + 1}` }, shape, svg("text", { x, y }, robot + 1));
}
