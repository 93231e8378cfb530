// The drawing of the game tree: the part of it that is around the present node.

import { $, svg } from "./dom.js";
import { SHAPES } from "./edits.js";
import { state } from "./state.js";
import { lineOf, moveAt, pathTo } from "./tree.js";

const STEP = 24; // Pixels from one node to the next.
const NOTES = ["C", "LB", ...SHAPES];

// Each node's column, row and move number. A variation takes the first row that is free below.
function layOut() {
  const [spots, lowest, waiting] = [new Map(), [], [0]];
  while (waiting.length) {
    const branch = [waiting.pop()];
    for (const id of branch) branch.push(...state.nodes[id].children.slice(0, 1));
    const fork = spots.get(state.nodes[branch[0]].parent) ?? { column: -1, row: -1, number: 0 };
    const above = branch.map((_, n) => lowest[fork.column + 1 + n] ?? -1);
    const row = 1 + Math.max(fork.row, ...above);
    let { number } = fork;
    if (fork.column >= 0) lowest[fork.column] = Math.max(lowest[fork.column], row - 1);
    for (const [n, id] of branch.entries()) {
      number += Boolean(moveAt(state, id));
      spots.set(id, { column: fork.column + 1 + n, row, number });
      lowest[fork.column + 1 + n] = row;
      waiting.push(...state.nodes[id].children.slice(1).reverse());
    }
  }
  return spots;
}

function drawNode(id, [x, y], number) {
  const [{ props }, move] = [state.nodes[id], moveAt(state, id)];
  const kinds = ["node", move?.colour ?? "setup", id === state.at ? "present" : ""];
  const node = svg("g", { class: kinds.join(" "), "data-node": id, transform: `translate(${x} ${y})` });
  node.append(svg("circle", { r: 10 }), svg("text", { dy: ".35em" }, move ? number : ""));
  if (NOTES.some((name) => props[name])) node.append(svg("circle", { class: "note", cx: 8, cy: -8, r: 3 }));
  return node;
}

let shown = ""; // A drawing that is replaced under the pointer would miss its click.

export function drawBranches() {
  const [spots, line, box] = [layOut(), new Set(lineOf(state)), $("branches")];
  const columns = Math.max(Math.floor(box.clientWidth / STEP), 1);
  const first = Math.max(pathTo(state, state.at).length - Math.ceil(columns * 0.6), 0);
  const centre = ({ column, row }) => [(column - first + 0.5) * STEP, (row + 0.6) * STEP];
  const visible = [...spots].filter(([, { column }]) => column >= first && column <= first + columns);
  const links = visible.filter(([id]) => id > 0).map(([id, spot]) => {
    const [[x, y], [left, top]] = [spot, spots.get(state.nodes[id].parent)].map(centre);
    const d = `M${left} ${top}V${Math.max(top, y - STEP)}L${x} ${y}`;
    return svg("path", { d, class: line.has(id) ? "link followed" : "link" });
  });
  const rows = 1 + visible.reduce((most, [, { row }]) => Math.max(most, row), 0);
  const drawing = svg("svg", { height: (rows + 0.2) * STEP, role: "img", "aria-label": "Game tree" });
  drawing.append(...links, ...visible.map(([id, spot]) => drawNode(id, centre(spot), spot.number)));
  if (drawing.outerHTML === shown) return;
  shown = drawing.outerHTML;
  box.replaceChildren(drawing);
  box.scrollTop = centre(spots.get(state.at))[1] - box.clientHeight / 2;
}

export function onBranchClick(handle) {
  $("branches").onclick = ({ target }) => {
    const node = target.closest("[data-node]");
    if (node) handle(Number(node.dataset.node));
  };
}
