// The rules of 2048. `cells` are the tiles' exponents, row by row, with 0 for no tile.

export const GOAL = 11;
const FOUR = [0, 1, 2, 3];
// The cell at each place of a line, counted from the side that the tiles slide to.
const CELL_AT = {
  U: (line, place) => 4 * place + line,
  D: (line, place) => 4 * (3 - place) + line,
  L: (line, place) => 4 * line + place,
  R: (line, place) => 4 * line + 3 - place,
};

// The cells after a move, its points, and where each tile goes; or null if nothing moves.
export function slide(cells, direction) {
  const move = { cells: cells.map(() => 0), points: 0, targets: {}, merged: [] };
  for (const line of FOUR) {
    const places = FOUR.map((place) => CELL_AT[direction](line, place));
    let filled = 0;
    for (const from of places.filter((cell) => cells[cell])) {
      const ahead = places[filled - 1];
      const merges = move.cells[ahead] === cells[from] && !move.merged.includes(ahead);
      const to = merges ? ahead : places[filled++];
      move.targets[from] = to;
      move.cells[to] = cells[from] + merges;
      if (!merges) continue;
      move.merged.push(to);
      move.points += 2 ** move.cells[to];
    }
  }
  return move.cells.some((exponent, cell) => exponent !== cells[cell]) ? move : null;
}

// Returns the cell that it is put on.
export function addTile(cells) {
  const empty = [...cells.keys()].filter((cell) => !cells[cell]);
  const cell = empty[Math.floor(Math.random() * empty.length)];
  cells[cell] = Math.random() < 0.1 ? 2 : 1;
  return cell;
}

export const isWon = (cells) => cells.includes(GOAL);
export const isOver = (cells) => isWon(cells) || ![..."UDLR"].some((way) => slide(cells, way));
