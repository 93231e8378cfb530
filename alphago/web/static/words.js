// Moves, results and mistakes in words.

import { percent } from "./dom.js";
import { mistakeAt, moveAt, movesTo } from "./tree.js";

export const NAMES = { B: "Black", W: "White" };
const HOW = { R: "resignation", Resign: "resignation", T: "time", Time: "time" };

export const leadText = (lead, digits = 1) =>
  lead ? `${lead > 0 ? "B" : "W"}+${Math.abs(lead).toFixed(digits)}` : "even";

export function resultText(result) {
  const [, winner, margin] = result.match(/^([BW])\+(.+)$/) ?? [];
  if (!winner) return result === "0" ? "A draw." : `Result: ${result}`;
  return `${NAMES[winner]} wins by ${HOW[margin] ?? margin}.`;
}

// With the node at the line's `end`, it says how many moves there are.
export function moveText(game, id, end = id) {
  const [number, last] = [id, end].map((at) => movesTo(game, at).length);
  const move = moveAt(game, id);
  const played = move ? ` (${NAMES[move.colour]} ${move.vertex})` : "";
  return `Move ${number}${number < last ? ` of ${last}` : ""}${played}`;
}

export function mistakeText(game, id) {
  const mistake = id !== null && mistakeAt(game, id);
  if (!mistake) return "";
  const { colour, before, after, best } = mistake;
  const loss = `takes ${NAMES[colour]}'s win rate from ${percent(before)} to ${percent(after)}`;
  return `${moveText(game, id)} ${loss}. The numbered stones are the better line: ${best.join(" ")}.`;
}
