// The board. The server draws its stones and views, and marks and lines are drawn over that here.

import { $, svg } from "./dom.js";
import { SHAPES } from "./edits.js";
import { placeOf, placeOfVertex, placesOf, unescaped, vertexOf } from "./sgf.js";
import { facts, options, state } from "./state.js";
import { mistakeAt, moveAt, other, situation, toMove } from "./tree.js";

const OUTLINES = {
  TR: "m0-.3l.27.46h-.54z",
  SQ: "m-.23-.23h.46v.46h-.46z",
  CR: "m-.26 0a.26.26 0 0 0 .52 0a.26.26 0 0 0-.52 0",
  MA: "m-.22-.22l.44.44m0-.44l-.44.44",
};
let picture = ""; // The server's, as it was last drawn.
let lines = {}; // The search's line after each candidate.
let hovered = null; // The place under a mouse.

const span = () => state.size - 1 + 2 * options.margin;

function stoneAt(place) {
  const stone = $("board").querySelector(`[data-vertex=${vertexOf(place, state.size)}]`);
  return stone ? (stone.classList.contains("black") ? "B" : "W") : "";
}

const disc = ([cx, cy], r, kind) => svg("circle", { cx, cy, r, class: kind });
const label = ([x, y], text, kind) => svg("text", { x, y, dy: ".35em", class: kind }, text);

function marks() {
  const { props, children } = state.nodes[state.at];
  const shapes = SHAPES.flatMap((name) =>
    placesOf(props[name], state.size).map((place) =>
      svg("path", { d: `M${place}${OUTLINES[name]}`, class: `mark ${name} on${stoneAt(place)}` }),
    ),
  );
  const labels = (props.LB ?? []).flatMap((value) => {
    const [place, text] = [placeOf(value.slice(0, 2), state.size), unescaped(value.slice(3))];
    if (!place) return [];
    const clearing = stoneAt(place) ? [] : [disc(place, 0.38, "clearing")];
    return [...clearing, label(place, text.slice(0, 4), `mark LB on${stoneAt(place)}`)];
  });
  const forks = (children.length > 1 ? children : []).flatMap((id) => {
    const move = moveAt(state, id);
    const place = move && placeOfVertex(move.vertex, state.size);
    return place && !state.view ? [disc(place, 0.17, `fork ${move.colour}`)] : [];
  });
  return [...forks, ...shapes, ...labels];
}

// As in a book, captured stones stay, and a point keeps its first number.
function numbered(line) {
  const colours = [toMove(state, state.at), other(toMove(state, state.at))];
  return line.flatMap((vertex, n) => {
    const [place, colour] = [placeOfVertex(vertex, state.size), colours[n % 2]];
    if (!place || line.indexOf(vertex) < n) return [];
    return [disc(place, 0.47, `numbered ${colour}`), label(place, n + 1, `on${colour}`)];
  });
}

function lesson() {
  const mistake = state.teaching !== null && mistakeAt(state, state.teaching);
  if (!mistake) return [];
  const place = !mistake.best.includes(mistake.vertex) && placeOfVertex(mistake.vertex, state.size);
  return [...numbered(mistake.best), ...(place ? [disc(place, 0.44, "played")] : [])];
}

// A stone that is not on the board yet: under the mouse, or until the server has seen it.
function loose(element, place) {
  const placed = { AB: "B", AW: "W", play: situation(state).mayMove && toMove(state, state.at) };
  element.hidden = !placed[state.tool] || !place || Boolean(stoneAt(place));
  if (element.hidden) return;
  const share = (units) => `${(100 * units) / span()}%`;
  element.className = `loose ${placed[state.tool]}`;
  [element.style.left, element.style.top] = place.map((n) => share(n + options.margin));
  element.style.width = share(0.96);
}

function drawOver() {
  const line = hovered && state.tool === "play" && lines[vertexOf(hovered, state.size)];
  const stones = line ? numbered(line) : lesson();
  $("over").setAttribute("viewBox", `${-options.margin} ${-options.margin} ${span()} ${span()}`);
  $("over").replaceChildren(...(stones.length ? stones : marks()));
  $("goban").classList.toggle("lined", stones.length > 0);
  loose($("ghost"), line ? null : hovered);
}

export function drawBoard(news) {
  const latest = news.board ?? facts?.board ?? "";
  if (latest !== picture) $("board").innerHTML = picture = latest; // Only our numbers and shapes.
  lines = news.lines ?? {};
  if (hovered && Math.max(...hovered) >= state.size) hovered = null;
  drawOver();
}

function placeUnder(event) {
  const box = $("goban").getBoundingClientRect();
  const place = [event.clientX - box.left, event.clientY - box.top].map((pixels) =>
    Math.round((pixels / box.width) * span() - options.margin),
  );
  return place.every((n) => n >= 0 && n < state.size) ? place : null;
}

export function onBoardClick(handle) {
  $("goban").onclick = async (event) => {
    const place = state.nodes && placeUnder(event);
    if (!place) return;
    loose($("pending"), place);
    await handle(place);
    $("pending").hidden = true;
  };
}

$("goban").onpointermove = $("goban").onpointerleave = (event) => {
  const place = event.type === "pointermove" && event.pointerType === "mouse" ? placeUnder(event) : null;
  if (!state.nodes || String(place) === String(hovered)) return;
  hovered = place;
  drawOver();
};
