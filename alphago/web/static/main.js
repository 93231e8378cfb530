// The controls.

import * as board from "./board.js";
import { change, modelNamed, options, put, report, resign } from "./flow.js";
import { $, fill, showMixing } from "./panel.js";
import { ask, send } from "./server.js";
import { begin, goTo, rejoin, shared, state, undo } from "./state.js";

const form = $("new").elements;

function offerModel() {
  const { handicap, komi } = modelNamed(form.model.value);
  const stones = [...Array(handicap + 1).keys()].filter((count) => count !== 1);
  fill(form.handicap, stones.map((count) => [count, count ? `${count} stones` : "None"]));
  form.komi.value = komi;
}

async function newGame() {
  const [model, human, level] = [form.model.value, form.human.value, form.level.value];
  const [komi, handicap] = [Number(form.komi.value), Number(form.handicap.value)];
  const terms = { model, komi, handicap, rules: form.rules.value };
  const nameOf = (colour) => (human ? (colour === human ? "You" : "AlphaGo") : "");
  begin(await ask("new", terms), { human, level, black: nameOf("B"), white: nameOf("W") });
}

async function load(file) {
  try {
    if (file.size > options.upload) throw new Error(`the file is over ${options.upload >> 20} MB`);
    const route = `load?model=${encodeURIComponent(state.game.model)}`;
    const { game, info, comments } = await ask(route, file);
    const [black, white] = [[info.PB, info.BR], [info.PW, info.WR]].map((parts) =>
      parts.filter(Boolean).join(" "),
    );
    begin(game, { black, white, comments, result: info.RE ?? "", counted: false });
  } catch (error) {
    throw new Error(`${file.name}: ${error.message}`);
  }
}

async function save() {
  const { game, black, white } = state;
  const comments = Object.entries(state.comments).filter(([move]) => move <= shared());
  const result = state.main ? "" : state.result;
  const body = { game, black, white, result, comments: Object.fromEntries(comments) };
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await (await send("save", body)).blob());
  link.download = "game.sgf";
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

const actions = {
  first: () => goTo(0),
  back: () => goTo(state.game.cursor - 1),
  forward: () => goTo(state.game.cursor + 1),
  last: () => goTo(Infinity),
  pass: () => put("pass"),
  resign: () => {
    resign(state.human);
    goTo(Infinity);
  },
  undo,
  rejoin,
};
for (const [id, action] of Object.entries(actions)) $(id).onclick = () => change(action);

const keys = {
  Home: actions.first,
  End: actions.last,
  ArrowLeft: actions.back,
  ArrowRight: actions.forward,
  ArrowUp: () => goTo(state.game.cursor - 10),
  ArrowDown: () => goTo(state.game.cursor + 10),
};
document.onkeydown = (event) => {
  const elsewhere = $("setup").open || event.target.matches("#lambda, #plane");
  if (elsewhere || event.altKey || event.metaKey || !keys[event.key]) return;
  event.preventDefault();
  change(keys[event.key]);
};
document.onvisibilitychange = () => state.view && change(() => {});

board.onClick((vertex) => change(() => put(vertex)));
$("plot").onclick = (event) => {
  const box = $("plot").getBoundingClientRect();
  const share = (event.clientX - box.left) / box.width;
  change(() => goTo(Math.round(share * state.game.moves.length)));
};

for (const [view, title] of [["", "Board"], ...options.views]) {
  const button = Object.assign(document.createElement("button"), { value: view });
  button.textContent = title;
  button.onclick = () => change(() => (state.view = view));
  $("views").append(button);
}
fill($("plane"), options.planes.map((name, plane) => [plane, `${plane}: ${name}`]));
$("plane").onchange = ({ target: { value } }) => change(() => (state.plane = Number(value)));
$("lambda").oninput = () => showMixing($("lambda").value);
$("lambda").onchange = ({ target: { value } }) => change(() => (state.mixing = Number(value)));

$("save").onclick = () => save().catch(report);
$("open-file").onclick = () => $("file").click();
$("file").onchange = () => {
  const [file] = $("file").files;
  if (file) change(() => load(file).finally(() => ($("file").value = "")));
};

fill(form.model, options.models.map(({ name, size }) => {
  const board = `${size}x${size}`;
  return [name, name.endsWith(board) ? name : `${name} (${board})`];
}));
fill(form.level, options.levels.map((level) => [level, level]));
fill(form.rules, options.rules.map((name) => [name, name]));
form.level.selectedIndex = 2;
form.model.onchange = offerModel;
offerModel();
$("open-new").onclick = () => $("setup").showModal();
$("new").onsubmit = (event) => {
  if (event.submitter.value === "start") change(newGame);
};

change(() => (state.game ? null : newGame()));
