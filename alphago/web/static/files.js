// Beginning, loading and saving games.

import { html } from "./dom.js";
import { ask } from "./server.js";
import { textOf, write } from "./sgf.js";
import { modelNamed, options } from "./state.js";
import { mainEnd } from "./tree.js";
import { resultText } from "./words.js";

function begin(game, fields) {
  const blank = { at: 0, human: "", own: false, tool: "play", teaching: null, mixing: null };
  Object.assign(game, blank, fields, { serial: game.serial + 1 });
}

export const mayReplace = (game) =>
  !game.unsaved || confirm("This game has changes that are not saved. Replace it?");

export async function newGame(game, { model, human, level, rules, komi, handicap }) {
  const { nodes } = await ask("new", { model, rules, komi: Number(komi), handicap: Number(handicap) });
  for (const colour of human ? "BW" : "") {
    nodes[0].props[`P${colour}`] = [colour === human ? "You" : "AlphaGo"];
  }
  const file = { games: [], number: 0, file: "game.sgf", unsaved: false };
  begin(game, { ...file, nodes, size: modelNamed(model).size, model, human, level, own: true });
}

async function open(game, number) {
  const { nodes, size } = await ask("open", new Blob([game.games[number].text]));
  const fitting = options.models.filter((model) => model.size === size).map(({ name }) => name);
  const model = fitting.includes(game.model) ? game.model : (fitting[0] ?? "");
  const result = textOf(nodes[0].props, "RE").trim();
  if (result) Object.assign(nodes[mainEnd({ nodes })], { result, recorded: true });
  begin(game, { nodes, size, model, number });
}

// Of a collection, the first game that can be shown is opened.
export async function load(game, file) {
  try {
    if (file.size > options.upload) throw new Error(`the file is over ${options.upload >> 20} MB`);
    Object.assign(game, await ask("load", file), { file: file.name, unsaved: false });
    const faults = [];
    for (const number of game.games.slice(0, 20).keys()) {
      await open(game, number).catch((fault) => faults.push(fault));
      if (faults.length === number) return;
    }
    throw faults[0];
  } catch (error) {
    throw new Error(`${file.name}: ${error.message}`);
  }
}

// RE is the main line's, so any other result that was reached here becomes its node's name.
function record({ nodes, own }) {
  const withResult = (node, id) =>
    node?.result && node.added && !(own && id === mainEnd({ nodes }))
      ? { ...node, props: { N: [resultText(node.result)], ...node.props } }
      : node;
  return write(nodes.map(withResult));
}

// The game that is left keeps its changes.
export async function switchGame(game, number) {
  game.games[game.number].text = record(game);
  await open(game, number);
}

// All the games of a collection are written. It needs no server.
export function save(game) {
  const texts = game.games.map(({ text }) => text);
  texts[game.number] = record(game);
  const href = URL.createObjectURL(new Blob(texts, { type: "application/x-go-sgf" }));
  html("a", { href, download: game.file }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  game.unsaved = false;
}
