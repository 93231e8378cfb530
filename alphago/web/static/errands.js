// The thinking that the game calls for. A search is started only when what it is about has changed.

import { addMove, goTo } from "./edits.js";
import { Errand } from "./server.js";
import { attempt, state } from "./state.js";
import { lineOf, moveAt, nextOf, positionAt, situation, toMove } from "./tree.js";

// The graph would give the game away, so it waits for a view, or for the end of any contest.
export const wantsReview = () =>
  Boolean(state.model) && lineOf(state).length > 1 && (!situation(state).live || Boolean(state.view));

function about(route, id, more = {}) {
  const body = { ...positionAt(state, id), model: state.model, ...more };
  return { route, key: [state.serial, id, body], body: () => body };
}

// A message may wait for its turn until its search is no longer wanted.
const applying = (alter) => (message, signal) =>
  attempt((game) => signal.aborted || alter(game, message));

function reply(id) {
  const receive = applying((game, { vertex }) => {
    if (vertex === "resign") game.nodes[id].result = `${game.human}+R`;
    else if (game.at === id) goTo(game, addMove(game, id, vertex));
    else addMove(game, id, vertex);
  });
  return { ...about("reply", id, { level: state.level }), receive };
}

function count() {
  const receive = applying((game, { result }) => (game.nodes[game.at].result = result));
  return { ...about("count", state.at, { toggled: state.nodes[state.at].toggled ?? [] }), receive };
}

function look() {
  const { at, view, plane, mixing, territory } = state;
  const played = moveAt(state, nextOf(state, at))?.vertex ?? null;
  return about("look", at, { view: view || null, plane, mixing, territory, played });
}

function review() {
  const line = lineOf(state);
  const wish = about("review", line.at(-1));
  const body = () => {
    const places = [...line.keys()].filter((place) => !state.nodes[line[place]].review);
    return { ...wish.body(), wanted: places.map((place) => [place, toMove(state, line[place])]) };
  };
  const receive = applying((game, { place, ...found }) => (game.nodes[line[place]].review = found));
  return line.every((id) => state.nodes[id].review) ? null : { ...wish, body, receive };
}

export class Errands {
  constructor(onNews) {
    for (const name of ["opponent", "analysis", "review"]) this[name] = new Errand(onNews);
  }

  get trouble() {
    return this.opponent.trouble || this.analysis.trouble || this.review.trouble;
  }

  follow() {
    const { awaited, counting } = situation(state);
    const looking = state.model && (state.view || state.territory) && !document.hidden;
    this.opponent.want(awaited === null ? null : reply(awaited));
    this.analysis.want(counting ? count() : looking ? look() : null);
    this.review.want(wantsReview() ? review() : null);
  }
}
