// SGF's way of writing things. A node's `props` hold values as a record has them, with their escapes.
// A place is [column, row], from the top left.

const COLUMNS = "ABCDEFGHJKLMNOPQRST";

export const pointOf = (place) => String.fromCharCode(...place.map((n) => 97 + n));
export const vertexOf = ([column, row], size) => COLUMNS[column] + (size - row);
export const placeOfVertex = (vertex, size) =>
  vertex === "pass" ? null : [COLUMNS.indexOf(vertex[0]), size - Number(vertex.slice(1))];

// Null for a pass, or for anything else that is not on the board.
export function placeOf(point, size) {
  const place = [...point.replace(/\s/g, "").toLowerCase()].map((c) => c.charCodeAt() - 97);
  return place.length === 2 && place.every((n) => n >= 0 && n < size) ? place : null;
}

// From values such as "aa", or the rectangle "aa:cc".
export function placesOf(values = [], size) {
  return values.flatMap((value) => {
    const corners = value.split(":").map((point) => placeOf(point, size));
    if (!corners.every(Boolean)) return [];
    const [columns, rows] = [0, 1].map((axis) => {
      const [low, high] = [Math.min, Math.max].map((end) => end(...corners.map((c) => c[axis])));
      return Array.from({ length: high - low + 1 }, (_, n) => low + n);
    });
    return columns.flatMap((column) => rows.map((row) => [column, row]));
  });
}

export const escaped = (text) => text.replace(/[\\\]]/g, "\\$&");
export const unescaped = (value) => value.replace(/\\(?:\r\n|\n\r|[\r\n]|([^]))/g, "$1");
export const textOf = (props, name) => (props[name] ?? []).map(unescaped).join("\n");

// With no values, the property goes.
export function setValues(props, name, values) {
  if (values.length) props[name] = values;
  else delete props[name];
}

export function write(nodes) {
  const parts = [];
  const waiting = [")", 0, "("];
  while (waiting.length) {
    const next = waiting.pop();
    if (typeof next === "string") {
      parts.push(next);
      continue;
    }
    const { props, children } = nodes[next];
    parts.push(";", ...Object.entries(props).map(([name, all]) => `${name}[${all.join("][")}]`), "\n");
    if (children.length === 1) waiting.push(children[0]);
    else for (const child of children.toReversed()) waiting.push(")", child, "(");
  }
  return `${parts.join("")}\n`;
}
