// A scene as sketch.rs writes it. Its shapes run through each other, so no order of drawing is
// right for whole faces, and the nearest face is found for each pixel.

const cross = (a, b) => [
  a[1] * b[2] - a[2] * b[1],
  a[2] * b[0] - a[0] * b[2],
  a[0] * b[1] - a[1] * b[0],
];

// A plane, or with `corners` a triangle. `axis` is the one that it most nearly faces along.
function surfaceOf(point, direction, corners) {
  const LIGHT = [0.36, 0.88, 0.3];
  const normal = scale(direction, 1 / Math.hypot(...direction));
  const sizes = normal.map(Math.abs);
  const [axis, shade] = [sizes.indexOf(Math.max(...sizes)), 0.76 + 0.3 * dot(normal, LIGHT)];
  return { normal, offset: dot(normal, point), corners, axis, shade };
}

// Whether a point is under the body: a grid that holds the top of what is over each cell.
function shelterOf(capsules, size) {
  const cell = size / 80;
  const ends = capsules.flatMap(({ from, to }) => [from, to]);
  const [x0, z0] = [0, 2].map((axis) => Math.min(...ends.map((end) => end[axis])) - 0.2 * size);
  const CELLS = 320;
  const tops = new Float32Array(CELLS * CELLS).fill(-Infinity);
  for (const { from, to, radii } of capsules) {
    const steps = clamp(Math.ceil(Math.hypot(...subtract(to, from)) / cell / 2), 1, CELLS);
    const reach = Math.ceil(radii[0] / cell);
    for (let step = 0; step <= steps; step++) {
      const [x, y, z] = mix(from, to, step / steps);
      const [column, row] = [Math.floor((x - x0) / cell), Math.floor((z - z0) / cell)];
      if (Math.max(column, row) + reach >= CELLS) continue;
      for (let i = -reach; i <= reach; i++) {
        for (let k = -reach; k <= reach; k++) {
          const at = (row + k) * CELLS + column + i;
          if (i * i + k * k <= reach * reach) tops[at] = Math.max(tops[at], y + radii[0]);
        }
      }
    }
  }
  return (x, y, z) => {
    const column = Math.floor((x - x0) / cell);
    const row = Math.floor((z - z0) / cell);
    return (
      column >= 0 && column < CELLS && row >= 0 && row < CELLS && y < tops[row * CELLS + column]
    );
  };
}

export class World {
  // Of one pane. More would slow the motion down.
  static MOST_PIXELS = 700000;

  constructor({ planes, vertices_mm, faces, simplified }) {
    const vertices = vertices_mm.map((vertex) => scale(vertex, 0.001));
    const triangles = faces.map((face) => {
      const [a, b, c] = face.map((corner) => vertices[corner]);
      return surfaceOf(a, cross(subtract(b, a), subtract(c, a)), [a, b, c]);
    });
    this.surfaces = [...planes.map((plane) => surfaceOf(...plane, null)), ...triangles];
    this.simplified = simplified;
    this.canvas = document.createElement("canvas");
  }

  // The height of the first surface under a point, or -Infinity.
  heightUnder([x, y, z]) {
    const isLeft = (a, b) => (b[2] - a[2]) * (x - a[0]) >= (b[0] - a[0]) * (z - a[2]);
    let best = -Infinity;
    for (const { normal, offset, corners: c } of this.surfaces) {
      const height = (offset - normal[0] * x - normal[2] * z) / normal[1];
      if (!(normal[1] > 0 && height <= y && height > best)) continue;
      if (!c || (isLeft(c[0], c[1]) && isLeft(c[1], c[2]) && isLeft(c[2], c[0]))) best = height;
    }
    return best;
  }

  // Draws tiled surfaces that fade out `reach` metres away. Returns whether a point is behind one.
  draw({ context, camera, palette }, pane, { tile, reach, capsules, size }) {
    const fitting = Math.sqrt(World.MOST_PIXELS / (pane.width * pane.height));
    const density = Math.min(devicePixelRatio, fitting);
    const [width, height] = [pane.width, pane.height].map((side) => Math.ceil(side * density) || 1);
    if (this.image?.width !== width || this.image.height !== height) {
      Object.assign(this.canvas, { width, height });
      this.image = new ImageData(width, height);
      // One over the depth, which is linear across a flat face.
      this.nearness = new Float32Array(width * height);
      this.seen = new Int32Array(width * height);
    }
    const focal = camera.focal * density;
    this.nearness.fill(0);
    for (let index = 0; index < this.surfaces.length; index++) this.fill(index, camera, focal);
    this.colour(camera, focal, palette, { tile, reach, isSheltered: shelterOf(capsules, size) });
    this.canvas.getContext("2d").putImageData(this.image, 0, 0);
    context.drawImage(this.canvas, pane.x, pane.y, width / density, height / density);
    return (point, margin) => {
      const seen = camera.project(point);
      if (!seen) return false;
      const [x, y] = [seen.x - pane.x, seen.y - pane.y].map((at) => Math.floor(at * density));
      return this.nearness[y * width + x] * (seen.depth - margin) > 1;
    };
  }

