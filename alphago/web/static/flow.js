// After every change: draw the position, then start whatever thinking it calls for.

import * as board from "./board.js";
import { $, complain, resultText, showGame, showNews, showStatus } from "./panel.js";
import { ask, listen } from "./server.js";
import { add, atEnd, keep, state } from "./state.js";

export const options = await ask("options");
export const modelNamed = (name) => options.models.find((model) => model.name === name);

let now = { mayMove: false, counting: false };
let position = new AbortController();
let plotting = { key: null, controller: new AbortController() };
let turn = Promise.resolve();

// Changes take turns, so that each sees the position that the one before it left.
export function change(action) {
  turn = turn.then(action).then(refresh).catch(report);
}

export function report(error) {
  if (error.name === "AbortError") return;
  board.settle();
  complain(error.message);
}

export async function put(vertex) {
  if (now.counting) state.toggled.push(vertex);
  else if (now.mayMove) await play(vertex);
}

async function play(vertex) {
  add((await ask("play", { game: state.game, vertex })).move);
}

async function refresh() {
  keep();
  position.abort();
  position = new AbortController();
  const { game } = state;
  const facts = await ask("board", { game });
  const decided = Boolean(state.result) && !state.main;
  const counting = facts.over && atEnd() && !(decided && !state.counted);
  const ended = atEnd() && (decided || facts.over);
  const thinking = atEnd() && !ended && Boolean(state.human) && facts.to_move !== state.human;
  now = { counting, mayMove: !thinking && !counting && !(ended && state.human) };
  const { size, rollouts } = modelNamed(game.model);
  board.draw(facts.board);
  board.allow(now.mayMove ? facts.to_move : null, size, options.margin);
  showGame({ ...now, toMove: facts.to_move, ended, thinking, rollouts });

  const { signal } = position;
  if (thinking) answer(signal, facts.to_move).catch(report);
  if (counting) count(signal).catch(report);
  else if (state.view && !document.hidden) look(signal).catch(report);
  plot(!state.human || Boolean(state.result) || Boolean(state.view)).catch(report);
}

function answer(signal, colour) {
  return listen("reply", { game: state.game, level: state.level }, signal, ({ vertex }) =>
    change(async () => {
      if (signal.aborted) return;
      if (vertex !== "resign") await play(vertex);
      else if (state.main) await play("pass");
      else resign(colour);
    }),
  );
}

export function resign(colour) {
  Object.assign(state, { result: colour === "B" ? "W+R" : "B+R", counted: false });
}

function count(signal) {
  return listen("count", { game: state.game, toggled: state.toggled }, signal, (news) => {
    board.draw(news.board);
    showNews(news);
    showStatus(resultText(news.result));
    if (state.main) return;
    Object.assign(state, { result: news.result, counted: true });
    $("resign").disabled = true;
    keep();
    plot(true).catch(report);
  });
}

function look(signal) {
  const { game, view, plane, mixing } = state;
  return listen("look", { game, view, plane, mixing }, signal, (news) => {
    if (news.board) board.draw(news.board);
    showNews(news);
  });
}

// The graph would give the game away, so it is shown only with a view, or when there is no contest.
async function plot(wanted) {
  const game = { ...state.game, cursor: 0 };
  const key = wanted && game.moves.length ? JSON.stringify(game) : null;
  $("history").hidden = !key;
  if (key === plotting.key) return;
  plotting.controller.abort();
  plotting = { key, controller: new AbortController() };
  if (!key) return;
  await listen("graph", { game }, plotting.controller.signal, ({ graph, done }) => {
    $("graph").innerHTML = graph;
    $("graph").ariaBusy = !done;
  });
}
