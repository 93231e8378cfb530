// What can be done to a game. Each function alters the draft that `change` gives it.

import { ask } from "./server.js";
import { escaped, placeOfVertex, placesOf, pointOf, setValues, vertexOf } from "./sgf.js";
import * as tree from "./tree.js";

export const SHAPES = ["TR", "SQ", "CR", "MA"];
const SETUP = ["AB", "AW", "AE"];

export function goTo(game, id) {
  const path = tree.pathTo(game, id);
  for (const at of path.slice(1)) game.nodes[game.nodes[at].parent].chosen = at;
  Object.assign(game, { at: id, teaching: null });
}

export function step(game, nodes) {
  const line = tree.lineOf(game);
  goTo(game, line[Math.max(0, Math.min(line.indexOf(game.at) + nodes, line.length - 1))]);
}

// To the next or the previous variation, at the nearest fork.
export function sidestep(game, way) {
  const siblings = (id) => game.nodes[game.nodes[id].parent]?.children ?? [];
  const id = tree.pathTo(game, game.at).findLast((at) => siblings(at).length > 1);
  if (id !== undefined) goTo(game, siblings(id)[siblings(id).indexOf(id) + way] ?? game.at);
}

// To the position before the next mistake. After the last comes the first.
export function nextMistake(game) {
  const line = tree.lineOf(game);
  const mistakes = line.filter((id) => tree.mistakeAt(game, id));
  if (!mistakes.length) throw new Error("the review has found no mistake in this line");
  const passed = line.indexOf(game.teaching ?? game.at);
  const id = mistakes.find((at) => line.indexOf(at) > passed) ?? mistakes[0];
  goTo(game, game.nodes[id].parent);
  game.teaching = id;
}

function addNode(game, parent, props) {
  game.nodes[parent].children.push(game.nodes.length);
  return game.nodes.push({ parent, children: [], props, added: true }) - 1;
}

export function addMove(game, parent, vertex) {
  const place = placeOfVertex(vertex, game.size);
  return addNode(game, parent, { [tree.toMove(game, parent)]: [place ? pointOf(place) : ""] });
}

// A move that the tree has already is followed. Any other is added to it.
export async function play(game, vertex) {
  if (!tree.situation(game).mayMove) return;
  const known = game.nodes[game.at].children.find((id) => tree.moveAt(game, id)?.vertex === vertex);
  if (known === undefined) await ask("play", { ...tree.positionAt(game, game.at), vertex });
  goTo(game, known ?? addMove(game, game.at, vertex));
}

export function resign(game) {
  const { live, end } = tree.situation(game);
  if (!live) return;
  game.nodes[end].result = `${tree.other(game.human)}+R`;
  goTo(game, end);
}

// The node goes, with all that follows it.
export function remove(game, id) {
  const { parent } = game.nodes[id];
  for (const at of tree.descendants(game, id)) game.nodes[at] = null;
  game.nodes[parent].children = game.nodes[parent].children.filter((at) => at !== id);
  goTo(game, parent);
}

export function undo(game) {
  if (tree.hasResigned(game)) delete game.nodes[game.at].result;
  else if (tree.undoable(game) !== null) remove(game, tree.undoable(game));
}

export function promote(game) {
  for (const id of tree.pathTo(game, game.at).slice(1)) {
    const parent = game.nodes[game.nodes[id].parent];
    parent.children = [id, ...parent.children.filter((at) => at !== id)];
  }
}

// To where this variation left the main line, which is then the way forward.
export function rejoin(game) {
  const main = tree.pathTo(game, tree.mainEnd(game));
  const fork = tree.pathTo(game, game.at).findLast((id) => main.includes(id));
  goTo(game, main.at(-1));
  goTo(game, fork);
}

export function comment(game, id, text) {
  setValues(game.nodes[id].props, "C", text ? [escaped(text)] : []);
  if (/[^\0-\x7f]/.test(text)) game.nodes[0].props.CA = ["UTF-8"];
}

// Takes a point out of these lists of points. Returns the name of the list that had it.
function takeOut(game, props, names, place) {
  let holder = null;
  for (const name of names) {
    const points = placesOf(props[name], game.size).map(pointOf);
    if (!points.includes(pointOf(place))) continue;
    setValues(props, name, points.filter((point) => point !== pointOf(place)));
    holder = name;
  }
  return holder;
}

// A point has one mark. The same tool takes it away again.
function mark(game, place) {
  const [{ props }, point] = [game.nodes[game.at], pointOf(place)];
  const labels = (props.LB ?? []).filter((label) => !label.startsWith(`${point}:`));
  const had = takeOut(game, props, SHAPES, place) ?? (labels.length < props.LB?.length && "LB");
  setValues(props, "LB", labels);
  if (had === game.tool) return;
  const letters = [..."ABCDEFGHIJKLMNOPQRSTUVWXYZ"];
  const letter = letters.find((free) => !labels.some((label) => label.slice(3) === free)) ?? "?";
  (props[game.tool] ??= []).push(game.tool === "LB" ? `${point}:${letter}` : point);
}

// Setup has a node of its own, so that it changes no move and nothing that follows one.
function setupProps(game) {
  if (tree.moveAt(game, game.at) || game.nodes[game.at].children.length) {
    goTo(game, addNode(game, game.at, {}));
  }
  for (const stale of ["review", "result"]) delete game.nodes[game.at][stale];
  return game.nodes[game.at].props;
}

function setUp(game, place) {
  const props = setupProps(game);
  const name = takeOut(game, props, SETUP, place) === game.tool ? "AE" : game.tool;
  if (name !== "AE" || game.at > 0) (props[name] ??= []).push(pointOf(place));
}

export function switchTurn(game) {
  const colour = tree.other(tree.toMove(game, game.at));
  setupProps(game).PL = [colour];
}

function toggleLife(game, vertex) {
  const node = game.nodes[game.at];
  const others = (node.toggled ?? []).filter((earlier) => earlier !== vertex);
  node.toggled = node.toggled?.includes(vertex) ? others : [...others, vertex];
}

export async function click(game, place) {
  const vertex = vertexOf(place, game.size);
  if (SETUP.includes(game.tool)) setUp(game, place);
  else if (game.tool !== "play") mark(game, place);
  else if (tree.situation(game).counting) toggleLife(game, vertex);
  else await play(game, vertex);
}
