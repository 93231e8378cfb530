// The dialog for a new game. It remembers its choices.

import { $, fill } from "./dom.js";
import { modelNamed, options } from "./state.js";

const KEY = "alphago-choices-1";
const form = $("new").elements;

export const choices = () => Object.fromEntries(new FormData($("new")));

function offerModel() {
  const { handicap, komi } = modelNamed(form.model.value);
  const stones = [...Array(handicap + 1).keys()].filter((count) => count !== 1);
  fill(form.handicap, stones.map((count) => [count, count ? `${count} stones` : "None"]));
  form.komi.value = komi;
}

// The model comes first, since it decides what else is on offer.
function recall() {
  for (const [name, value] of Object.entries(JSON.parse(localStorage.getItem(KEY) ?? "{}"))) {
    const offered = form[name].options && [...form[name].options].map((option) => option.value);
    if (!offered || offered.includes(value)) form[name].value = value;
    if (name === "model") offerModel();
  }
}

export function onStart(handle) {
  $("new").onsubmit = ({ submitter }) => {
    if (submitter.value !== "start") return;
    localStorage.setItem(KEY, JSON.stringify(choices()));
    handle(choices());
  };
}

fill(form.model, options.models.map(({ name, size }) => {
  const board = `${size}x${size}`;
  return [name, name.endsWith(board) ? name : `${name} (${board})`];
}));
fill(form.level, options.levels.map((level) => [level, level]));
fill(form.rules, options.rules.map((name) => [name, name]));
form.level.selectedIndex = 3;
form.model.onchange = offerModel;
form.handicap.onchange = () => {
  form.komi.value = Number(form.handicap.value) ? 0.5 : modelNamed(form.model.value).komi;
};
offerModel();
recall();
$("open-new").onclick = () => $("setup").showModal();
