// The 2048 page. The game is played here, and the server gives only hints.

import { addTile, isOver, isWon, slide } from "./2048-rules.js";
import { $, complain, fill, html, percent } from "./dom.js";
import { ask } from "./server.js";

const KEY = "alphago-2048-1";
const NAMES = { U: "↑ Up", D: "↓ Down", L: "← Left", R: "→ Right" };
const LEAST_SWIPE = 24; // Pixels.

const { tile_models: models } = await ask("options");
const state = { cells: null, speed: 5, ...JSON.parse(sessionStorage.getItem(KEY) ?? "{}") };
if (!models.includes(state.model)) state.model = models[0];
let playing = null; // While it plays by itself, a token of that spell of play.
let tiles = []; // The element on each cell.

const pause = () => 1000 * 0.62 ** state.speed - 8; // Milliseconds between its own moves.

function place(tile, cell) {
  tile.style.setProperty("--row", Math.floor(cell / 4));
  tile.style.setProperty("--column", cell % 4);
  tile.dataset.cell = cell;
}

function newTile(cell, fresh) {
  const tile = html("div", { className: fresh ? "tile fresh" : "tile" });
  tile.append(html("div", { textContent: 2 ** state.cells[cell] }));
  tile.style.setProperty("--exponent", state.cells[cell]);
  place(tile, cell);
  $("tiles").append(tile);
  return tile;
}

function layOut() {
  $("tiles").replaceChildren();
  tiles = state.cells.map((exponent, cell) => exponent && newTile(cell, false));
}

// Tiles that merge slide under the new one, and are taken away at the next move.
function animate({ targets, merged }, added) {
  for (const tile of document.querySelectorAll(".tile.gone")) tile.remove();
  const before = tiles;
  tiles = [];
  for (const [from, to] of Object.entries(targets)) {
    place((tiles[to] = before[from]), to);
    before[from].classList.toggle("gone", merged.includes(to));
  }
  for (const cell of [...merged, added]) tiles[cell] = newTile(cell, true);
}

function showAdvice({ move, directions = {} } = {}) {
  const rows = Object.entries(NAMES).map(([way, name]) => {
    const known = directions[way];
    const figures = known ? [percent(known.prior, 1), known.value?.toFixed(3), known.visits] : [];
    const row = html("tr", { className: way === move ? "chosen" : "" });
    const texts = [name, ...[0, 1, 2].map((column) => figures[column] ?? "–")];
    row.append(...texts.map((textContent) => html("td", { textContent })));
    return row;
  });
  $("advice").tBodies[0].replaceChildren(...rows);
}

function show() {
  sessionStorage.setItem(KEY, JSON.stringify(state));
  const over = isOver(state.cells);
  if (over) playing = null;
  const verdict = isWon(state.cells) ? "2048! The game is won." : "No move is left.";
  $("score").textContent = state.score.toLocaleString("en");
  $("status").textContent = `Move ${state.moves}. ${over ? verdict : "Use the arrow keys, or swipe."}`;
  Object.assign($("banner"), { textContent: verdict, hidden: !over });
  $("hint").disabled = $("auto").disabled = over;
  $("auto").textContent = playing ? "Pause" : "Play by itself";
  $("grid").style.setProperty("--slide", `${Math.min(playing ? pause() / 2 : 100, 100)}ms`);
}

function move(direction) {
  const made = !isOver(state.cells) && slide(state.cells, direction);
  if (!made) return;
  Object.assign(state, { cells: made.cells, score: state.score + made.points, moves: state.moves + 1 });
  animate(made, addTile(state.cells));
  show();
}

function moveByHand(direction) {
  playing = null;
  showAdvice();
  move(direction);
  show();
}

// Gives the search's move, unless the board has changed in the meantime.
async function advise() {
  const { cells, model } = state;
  const advice = await ask("hint", { cells, model });
  if (cells !== state.cells) return null;
  showAdvice(advice);
  return advice.move;
}

async function playOrPause() {
  const spell = (playing = playing ? null : {});
  show();
  while (spell && playing === spell) {
    const direction = await advise().catch((error) => {
      playing = null;
      complain(error.message);
      show();
    });
    await new Promise((resolve) => setTimeout(resolve, pause()));
    if (playing === spell && direction) move(direction);
  }
  if (!playing) showAdvice();
}

function restart() {
  playing = null;
  Object.assign(state, { cells: Array(16).fill(0), score: 0, moves: 0 });
  addTile(state.cells);
  addTile(state.cells);
  layOut();
  showAdvice();
  show();
}

$("hint").onclick = () => advise().catch((error) => complain(error.message));
$("auto").onclick = playOrPause;
$("restart").onclick = () => {
  if (!state.moves || isOver(state.cells) || confirm("Give up this game, and start another?")) restart();
};
fill($("model"), models.map((name) => [name, name]));
for (const id of ["speed", "model"]) {
  $(id).value = state[id];
  $(id).oninput = () => {
    state[id] = $(id).value;
    show();
  };
}
$("speed").onpointerup = $("model").onchange = ({ target }) => target.blur();

document.onkeydown = (event) => {
  if (event.altKey || event.metaKey || event.ctrlKey || event.target.matches("input, select")) return;
  const direction = event.key.match(/^Arrow(.)/)?.[1];
  if (direction) moveByHand(direction);
  else if (event.key === "h") $("hint").click();
  else if (event.key === "p") $("auto").click();
  else return;
  event.preventDefault();
};

$("grid").onpointerdown = (start) => {
  $("grid").setPointerCapture(start.pointerId);
  $("grid").onpointerup = (end) => {
    const [across, down] = [end.clientX - start.clientX, end.clientY - start.clientY];
    if (Math.hypot(across, down) < LEAST_SWIPE) return;
    moveByHand(Math.abs(across) > Math.abs(down) ? "LR"[+(across > 0)] : "UD"[+(down > 0)]);
  };
};

$("cells").append(...Array.from({ length: 16 }, () => html("div")));
if (state.cells) {
  layOut();
  showAdvice();
  show();
} else {
  restart();
}
