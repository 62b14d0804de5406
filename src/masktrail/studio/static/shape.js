// A mask as paths on pixel edges, so that it is exact at any zoom.
// Its `edges` are the starts and stops of its runs, in the frame read column by column.

const paths = new WeakMap();

export function covers(instance, x, y, height) {
  const [x0, y0, x1, y1] = instance.box;
  if (!instance.edges) return x0 <= x && x < x1 && y0 <= y && y < y1;
  if (y < 0 || y >= height) return false;
  const offset = Math.floor(x) * height + Math.floor(y);
  return instance.edges.findIndex((edge) => edge > offset) % 2 === 1;
}

// The `outline`, whether it is `solid`, and the x of its `peak`.
export function pathsOf(instance, height) {
  if (!paths.has(instance))
    paths.set(instance, instance.edges ? traced(instance.edges, height) : boxed(instance.box));
  return paths.get(instance);
}

function boxed([x0, y0, x1, y1]) {
  const outline = new Path2D();
  outline.rect(x0, y0, x1 - x0, y1 - y0);
  return { outline, peak: (x0 + x1) / 2 };
}

function traced(edges, height) {
  const columns = byColumn(edges, height);
  const links = new Map();
  const corner = (x, y) => x * (height + 1) + y;
  const link = (from, to) => links.set(from, [to, ...(links.get(from) ?? [])]);
  for (const x of new Set([...columns.keys()].flatMap((column) => [column, column + 1]))) {
    const [left, right] = [columns.get(x - 1) ?? [], columns.get(x) ?? []];
    // The outline runs clockwise: to the right above a run, and to the left below it.
    right.forEach((y, place) =>
      place % 2 ? link(corner(x + 1, y), corner(x, y)) : link(corner(x, y), corner(x + 1, y)),
    );
    const rows = [...new Set([...left, ...right])].sort((a, b) => a - b);
    const inside = (column, y) => column.findIndex((row) => row > y) % 2 === 1;
    rows.slice(0, -1).forEach((y, place) => {
      const [top, bottom] = [corner(x, y), corner(x, rows[place + 1])];
      if (inside(left, y) !== inside(right, y)) inside(left, y) ? link(top, bottom) : link(bottom, top);
    });
  }
  const outline = new Path2D();
  const position = (at) => [Math.floor(at / (height + 1)), at % (height + 1)];
  for (const [start, ways] of links) {
    if (!ways.length) continue;
    outline.moveTo(...position(start));
    for (let at = ways.pop(); at !== undefined; at = links.get(at).pop()) outline.lineTo(...position(at));
    outline.closePath();
  }
  const top = Math.min(...[...columns.values()].map(([first]) => first));
  const highest = [...columns.keys()].filter((x) => columns.get(x)[0] === top);
  return { outline, solid: true, peak: highest[highest.length >> 1] };
}

// For each column, the rows at which the mask starts and stops in turn.
function byColumn(edges, height) {
  const columns = new Map();
  for (let place = 0; place < edges.length; place += 2) {
    for (let x = Math.floor(edges[place] / height); x * height < edges[place + 1]; x++) {
      if (!columns.has(x)) columns.set(x, []);
      columns
        .get(x)
        .push(Math.max(edges[place] - x * height, 0), Math.min(edges[place + 1] - x * height, height));
    }
  }
  return columns;
}
