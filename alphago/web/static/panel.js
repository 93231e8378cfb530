// Everything beside the board. Words from a record are only ever set as text.

import { atEnd, moveOf, shared, state, undoPoint } from "./state.js";

export const $ = (id) => document.getElementById(id);
const NAMES = { B: "Black", W: "White" };
const HOW = { R: "resignation", Resign: "resignation", T: "time", Time: "time" };
let messageTimer;

export function complain(text) {
  $("message").textContent = text;
  $("message").hidden = false;
  clearTimeout(messageTimer);
  messageTimer = setTimeout(() => ($("message").hidden = true), 6000);
}

export function fill(select, entries) {
  select.replaceChildren(...entries.map(([value, text]) => new Option(text, value)));
}

export function resultText(result) {
  const [, winner, margin] = result.match(/^([BW])\+(.+)$/) ?? [];
  if (!winner) return result === "0" ? "A draw." : `Result: ${result}`;
  return `${NAMES[winner]} wins by ${HOW[margin] ?? margin}.`;
}

export function showStatus(text) {
  const { moves, cursor } = state.game;
  const [colour, vertex] = moveOf(moves[cursor - 1] ?? "").split(" ");
  const last = cursor ? ` (${NAMES[colour]} ${vertex})` : "";
  const place = `${state.main ? "Variation, move" : "Move"} ${cursor}`;
  $("status").textContent = `${place}${atEnd() ? "" : ` of ${moves.length}`}${last}. ${text}`;
}

export function showGame({ toMove, ended, thinking, mayMove, counting, rollouts }) {
  const { moves, cursor } = state.game;
  for (const [id, colour] of [["black", "B"], ["white", "W"]]) {
    $(id).textContent = $(id).title = state[id] || NAMES[colour];
    $(id).classList.toggle("turn", colour === toMove && !ended);
  }
  if (counting) showStatus("Counting…");
  else if (ended) showStatus(resultText(state.result));
  else showStatus(thinking ? "AlphaGo is thinking…" : `${NAMES[toMove]} to play.`);
  $("first").disabled = $("back").disabled = cursor === 0;
  $("last").disabled = $("forward").disabled = atEnd();
  $("pass").disabled = !mayMove;
  $("undo").hidden = !state.human && !state.main && Boolean(state.result) && !counting;
  $("undo").disabled = undoPoint() < 0 && !(state.human && state.result);
  $("resign").hidden = !state.human || Boolean(state.main);
  $("resign").disabled = Boolean(state.result);
  $("rejoin").hidden = !state.main;
  $("comment").textContent = (cursor <= shared() && state.comments[cursor]) || "";
  $("comment").hidden = !$("comment").textContent;
  $("marker").style.left = `${(100 * cursor) / Math.max(moves.length, 1)}%`;

  for (const button of $("views").children) button.ariaPressed = button.value === state.view;
  $("plane").hidden = state.view !== "plane";
  $("plane").value = state.plane;
  $("search").hidden = !state.view || counting;
  $("mixing").hidden = !rollouts;
  for (const id of ["caption", "legend", "progress"]) $(id).replaceChildren();
}

export function showMixing(mixing) {
  $("lambda").value = mixing;
  $("lambda-value").textContent = `λ = ${Number(mixing).toFixed(2)}`;
}

export function showNews({ caption, legend, simulations, black_rate: rate, mixing }) {
  if (caption !== undefined) $("caption").textContent = caption;
  if (legend !== undefined) $("legend").innerHTML = legend;
  if (simulations === undefined) return;
  const count = simulations.toLocaleString("en");
  $("progress").textContent = `Black wins ${Math.round(100 * rate)}%, after ${count} simulations.`;
  if (!$("lambda").matches(":active")) showMixing(mixing);
}