  // Marks the pixels in which a surface is the nearest so far.
  fill(index, { eye, right, up, back, distance }, focal) {
    const { normal, offset, corners } = this.surfaces[index];
    const { nearness, seen } = this;
    const { width, height } = this.image;
    const gap = dot(normal, eye) - offset;
    if (!(gap > 0)) return;
    let outline = [0, height].flatMap((y) => (y ? [width, 0] : [0, width]).map((x) => [x, y]));
    if (corners) {
      const near = distance / 20;
      const local = corners.map((corner) => {
        const from = subtract(corner, eye);
        return [dot(from, right), dot(from, up), -dot(from, back)];
      });
      outline = [];
      local.forEach((a, corner) => {
        const b = local[(corner + 1) % 3];
        if (a[2] >= near) outline.push(a);
        if (a[2] >= near !== b[2] >= near) outline.push(mix(a, b, (near - a[2]) / (b[2] - a[2])));
      });
      outline = outline.map(([x, y, z]) => [
        width / 2 + (focal * x) / z,
        height / 2 - (focal * y) / z,
      ]);
    }
    const rows = outline.map((corner) => corner[1]);
    const [perColumn, perRow] = [-dot(normal, right) / focal / gap, dot(normal, up) / focal / gap];
    const middle = dot(normal, back) / gap;
    const end = Math.min(Math.max(...rows), height);
    for (let y = Math.max(Math.round(Math.min(...rows)), 0) + 0.5; y < end; y++) {
      let [first, last] = [Infinity, -Infinity];
      for (let corner = 0; corner < outline.length; corner++) {
        const a = outline[corner];
        const b = outline[(corner + 1) % outline.length];
        if (a[1] <= y === b[1] <= y) continue;
        const x = a[0] + ((b[0] - a[0]) * (y - a[1])) / (b[1] - a[1]);
        first = Math.min(first, x);
        last = Math.max(last, x);
      }
      const start = middle + perRow * (y - height / 2) + perColumn * (0.5 - width / 2);
      const [row, stop] = [Math.floor(y) * width, Math.min(Math.round(last), width)];
      for (let x = Math.max(Math.round(first), 0); x < stop; x++) {
        const own = start + perColumn * x;
        if (own <= nearness[row + x]) continue;
        nearness[row + x] = own;
        seen[row + x] = index;
      }
    }
  }

  // Whether a crease or a drop lies between two pixels. Without a line there, steps look like floor.
  isEdge(at, other) {
    const { nearness, seen, surfaces } = this;
    if (seen[at] === seen[other] || !nearness[other]) return false;
    const isDrop = Math.abs(nearness[at] / nearness[other] - 1) > 0.03;
    return isDrop || dot(surfaces[seen[at]].normal, surfaces[seen[other]].normal) < 0.8;
  }

  colour({ eye, right, up, back, target }, focal, palette, { tile, reach, isSheltered }) {
    const { nearness, seen, surfaces } = this;
    const { width, height, data } = this.image;
    const [red, green, blue] = palette.solid;
    for (let row = 0, at = 0; row < height; row++) {
      const ahead = subtract(scale(up, (height / 2 - row - 0.5) / focal), back);
      for (let column = 0; column < width; column++, at++) {
        data[4 * at + 3] = 0;
        if (!nearness[at]) continue;
        const across = (column + 0.5 - width / 2) / focal;
        const x = eye[0] + (ahead[0] + across * right[0]) / nearness[at];
        const y = eye[1] + ahead[1] / nearness[at];
        const z = eye[2] + (ahead[2] + across * right[2]) / nearness[at];
        const away = Math.sqrt((x - target[0]) ** 2 + (z - target[2]) ** 2) / reach;
        if (away >= 1) continue;
        const { axis, shade, normal } = surfaces[seen[at]];
        const tiles = Math.floor((axis ? x : y) / tile) + Math.floor((axis < 2 ? z : y) / tile);
        const shadow = normal[1] > 0.1 && isSheltered(x, y, z) ? 0.78 : 1;
        const isEdge = (column && this.isEdge(at, at - 1)) || (row && this.isEdge(at, at - width));
        const light = shade * shadow * (isEdge ? 0.8 : 1) * (tiles & 1 ? 0.95 : 1);
        data[4 * at] = red * light;
        data[4 * at + 1] = green * light;
        data[4 * at + 2] = blue * light;
        data[4 * at + 3] = 600 * (1 - away);
      }
    }
  }
}
