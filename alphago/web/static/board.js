// The pointer over the board. The board itself is drawn by the server.

const LETTERS = "ABCDEFGHJKLMNOPQRST";
const [goban, board, ghost, pending] = ["goban", "board", "ghost", "pending"].map((id) =>
  document.getElementById(id),
);
let shape = { size: 19, margin: 0 };
let colour = null; // Of the stone that a click would put down.

export function draw(svg) {
  board.innerHTML = svg; // Holds nothing but our own numbers and shapes.
}

export function allow(toMove, size, margin) {
  colour = toMove;
  shape = { size, margin };
  ghost.hidden = true;
  settle();
}

export function settle() {
  pending.hidden = true;
}

const span = () => shape.size - 1 + 2 * shape.margin;

function placeOf(event) {
  const box = goban.getBoundingClientRect();
  const [column, row] = [event.clientX - box.left, event.clientY - box.top].map((pixels) =>
    Math.round((pixels / box.width) * span() - shape.margin),
  );
  if (Math.min(column, row) < 0 || Math.max(column, row) >= shape.size) return null;
  const vertex = LETTERS[column] + (shape.size - row);
  return { column, row, vertex, taken: Boolean(board.querySelector(`[data-vertex=${vertex}]`)) };
}

function put(stone, place) {
  const share = (units) => `${(100 * units) / span()}%`;
  stone.hidden = !colour || !place || place.taken;
  if (stone.hidden) return;
  stone.className = `loose ${colour}`;
  stone.style.left = share(place.column + shape.margin);
  stone.style.top = share(place.row + shape.margin);
  stone.style.width = share(0.96);
}

// The stone is shown before the server has been asked whether it is legal.
export function onClick(handle) {
  goban.addEventListener("click", (event) => {
    const place = placeOf(event);
    if (!place) return;
    put(pending, place);
    handle(place.vertex);
  });
}

goban.addEventListener("pointermove", (event) => {
  put(ghost, event.pointerType === "mouse" ? placeOf(event) : null);
});
goban.addEventListener("pointerleave", () => put(ghost, null));
