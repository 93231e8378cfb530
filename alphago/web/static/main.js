// The Go page: controls ask for changes, and after each the whole page is drawn from the state.

import { drawBoard, onBoardClick } from "./board.js";
import { drawBranches, onBranchClick } from "./branches.js";
import { $, fill, html } from "./dom.js";
import * as edits from "./edits.js";
import { Errands, wantsReview } from "./errands.js";
import * as files from "./files.js";
import { drawGraph, onGraphClick } from "./graph.js";
import { showMixing, showPanel } from "./panel.js";
import { choices, onStart } from "./setup.js";
import { afterEveryChange, change, options, state } from "./state.js";
import { descendants } from "./tree.js";

const errands = new Errands(draw);

function draw() {
  drawBoard(errands.analysis.news);
  showPanel(errands.analysis.news, errands.trouble);
  drawBranches();
  $("history").hidden = !wantsReview();
  if (wantsReview()) drawGraph();
}

afterEveryChange(() => {
  if (!state.nodes) return;
  errands.follow();
  draw();
});

const set = (fields) => change((game) => Object.assign(game, fields));
const stepping = (nodes) => (game) => edits.step(game, nodes);

const buttons = {
  first: stepping(-Infinity),
  back: stepping(-1),
  forward: stepping(1),
  last: stepping(Infinity),
  pass: (game) => edits.play(game, "pass"),
  undo: edits.undo,
  resign: edits.resign,
  promote: edits.promote,
  rejoin: edits.rejoin,
  turn: edits.switchTurn,
  mistake: edits.nextMistake,
  save: files.save,
  delete: (game) => {
    const following = descendants(game, game.at).length - 1;
    const question = `Delete this node${following ? ` and the ${following} after it` : ""}?`;
    if (game.at > 0 && confirm(question)) edits.remove(game, game.at);
  },
};
for (const [id, action] of Object.entries(buttons)) $(id).onclick = () => change(action);

const keys = {
  Home: buttons.first,
  End: buttons.last,
  ArrowLeft: buttons.back,
  ArrowRight: buttons.forward,
  PageUp: stepping(-10),
  PageDown: stepping(10),
  ArrowUp: (game) => edits.sidestep(game, -1),
  ArrowDown: (game) => edits.sidestep(game, 1),
  m: buttons.mistake,
};
document.onkeydown = (event) => {
  const elsewhere = $("setup").open || event.target.matches("#lambda, select, textarea");
  if (event.key === "Escape") event.target.blur();
  if (elsewhere || event.altKey || event.metaKey || event.ctrlKey || !keys[event.key]) return;
  event.preventDefault();
  change(keys[event.key]);
};
// A control that kept the focus would keep the arrow keys too.
$("side").addEventListener("change", ({ target }) => target.matches("select") && target.blur());
$("lambda").onpointerup = () => $("lambda").blur();

// What was clicked may be gone by the time that its change has its turn.
function inThisGame(action) {
  const { serial } = state;
  return change((game) => game.serial === serial && action(game));
}
const visit = (id) => inThisGame((game) => game.nodes[id] && edits.goTo(game, id));
onBoardClick((place) => inThisGame((game) => edits.click(game, place)));
onBranchClick(visit);
onGraphClick(visit);
$("comment").oninput = () => {
  const [id, text] = [state.at, $("comment").value];
  inThisGame((game) => game.nodes[id] && edits.comment(game, id, text));
};
for (const button of $("tools").querySelectorAll("[value]")) {
  button.onclick = () => set({ tool: button.value });
}

const views = options.views.toSorted(([a], [b]) => (b === "q") - (a === "q"));
for (const [view, textContent] of [["", "Board"], ...views]) {
  $("views").append(html("button", { value: view, textContent, onclick: () => set({ view }) }));
}
fill($("plane"), options.planes.map((name, plane) => [plane, `${plane}: ${name}`]));
$("plane").onchange = () => set({ plane: Number($("plane").value) });
$("territory").onchange = () => set({ territory: $("territory").checked });
$("lambda").oninput = () => showMixing($("lambda").value);
$("lambda").onchange = () => set({ mixing: Number($("lambda").value) });

function replaceGame(action) {
  return change(async (game) => {
    if (!files.mayReplace(game)) return;
    await action(game);
    for (const box of [window, $("side")]) box.scrollTo(0, 0);
  });
}
onStart((chosen) => replaceGame((game) => files.newGame(game, chosen)));
$("open-file").onclick = () => $("file").click();
$("file").onchange = async () => {
  const [file] = $("file").files;
  if (file) await replaceGame((game) => files.load(game, file));
  $("file").value = "";
};
$("games").onchange = ({ target: { value } }) => change((game) => files.switchGame(game, Number(value)));

document.onvisibilitychange = () => set({});
window.onresize = () => state.nodes && drawBranches();
window.onbeforeunload = (event) => {
  if (state.unsaved) event.preventDefault();
};
change((game) => game.nodes ?? files.newGame(game, choices()));
