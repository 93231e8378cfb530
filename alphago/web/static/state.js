// The game, and how it is being looked at. It is kept for each tab, and survives a reload.

const KEY = "alphago-1";

export const state = {
  game: null, // As the server's `Position`: its model and terms, setup, moves and cursor.
  human: "", // The user's colour against the engine; empty when the user moves for both.
  level: "",
  black: "",
  white: "",
  result: "", // By resignation, by counting, or from a record.
  counted: false, // Whether the result is our own count, which the user may still correct.
  comments: {},
  main: null, // While in a variation, the moves of the game that it left.
  toggled: [], // Chains whose life or death the user has reversed.
  view: "",
  plane: 0,
  mixing: null, // λ, once the user has set it.
  ...JSON.parse(sessionStorage.getItem(KEY) ?? "{}"),
};

export function keep() {
  sessionStorage.setItem(KEY, JSON.stringify(state));
}

export function begin(game, about) {
  const blank = { human: "", result: "", comments: {}, main: null, toggled: [], mixing: null };
  Object.assign(state, blank, about, { game });
}

// A move's text may go on, after a comma, with the stones that a record sets up next.
export const moveOf = (text) => text.split(",")[0];

export const atEnd = () => state.game.cursor === state.game.moves.length;

// How many moves the present line shares with the game.
export function shared() {
  const { moves } = state.game;
  const differs = moves.findIndex((move, i) => move !== (state.main ?? moves)[i]);
  return differs < 0 ? moves.length : differs;
}

export function goTo(cursor) {
  state.game.cursor = Math.max(0, Math.min(cursor, state.game.moves.length));
}

// A move that is not the game's next one starts a variation, unless the game is still going on.
export function add(move) {
  const { game } = state;
  if (moveOf(game.moves[game.cursor] ?? "") !== move) {
    if (!atEnd() || state.result) state.main ??= game.moves;
    game.moves = [...game.moves.slice(0, game.cursor), move];
    state.toggled = [];
  }
  game.cursor += 1;
}

export function rejoin() {
  const cursor = Math.min(shared(), state.game.cursor);
  Object.assign(state.game, { moves: state.main, cursor });
  state.main = null;
}

// Where Undo goes back to: before the user's last move. Negative if there is none.
export function undoPoint() {
  const point = state.game.moves.findLastIndex((move) => move.startsWith(state.human));
  return state.main && point < shared() ? -1 : point;
}

export function undo() {
  const { game } = state;
  if (!state.main && state.human && state.result.endsWith("+R")) {
    state.result = "";
    return;
  }
  game.moves = game.moves.slice(0, undoPoint());
  game.cursor = game.moves.length;
  state.toggled = [];
  if (!state.main) state.result = "";
  else if (shared() === game.moves.length) rejoin();
}
