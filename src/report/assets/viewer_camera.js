// Where the scene is seen from, and the gestures that change it.

// Gives `act` the event and its pixels, right and down.
export function onWheel(canvas, act) {
  const heard = (event) => {
    // Until the viewer is clicked, the wheel belongs to the page around it.
    if (!event.ctrlKey && !canvas.closest(".viewer:focus-within")) return;
    event.preventDefault();
    act(event, scale([event.deltaX, event.deltaY], event.deltaMode ? 30 : 1));
  };
  canvas.addEventListener("wheel", heard, { passive: false });
}

// What the user has done to the view. All panes share it.
export class Orbit {
  constructor() {
    this.reset();
  }

  reset() {
    // Radians: from the front and to one side, and a little from above.
    this.yaw = 0.6;
    this.pitch = 0.26;
    this.zoom = 1;
    // Right and up, in radii of what is framed.
    this.shift = [0, 0];
  }

  turn(right, down) {
    this.yaw -= right;
    this.pitch = clamp(this.pitch + down, -0.2, Math.PI / 2);
  }

  magnify(by) {
    this.zoom = clamp(this.zoom * by, 0.05, 30);
  }

  // One pointer turns. Two pinch and pan, and so does one with Shift or another button.
  listen(canvas, changed) {
    const pointers = new Map();
    const spread = () => {
      const [a, b] = pointers.values();
      return Math.hypot(a[0] - b[0], a[1] - b[1]) || 1;
    };
    canvas.addEventListener("pointerdown", (event) => {
      canvas.setPointerCapture(event.pointerId);
      pointers.set(event.pointerId, [event.clientX, event.clientY]);
    });
    canvas.addEventListener("lostpointercapture", (event) => pointers.delete(event.pointerId));
    canvas.addEventListener("pointermove", (event) => {
      if (!pointers.has(event.pointerId)) return;
      const now = [event.clientX, event.clientY];
      const moved = subtract(now, pointers.get(event.pointerId));
      const [right, down] = scale(moved, 3 / canvas.clientHeight / pointers.size);
      const before = pointers.size === 2 && spread();
      pointers.set(event.pointerId, now);
      if (before) this.magnify(spread() / before);
      if (before || event.shiftKey || event.buttons > 1) {
        this.shift = add(this.shift, scale([-right, down], 1 / this.zoom));
      } else {
        this.turn(right, down);
      }
      changed();
    });
    onWheel(canvas, (_, [, down]) => {
      this.magnify(Math.exp(-down / 600));
      changed();
    });
    canvas.addEventListener("contextmenu", (event) => event.preventDefault());
    canvas.addEventListener("dblclick", () => {
      this.reset();
      changed();
    });
  }
}

// A perspective view into a pane, in which a ball of `radius` around `target` fits.
export class Camera {
  // In radii: far enough that limbs toward the eye are not blown up.
  static DISTANCE = 5;
  // The share of the pane's shorter side that the ball takes.
  static FILL = 0.88;

  constructor(orbit, { target, radius, heading }, pane) {
    const [sin, cos] = [Math.sin(orbit.yaw + heading), Math.cos(orbit.yaw + heading)];
    const [rise, run] = [Math.sin(orbit.pitch), Math.cos(orbit.pitch)];
    this.right = [cos, 0, -sin];
    this.up = [-sin * rise, run, -cos * rise];
    this.back = [sin * run, rise, cos * run];
    const shift = add(scale(this.right, orbit.shift[0]), scale(this.up, orbit.shift[1]));
    this.target = add(target, scale(shift, radius));
    this.distance = (Camera.DISTANCE * radius) / orbit.zoom;
    this.eye = add(this.target, scale(this.back, this.distance));
    this.focal = (Camera.FILL * Camera.DISTANCE * Math.min(1.25 * pane.width, pane.height)) / 2;
    this.centre = [pane.x + pane.width / 2, pane.y + pane.height / 2];
  }

  // A point in pixels, with the pixels that a metre takes there; null if it is behind the eye.
  project(point) {
    const seen = subtract(point, this.eye);
    const depth = -dot(seen, this.back);
    if (depth < this.distance / 20) return null;
    const pixels = this.focal / depth;
    const x = this.centre[0] + pixels * dot(seen, this.right);
    return { x, y: this.centre[1] - pixels * dot(seen, this.up), depth, pixels };
  }
}
