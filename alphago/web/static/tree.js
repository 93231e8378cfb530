// The game tree, and what follows from it. Nothing here knows of the document or the server.
//
// A node is named by its place in `nodes`, where a deleted one leaves null. It has a `parent`,
// `children` and SGF `props`, and perhaps:
//   chosen    the child that was last visited
//   added     true if it was made here, and not loaded
//   result    how the game ends there, as RE has it
//   recorded  true if that is the loaded record's result
//   toggled   vertices whose life or death the user has reversed in the count
//   review    Black's win `rate` and `lead`, and the `best` line

import { placeOf, vertexOf } from "./sgf.js";

export const other = (colour) => (colour === "B" ? "W" : "B");
export const LEAST_MISTAKE = 0.1; // Of win rate. The review's search is too short to see less.
const OF_A_POSITION = ["GM", "SZ", "KM", "HA", "RU", "AP", "AB", "AW", "AE", "B", "W"];

export function pathTo({ nodes }, id) {
  const path = [];
  for (let at = id; at !== null; at = nodes[at].parent) path.push(at);
  return path.reverse();
}

export function nextOf({ nodes }, id) {
  const { children, chosen } = nodes[id];
  return children.includes(chosen) ? chosen : children[0];
}

// From the root, through the present node, to where stepping forward ends.
export function lineOf(game) {
  const line = pathTo(game, game.at);
  while (game.nodes[line.at(-1)].children.length) line.push(nextOf(game, line.at(-1)));
  return line;
}

export function mainEnd({ nodes }) {
  let id = 0;
  while (nodes[id].children.length) [id] = nodes[id].children;
  return id;
}

export const isMainLine = (game, id) => pathTo(game, mainEnd(game)).includes(id);

// A node's move as { colour, vertex }, or null.
export function moveAt({ nodes, size }, id) {
  const props = nodes[id]?.props ?? {};
  const colour = ["B", "W"].find((name) => props[name]);
  const place = colour && placeOf(props[colour][0], size);
  return colour ? { colour, vertex: place ? vertexOf(place, size) : "pass" } : null;
}

export const movesTo = (game, id) => pathTo(game, id).map((at) => moveAt(game, at)).filter(Boolean);

export function toMove(game, id) {
  const { nodes } = game;
  const next = moveAt(game, nodes[id].children[0]);
  if (next) return next.colour;
  for (let at = id; at !== null; at = nodes[at].parent) {
    const [told, move] = [nodes[at].props.PL, moveAt(game, at)];
    if (told) return /^\s*[w2]/i.test(told[0]) ? "W" : "B";
    if (move) return other(move.colour);
  }
  return parseInt(nodes[0].props.HA) > 1 ? "W" : "B";
}

// Do two passes end the game there?
export function isOver(game, id) {
  const { parent, children } = game.nodes[id];
  return !children.length && [id, parent].every((at) => moveAt(game, at)?.vertex === "pass");
}

// As the server takes it.
export function positionAt(game, id) {
  const line = pathTo(game, id).map((at) =>
    Object.fromEntries(
      Object.entries(game.nodes[at].props).filter(([name]) => OF_A_POSITION.includes(name)),
    ),
  );
  return { line, turn: toMove(game, id) };
}

export function descendants({ nodes }, id) {
  const found = [id];
  for (const at of found) found.push(...nodes[at].children);
  return found;
}

// The mover's win rates `before` and `after` a move that the review faults, or else null.
export function mistakeAt(game, id) {
  const [move, node] = [moveAt(game, id), game.nodes[id]];
  const reviews = [game.nodes[node.parent]?.review, node.review];
  if (!move || !reviews.every(Boolean) || reviews[0].best[0] === move.vertex) return null;
  const [before, after] = reviews.map(({ rate }) => (move.colour === "B" ? rate : 1 - rate));
  return before - after < LEAST_MISTAKE ? null : { ...move, before, after, best: reviews[0].best };
}

// What the present node calls for. `awaited` is the node at which the engine is to move, if any.
export function situation(game) {
  const { nodes, at, human, model } = game;
  const end = lineOf(game).at(-1);
  const live = Boolean(human) && !nodes[end].result && !isOver(game, end);
  const awaited = live && game.tool === "play" && toMove(game, end) !== human ? end : null;
  const counting = Boolean(model) && isOver(game, at) && !nodes[at].recorded;
  const mayMove = at !== awaited && !counting && !(human && nodes[at].result);
  return { end, live, awaited, counting, mayMove };
}

// The node that Undo deletes: the user's last move, if that loses only bare moves that were made
// here. Otherwise null.
export function undoable(game) {
  for (let id = game.at; game.nodes[id].added; id = game.nodes[id].parent) {
    const [{ props, children }, move] = [game.nodes[id], moveAt(game, id)];
    if (!move || Object.keys(props).length > 1 || children.length > (id === game.at ? 0 : 1)) break;
    if (!game.human || move.colour === game.human) return id;
  }
  return null;
}

export const hasResigned = ({ nodes, at, human }) =>
  Boolean(human) && nodes[at].result === `${other(human)}+R`;
