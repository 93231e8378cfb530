// The review's graph of the present line: Black's win rate and lead, and the mistakes.

import { $, percent, svg } from "./dom.js";
import { state } from "./state.js";
import { lineOf, mistakeAt, movesTo } from "./tree.js";
import { leadText, moveText } from "./words.js";

const [WIDTH, HEIGHT] = [360, 126];
const [LEFT, RIGHT, TOP, BOTTOM] = [34, 318, 7, 109]; // Of the plot.
let pointed = null; // The pointer's share of the way across.

const across = (place, line) => LEFT + ((RIGHT - LEFT) * place) / Math.max(line.length - 1, 1);
const up = (share) => BOTTOM - (BOTTOM - TOP) * share;
const placeAt = (share, line) => Math.round(Math.min(Math.max(share, 0), 1) * (line.length - 1));

function scales(line, widest) {
  const label = (x, y, anchor, text, kind = "") =>
    svg("text", { x, y, dy: ".35em", "text-anchor": anchor, class: kind }, text);
  const parts = [0, 0.5, 1].flatMap((share) => [
    label(LEFT - 4, up(share), "end", percent(share)),
    label(RIGHT + 4, up(share), "start", leadText(widest * (2 * share - 1), 0), "lead"),
  ]);
  const gap = [1, 2, 5, 10, 20, 50, 100, 200, 500, 5000].find((nodes) => line.length <= 7 * nodes);
  for (let place = 0; place < line.length; place += gap) {
    parts.push(label(across(place, line), BOTTOM + 10, "middle", movesTo(state, line[place]).length));
  }
  return parts;
}

function reading(id) {
  const { review } = state.nodes[id];
  if (!review) return `${moveText(state, id)}: not searched yet.`;
  const figures = `Black wins ${percent(review.rate)}, ${leadText(review.lead)}`;
  return `${moveText(state, id)}: ${figures}${mistakeAt(state, id) ? ", a mistake" : ""}.`;
}

export function drawGraph() {
  const line = lineOf(state);
  const known = [...line.entries()].filter(([, id]) => state.nodes[id].review);
  const points = known.map(([place, id]) => ({ id, x: across(place, line), ...state.nodes[id].review }));
  const widest = 10 * Math.ceil(Math.max(1, ...points.map(({ lead }) => Math.abs(lead))) / 10);
  const rule = (place, kind) => svg("path", { d: `M${across(place, line)} ${TOP}V${BOTTOM}`, class: kind });
  const area = (edge, kind) => {
    const curve = points.map(({ x, rate }) => [x, up(rate)]);
    const corners = points.length ? [[points.at(-1).x, edge], [points[0].x, edge]] : [];
    return svg("polygon", { points: [...curve, ...corners].join(" "), class: kind });
  };
  const leads = points.map(({ x, lead }) => [x, up(0.5 + lead / widest / 2)]);
  const mistakes = points.filter(({ id }) => mistakeAt(state, id));
  const place = pointed === null ? line.indexOf(state.at) : placeAt(pointed, line);
  $("graph").replaceChildren(
    svg("rect", { x: LEFT, y: TOP, width: RIGHT - LEFT, height: BOTTOM - TOP }),
    area(TOP, "W"),
    area(BOTTOM, "B"),
    svg("path", { d: `M${LEFT} ${up(0.5)}H${RIGHT}`, class: "even" }),
    svg("polyline", { points: leads.join(" "), class: "lead" }),
    rule(place, "even"),
    rule(line.indexOf(state.at), "present"),
    ...mistakes.map(({ x, rate }) => svg("circle", { cx: x, cy: up(rate), r: 3, class: "mistake" })),
    ...scales(line, widest),
  );
  $("graph").ariaBusy = known.length < line.length;
  $("reading").textContent = reading(line[place]);
}

function shareAt(event) {
  const box = $("plot").getBoundingClientRect();
  return (((event.clientX - box.left) / box.width) * WIDTH - LEFT) / (RIGHT - LEFT);
}

export function onGraphClick(handle) {
  $("plot").onclick = (event) => handle(lineOf(state)[placeAt(shareAt(event), lineOf(state))]);
}

$("graph").setAttribute("viewBox", `0 0 ${WIDTH} ${HEIGHT}`);
$("plot").onpointermove = $("plot").onpointerleave = (event) => {
  pointed = event.type === "pointermove" ? shareAt(event) : null;
  drawGraph();
};
