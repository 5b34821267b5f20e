// A track as playback.rs writes it, unpacked. Points are [x, y, z] in metres, with Y up.

export const add = (a, b) => a.map((value, axis) => value + b[axis]);
export const subtract = (a, b) => a.map((value, axis) => value - b[axis]);
export const scale = (a, by) => a.map((value) => value * by);
export const mix = (a, b, share) => a.map((value, axis) => value + (b[axis] - value) * share);
export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
export const mean = (points) => scale(points.reduce(add), 1 / points.length);
export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

function bytesOf(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return bytes;
}

export class Track {
  // As in playback.rs.
  static PHASE_STEPS = 254;
  // Leg lengths. Motion whose lowest point is further from y = 0 has its floor somewhere else.
  static FLOOR_TOLERANCE = 0.3;

  constructor(packed, world) {
    Object.assign(this, packed, { world, grounds: [] });
    this.goals = packed.goals.map(({ name, path }) => ({
      name,
      path: new Float32Array(bytesOf(path).buffer),
    }));
    this.path = new Float32Array(bytesOf(packed.path).buffer);
    this.poses = new Int16Array(bytesOf(packed.poses).buffer);
    this.phase = packed.phase && bytesOf(packed.phase);
    this.stored = this.path.length / 3;
    this.seconds = (this.frames - 1) / this.fps;
    this.measure();
    const samples = [0, 0.25, 0.5, 0.75, 1].map((share) => Math.round(share * (this.stored - 1)));
    // A scene with nothing under the body, such as a wall, still needs the plain floor.
    this.isOnScene = samples.every((index) => this.groundAt(index) > -Infinity);
  }

  // The floor, the radius of the body, the middle of each pose and the box of the whole motion.
  measure() {
    const count = this.points.length;
    const radii = [];
    this.middles = [];
    this.box = [Array(3).fill(Infinity), Array(3).fill(-Infinity)];
    for (let index = 0; index < this.stored; index++) {
      const [low, high] = [this.hips(index), this.hips(index)];
      for (let value = 0; value < 3 * count; value++) {
        const axis = value % 3;
        const at = this.path[3 * index + axis] + this.step * this.poses[3 * count * index + value];
        low[axis] = Math.min(low[axis], at);
        high[axis] = Math.max(high[axis], at);
      }
      this.middles.push(mix(low, high, 0.5));
      radii.push(Math.hypot(...subtract(high, low)) / 2);
      this.box[0] = low.map((value, axis) => Math.min(value, this.box[0][axis]));
      this.box[1] = high.map((value, axis) => Math.max(value, this.box[1][axis]));
    }
    // Not the largest, which may be a glitch.
    this.radius = radii.sort((a, b) => a - b)[Math.floor(0.95 * radii.length)] || 1;
    this.size = clamp(this.size, 0.4 * this.radius, 1.2 * this.radius);
    const lowest = this.box[0][1];
    this.floor = Math.abs(lowest) > Track.FLOOR_TOLERANCE * this.size ? lowest : 0;
  }

  // Counted from the track's first frame. A track that has ended holds its last.
  frameAt(time) {
    return clamp(Math.round(time * this.fps), 0, this.frames - 1);
  }

  // The stored frames around a time, and how far it is from the first to the second.
  around(time) {
    const frame = clamp(time * this.fps, 0, this.frames - 1);
    const before = Math.floor(frame / this.stride);
    const from = before * this.stride;
    const span = Math.min(this.stride, this.frames - 1 - from);
    return [before, Math.min(before + 1, this.stored - 1), span && (frame - from) / span];
  }

  hips(index) {
    return [this.path[3 * index], this.path[3 * index + 1], this.path[3 * index + 2]];
  }

  // The height of the scene under the hips in a stored frame, or -Infinity.
  groundAt(index) {
    this.grounds[index] ??= this.world?.heightUnder(this.hips(index)) ?? -Infinity;
    return this.grounds[index];
  }

  goalsAt(time) {
    const [before, after, share] = this.around(time);
    return this.goals.map(({ name, path }) => {
      const at = (index) => [0, 1, 2].map((axis) => path[(3 * index + axis) % path.length]);
      return { name, point: mix(at(before), at(after), share) };
    });
  }

  pose(time) {
    const [before, after, share] = this.around(time);
    const stored = (index, point) => {
      const start = 3 * (index * this.points.length + point);
      return this.hips(index).map((at, axis) => at + this.step * this.poses[start + axis]);
    };
    return this.points.map((_, point) => mix(stored(before, point), stored(after, point), share));
  }

  // The body's middle, averaged over the nearest half second so that a camera on it does not shake.
  middle(time) {
    const reach = Math.min(0.25, time, Math.max(this.seconds - time, 0));
    const at = (when) => {
      const [before, after, share] = this.around(when);
      return mix(this.middles[before], this.middles[after], share);
    };
    const shares = [-1, -0.75, -0.5, -0.25, 0, 0.25, 0.5, 0.75, 1];
    const [x, , z] = mean(shares.map((share) => at(time + share * reach)));
    // Slower in height, or a jump would look like the floor falling.
    const [, y] = mean(shares.map((share) => at(time + share)));
    return [x, y, z];
  }

  // The angle about Y from +Z to where the body first faces, going by its left and right.
  heading() {
    const pose = this.pose(0);
    const [left, right] = ["left", "right"].map((side) =>
      pose.filter((_, point) => this.points[point].side === side),
    );
    if (!left.length || !right.length) return 0;
    const [x, , z] = subtract(mean(left), mean(right));
    return Math.atan2(-z, x);
  }

  contactsAt(time) {
    const frame = this.frameAt(time);
    return this.contacts.filter(({ runs }) =>
      runs.some(([from, to]) => from <= frame && frame < to),
    );
  }

  // From 0 at a strike toward 1, or null outside a cycle. `foot` is 0 for left and 1 for right.
  phaseOf(index, foot) {
    const steps = this.phase[2 * index + foot];
    return steps > Track.PHASE_STEPS ? null : steps / Track.PHASE_STEPS;
  }
}
