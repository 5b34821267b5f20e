// Drawing in three dimensions on a 2D canvas. Colours are [red, green, blue] from 0 to 255.

export const css = (colour, alpha = 1) => `rgb(${colour.map(Math.round).join(" ")} / ${alpha})`;
export const lighter = (colour, share) => mix(colour, [255, 255, 255], share);

// A canvas's context, cleared, in CSS pixels and as sharp as the screen.
export function freshContext(canvas) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  const pixels = [width, height].map((length) => Math.round(length * devicePixelRatio));
  if (canvas.width !== pixels[0] || canvas.height !== pixels[1]) {
    [canvas.width, canvas.height] = pixels;
  }
  const context = canvas.getContext("2d");
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, width, height);
  context.font = "12px system-ui, sans-serif";
  context.textBaseline = "middle";
  context.textAlign = "left";
  context.lineJoin = context.lineCap = "round";
  return context;
}

// The colours that viewer.css gives an element.
export function paletteOf(element) {
  const style = getComputedStyle(element);
  const colour = (name) => {
    const hex = style.getPropertyValue(`--viewer-${name}`).trim();
    return [1, 3, 5].map((at) => Number.parseInt(hex.slice(at, at + 2), 16));
  };
  const names = "back ink tile solid shadow left right middle contact mark".split(" ");
  const palette = Object.fromEntries(names.map((name) => [name, colour(name)]));
  return { ...palette, tracks: [1, 2, 3, 4, 5, 6].map((number) => colour(`track-${number}`)) };
}

// Flat things are drawn at once. Solid ones wait for `finish`, which draws the furthest first.
export class Painter {
  constructor(context, camera, palette) {
    Object.assign(this, { context, camera, palette, solids: [] });
  }

  // Starts a path through points, broken where they pass behind the eye.
  trace(points) {
    this.context.beginPath();
    let joined = false;
    for (const point of points) {
      const seen = this.camera.project(point);
      if (seen) this.context[joined ? "lineTo" : "moveTo"](seen.x, seen.y);
      joined = Boolean(seen);
    }
  }

  line(points, colour, width) {
    this.trace(points);
    this.context.strokeStyle = colour;
    this.context.lineWidth = width;
    this.context.stroke();
  }

  polygon(points, colour) {
    if (!points.every((point) => this.camera.project(point))) return;
    this.trace(points);
    this.context.fillStyle = colour;
    this.context.fill();
  }

  // Adds to the path the outline of two balls and the cone between them.
  outline(a, b, radii) {
    const [near, far] = [a, b].map((end, index) => Math.max(radii[index] * end.pixels, 0.9));
    const along = Math.atan2(b.y - a.y, b.x - a.x);
    const open = Math.acos(clamp((near - far) / (Math.hypot(b.x - a.x, b.y - a.y) || 1e-9), -1, 1));
    this.context.moveTo(a.x + near * Math.cos(along + open), a.y + near * Math.sin(along + open));
    this.context.arc(a.x, a.y, near, along + open, along - open + 2 * Math.PI);
    this.context.arc(b.x, b.y, far, along - open, along + open);
    this.context.closePath();
    return { along, widest: Math.max(near, far) };
  }

  // A ball, if it ends where it starts.
  capsule({ from, to, radii }, colour) {
    const [a, b] = [this.camera.project(from), this.camera.project(to)];
    if (!a || !b) return;
    const { context } = this;
    const draw = () => {
      context.beginPath();
      const { along, widest } = this.outline(a, b, radii);
      // Lit from the upper left, across the capsule.
      let across = [-Math.sin(along) * widest, Math.cos(along) * widest];
      if (across[0] + across[1] < 0) across = scale(across, -1);
      const centre = [a.x, a.y];
      const shade = context.createLinearGradient(
        ...subtract(centre, across),
        ...add(centre, across),
      );
      shade.addColorStop(0, css(lighter(colour, 0.12)));
      shade.addColorStop(0.3, css(lighter(colour, 0.3)));
      shade.addColorStop(1, css(scale(colour, 0.8)));
      context.fillStyle = shade;
      context.fill();
      context.strokeStyle = css(scale(colour, 0.6));
      context.lineWidth = Math.min(0.8, widest / 4);
      context.stroke();
    };
    this.solids.push({ depth: (a.depth + b.depth) / 2, draw });
  }

  // One fill for all, so that the shadow is no darker where limbs cross.
  shadow(capsules, floor) {
    const cast = ([x, y, z]) => {
      const height = Math.max(y - floor, 0);
      return this.camera.project([x - 0.35 * height, floor, z - 0.25 * height]);
    };
    this.context.beginPath();
    for (const { from, to, radii } of capsules) {
      const [a, b] = [cast(from), cast(to)];
      if (a && b) this.outline(a, b, scale(radii, 0.7));
    }
    this.context.fillStyle = css(this.palette.shadow, 0.27);
    this.context.fill();
  }

  finish() {
    for (const { draw } of this.solids.sort((a, b) => b.depth - a.depth)) draw();
    this.solids = [];
  }

  // Text at a place in pixels, legible over anything.
  label(text, x, y, alpha = 1) {
    this.context.lineWidth = 3;
    this.context.strokeStyle = css(this.palette.back, 0.9);
    this.context.strokeText(text, x, y);
    this.context.fillStyle = css(this.palette.ink, alpha);
    this.context.fillText(text, x, y);
  }
}
