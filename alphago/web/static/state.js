// The one owner of the game. Everything else reads `state`, and asks for a `change`.
// Each tab has its own, which survives a reload.

import { complain } from "./dom.js";
import { ask } from "./server.js";
import { setValues, write } from "./sgf.js";
import { mainEnd, positionAt } from "./tree.js";

const KEY = "alphago-2";

export const options = await ask("options");
export const modelNamed = (name) => options.models.find((model) => model.name === name);

export let state = {
  nodes: null, // See tree.js.
  at: 0, // The node on the board.
  size: 19,
  serial: 0, // Another for each game that is begun or opened.
  games: [], // Those of a loaded file, as `title` and `text`.
  number: 0, // Which of them `nodes` is. Its `text` may be out of date.
  file: "game.sgf",
  own: false, // Was it begun here? Then its RE follows the play.
  unsaved: false,
  model: "", // Empty if there is none for this board.
  human: "", // The user's colour against the engine; empty when the user moves for both.
  level: "",
  tool: "play", // Or the SGF property that a click sets.
  teaching: null, // The mistake whose better line is shown.
  view: "",
  plane: 0,
  mixing: null, // λ, once the user has set it.
  territory: false,
  ...JSON.parse(sessionStorage.getItem(KEY) ?? "{}"),
};
export let facts = null; // The server's drawing of the position, and its komi, rules and captures.

let drawn = null; // The position that `facts` are of.
let turn = Promise.resolve();
let afterwards = () => {};

export function afterEveryChange(callback) {
  afterwards = callback;
}

async function commit(action) {
  const draft = structuredClone(state);
  await action(draft);
  if (draft.own) {
    const { result } = draft.nodes[mainEnd(draft)];
    setValues(draft.nodes[0].props, "RE", result ? [result] : []);
  }
  if (draft.serial === state.serial && write(draft.nodes) !== write(state.nodes)) draft.unsaved = true;
  const position = positionAt(draft, draft.at);
  if (JSON.stringify(position) !== drawn) facts = await ask("board", position);
  [state, drawn] = [draft, JSON.stringify(position)];
  try {
    sessionStorage.setItem(KEY, JSON.stringify(state));
  } catch {
    complain("this record is too large to survive a reload: save it first");
  }
}

// `action` alters a copy, which becomes the state only if the result can be shown. Changes take
// turns, so that each sees what the one before it left. The promise fails if it is not made.
export function attempt(action) {
  const made = turn.then(() => commit(action)).finally(afterwards);
  turn = made.catch(() => {});
  return made;
}

// The same, for what the user does: a failure is shown.
export const change = (action) => attempt(action).catch((error) => complain(error.message));
