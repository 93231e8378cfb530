// Everything beside the board, drawn from the state alone.

import { $, fill, percent } from "./dom.js";
import { textOf } from "./sgf.js";
import { facts, modelNamed, state } from "./state.js";
import * as tree from "./tree.js";
import { NAMES, leadText, mistakeText, moveText, resultText } from "./words.js";

const ABOUT = ["GN", "EV", "RO", "PC", "DT", "GC"];
let commented = ""; // The node whose comment is in the box.
let listed = ""; // The games that the list offers.

function say(id, text) {
  Object.assign($(id), { textContent: text, hidden: !text });
}

function showGame({ end, awaited, counting }, trouble) {
  const { at, nodes } = state;
  const [{ props }, { result }, turn] = [nodes[0], nodes[at], tree.toMove(state, at)];
  for (const [id, colour] of [["black", "B"], ["white", "W"]]) {
    const name = [textOf(props, `P${colour}`) || NAMES[colour], textOf(props, `${colour}R`)].join(" ");
    $(id).textContent = $(id).title = name.trim();
    $(id).classList.toggle("turn", colour === turn && !result);
    $(`${id}-captures`).textContent = `Captures: ${facts?.captures[colour] ?? 0}`;
  }
  const thinking = trouble ? "Waiting for AlphaGo." : "AlphaGo is thinking…";
  const going = counting ? "Counting…" : at === awaited ? thinking : `${NAMES[turn]} to play.`;
  const place = `${tree.isMainLine(state, at) ? "" : "Variation. "}${moveText(state, at, end)}`;
  $("status").textContent = `${place}. ${result ? resultText(result) : going}`;
  say("trouble", trouble && `Trying again: ${trouble}.`);

  const move = tree.moveAt(state, at);
  const passed = move?.vertex === "pass" && !counting ? `${NAMES[move.colour]} passed.` : "";
  say("banner", result && !nodes[at].recorded ? resultText(result) : passed);
  const handicap = facts?.handicap ? `${facts.handicap} stones` : "no handicap";
  const engine = state.model ? `Model ${state.model}.` : "There is no model for this board.";
  const level = state.human ? ` ${state.level}.` : "";
  say("terms", facts && `Komi ${facts.komi}, ${handicap}, ${facts.rules} rules. ${engine}${level}`);
  say("about", ABOUT.map((name) => textOf(props, name).trim()).filter(Boolean).join(" · "));
}

function showControls({ end, live, mayMove }) {
  const { at, games, human } = state;
  $("first").disabled = $("back").disabled = $("delete").disabled = at === 0;
  $("last").disabled = $("forward").disabled = at === end;
  $("pass").disabled = !mayMove;
  $("undo").disabled = !tree.hasResigned(state) && tree.undoable(state) === null;
  Object.assign($("resign"), { hidden: !human, disabled: !live });
  $("promote").disabled = $("rejoin").disabled = tree.isMainLine(state, at);
  $("turn").textContent = `${NAMES[tree.other(tree.toMove(state, at))]} to move`;
  for (const button of $("tools").querySelectorAll("[value]")) button.ariaPressed = button.value === state.tool;

  const titles = games.map(({ title }, number) => [number, `${number + 1}. ${title}`]);
  if (String(titles) !== listed) fill($("games"), titles);
  listed = String(titles);
  Object.assign($("games"), { hidden: games.length < 2, value: state.number });

  // While the user types, the box is ahead of the state.
  const node = `${state.serial} ${at}`;
  if (node !== commented || !$("comment").matches(":focus")) {
    $("comment").value = textOf(state.nodes[at].props, "C");
  }
  commented = node;
}

export function showMixing(mixing) {
  $("lambda").value = mixing;
  $("lambda-value").textContent = `λ = ${Number(mixing).toFixed(2)}`;
}

function showAnalysis({ counting }, { caption, legend, simulations, black_rate: rate, lead, mixing }) {
  $("analysis").hidden = !state.model;
  for (const button of $("views").children) button.ariaPressed = button.value === state.view;
  $("territory").checked = state.territory;
  Object.assign($("plane"), { hidden: state.view !== "plane", value: state.plane });
  $("mixing").hidden = !state.view || counting || !modelNamed(state.model)?.rollouts;
  say("caption", caption ?? "");
  $("legend").innerHTML = legend ?? "";
  const found = lead === undefined ? [] : [`The expected score is ${leadText(lead)}.`];
  if (simulations !== undefined) {
    found.unshift(`Black wins ${percent(rate)}, after ${simulations.toLocaleString("en")} simulations.`);
    if (!$("lambda").matches(":active")) showMixing(mixing);
  }
  say("progress", found.join(" "));
  say("lesson", mistakeText(state, state.teaching));
}

export function showPanel(news, trouble) {
  const now = tree.situation(state);
  showGame(now, trouble);
  showControls(now);
  showAnalysis(now, news);
}
