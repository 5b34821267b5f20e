// What the picture holds: panes, and in each the ground, paths, contacts, bodies, goals and names.

// The grid of panes that lets each be largest.
function panesOf(count, width, height) {
  const room = (columns) => Math.min((1.25 * width) / columns, height / Math.ceil(count / columns));
  let columns = 1;
  for (let more = 2; more <= count; more++) if (room(more) >= room(columns)) columns = more;
  const size = { width: width / columns, height: height / Math.ceil(count / columns) };
  return Array.from({ length: count }, (_, index) => ({
    ...size,
    x: (index % columns) * size.width,
    y: Math.floor(index / columns) * size.height,
  }));
}

// What the camera of each pane looks at. All look from one direction, or equal motion would seem
// turned, and bodies of like size share a scale, so that they can be compared.
function framings(groups, { time, follow }) {
  const heading = groups[0][0].heading();
  const needs = groups.map((tracks) => {
    const body = Math.max(...tracks.map((track) => track.radius));
    const points = tracks.flatMap((track) => (follow ? [track.middle(time)] : track.box));
    const target = mean(points);
    const spread = Math.max(...points.map((point) => Math.hypot(...subtract(point, target))));
    const radius = follow ? Math.hypot(body, spread) : Math.max(body, 0.8 * spread);
    return { target, body, radius };
  });
  return needs.map(({ target, body }) => {
    const alike = needs.filter((other) => other.body < 2 * body && body < 2 * other.body);
    return { target, heading, radius: Math.max(...alike.map((other) => other.radius)) };
  });
}

// Tiles from the middle of the picture to where the ground has faded out.
const REACH = 9;

// A round size in metres.
function tileFor({ distance }) {
  const decade = 10 ** Math.floor(Math.log10(distance / 7));
  return decade * [5, 2, 1].find((step) => step * decade <= distance / 6.99);
}

function drawFloor(painter, floor, tile) {
  const { target } = painter.camera;
  const [across, along] = [target[0] / tile, target[2] / tile];
  for (let i = Math.floor(across) - REACH; i <= across + REACH; i++) {
    for (let k = Math.floor(along) - REACH; k <= along + REACH; k++) {
      const nearness = 1 - Math.hypot(i + 0.5 - across, k + 0.5 - along) / REACH;
      if (nearness <= 0) continue;
      const corner = (x, z) => [(i + x) * tile, floor, (k + z) * tile];
      const alpha = nearness ** 1.5 * ((i + k) % 2 ? 0.75 : 0.4);
      const corners = [corner(0, 0), corner(1, 0), corner(1, 1), corner(0, 1)];
      painter.polygon(corners, css(painter.palette.tile, alpha));
    }
  }
}

// The hips' way over the floor: strong where they have been, and faint where they will go.
function drawPath(painter, track, { time, follow }, floor, colour) {
  const SECONDS = 4;
  const MOST_POINTS = 600;
  const reach = follow ? SECONDS : Infinity;
  const [[first], [now], [, last]] = [-reach, 0, reach].map((by) => track.around(time + by));
  const step = Math.ceil((last - first + 1) / MOST_POINTS);
  const stretch = (from, to) => {
    const indices = [];
    for (let index = from; index < to; index += step) indices.push(index);
    return [...indices, to].map((index) => {
      const [[x, , z], ground] = [track.hips(index), track.groundAt(index)];
      return [x, ground > -Infinity ? ground : floor, z];
    });
  };
  painter.line(stretch(first, now), css(colour, 0.75), 2);
  painter.line(stretch(now, last), css(colour, 0.3), 1.5);
}

function drawContact(painter, [x, y, z], size) {
  const ring = Array.from({ length: 25 }, (_, index) => {
    const angle = (index * Math.PI) / 12;
    return [x + 0.08 * size * Math.cos(angle), y, z + 0.08 * size * Math.sin(angle)];
  });
  painter.polygon(ring, css(painter.palette.contact, 0.35));
  painter.line(ring, css(painter.palette.contact), 1.5);
}

// A ring that nothing hides, so that a hand which misses it is seen to.
function drawGoal(painter, { name, point }) {
  const { context, camera, palette } = painter;
  const seen = camera.project(point);
  if (!seen) return;
  context.strokeStyle = css(palette.mark);
  context.lineWidth = 2;
  for (const radius of [1, 8]) {
    context.beginPath();
    context.arc(seen.x, seen.y, radius, 0, 2 * Math.PI);
    context.stroke();
  }
  painter.label(name, seen.x + 13, seen.y - 9);
}

// A capsule for each bone, as thick as its length allows, so that fingers stay apart.
function capsulesOf({ points, size }, pose) {
  const capsules = [];
  const head = points.findIndex((point) => point.head);
  const inHead = points.map(() => false);
  points.forEach(({ name, parent, side }, index) => {
    const [from, to] = [pose[parent ?? index], pose[index]];
    const length = Math.hypot(...subtract(to, from));
    inHead[index] = parent === head || Boolean(inHead[parent]);
    if (parent === null) capsules.push({ from, to, side, radii: [0.03 * size, 0.03 * size] });
    // The skull stands for the bone to its End Site.
    if (length < 1e-3 * size || (parent === head && !name)) return;
    const most = (inHead[index] ? 0.008 : 0.045) * size;
    const radius = Math.min((side ? 0.17 : 0.3) * length, most);
    capsules.push({ from, to, side, radii: [radius, 0.62 * radius] });
  });
  if (head > 0 && points[head].parent !== null) {
    const tips = pose.filter((_, index) => points[index].parent === head);
    const neck = subtract(pose[head], pose[points[head].parent]);
    const tip = tips.length === 1 ? subtract(tips[0], pose[head]) : neck;
    // An End Site that is a stub, or that points at the face, does not show where the crown is.
    const guess = dot(tip, neck) > 0.5 * Math.hypot(...tip) * Math.hypot(...neck) ? tip : neck;
    const crown = pose[points.findIndex((point) => point.crown)];
    const up = crown ? subtract(crown, pose[head]) : guess;
    const at = (legs) => add(pose[head], scale(up, (legs * size) / (Math.hypot(...up) || 1)));
    capsules.push({ from: at(0.13), to: at(0.06), side: null, radii: [0.1 * size, 0.08 * size] });
  }
  return capsules;
}

// Every name that has room, or else the one under the pointer.
function drawNames(painter, bodies, { names, pointer }) {
  const NEAR_PIXELS = 16;
  const joints = bodies
    .flatMap(({ track, pose }) =>
      track.points.map(({ name }, index) => ({ name, ...painter.camera.project(pose[index]) })),
    )
    .filter(({ name, depth }) => name && depth);
  const away = ({ x, y }) => (pointer ? Math.hypot(x - pointer[0], y - pointer[1]) : Infinity);
  const hovered = joints.filter((joint) => away(joint) < NEAR_PIXELS);
  const nearest = hovered.sort((a, b) => away(a) - away(b)).slice(0, 1);
  const taken = [];
  for (const { name, x, y } of names ? [...nearest, ...joints] : nearest) {
    const width = painter.context.measureText(name).width;
    const left = x < painter.camera.centre[0] ? x - width - 9 : x + 9;
    const clashes = (box) =>
      Math.abs(box.y - y) < 13 && left < box.left + box.width && box.left < left + width;
    if (taken.some(clashes)) continue;
    taken.push({ left, y, width });
    painter.label("•", x - 2, y);
    painter.label(name, left, y);
  }
}

export function nameOf({ tracks, anonymous }, track) {
  return anonymous ? String(tracks.indexOf(track) + 1) : track.name;
}

// Overlaid, a track has one colour, which is paler on its right.
export function colourOf(palette, state, track, side) {
  if (!state.overlay) return palette[side ?? "middle"];
  const colour = palette.tracks[state.tracks.indexOf(track) % palette.tracks.length];
  return side === "right" ? lighter(colour, 0.45) : colour;
}

function drawPane(painter, pane, tracks, state) {
  const { palette, camera } = painter;
  const colour = (track, side) => colourOf(palette, state, track, side);
  const floor = Math.min(...tracks.map((track) => track.floor));
  const tile = tileFor(camera);
  const bodies = tracks.map((track) => {
    const pose = track.pose(state.time);
    return { track, pose, capsules: capsulesOf(track, pose) };
  });
  const { world, isOnScene, size } = tracks.find((track) => track.world) ?? {};
  if (!isOnScene) {
    drawFloor(painter, floor, tile);
    for (const { capsules } of bodies) painter.shadow(capsules, floor);
  }
  const all = bodies.flatMap((body) => body.capsules);
  const isHidden = world?.draw(painter, pane, { tile, reach: REACH * tile, capsules: all, size });
  for (const { track, pose, capsules } of bodies) {
    if (state.path) drawPath(painter, track, state, floor, colour(track, null));
    for (const { point } of state.contacts ? track.contactsAt(state.time) : []) {
      drawContact(painter, pose[point], track.size);
    }
    for (const capsule of capsules) {
      const veil = isHidden?.(mix(capsule.from, capsule.to, 0.5), 0.05 * track.size) ? 0.65 : 0;
      painter.capsule(capsule, mix(colour(track, capsule.side), palette.solid, veil));
    }
  }
  painter.finish();
  if (state.wordless) return [];
  for (const goal of tracks.flatMap((track) => track.goalsAt(state.time))) drawGoal(painter, goal);
  drawNames(painter, bodies, state);
  const metres = (length) => `${Number(length.toPrecision(3))} m`;
  const remarks = [
    `tiles ${metres(tile)}`,
    floor && !isOnScene && `floor at y = ${metres(floor)}`,
    world?.simplified && "the scene is simplified",
  ];
  return remarks.filter(Boolean);
}

// Text cut at its start, since ids differ at their ends.
export function fitted(context, text, width) {
  let kept = text.slice(-200);
  while (kept && context.measureText(`…${kept}`).width > width) kept = kept.slice(1);
  return kept === text ? text : `…${kept}`;
}

export function drawScene(canvas, state, orbit, palette) {
  const context = freshContext(canvas);
  const groups = state.overlay ? [state.tracks] : state.tracks.map((track) => [track]);
  const framed = framings(groups, state);
  panesOf(groups.length, canvas.clientWidth, canvas.clientHeight).forEach((pane, index) => {
    const { x, y, width, height } = pane;
    const camera = new Camera(orbit, framed[index], pane);
    const painter = new Painter(context, camera, palette);
    context.save();
    context.beginPath();
    context.rect(x, y, width, height);
    context.clip();
    drawPane(painter, pane, groups[index], state).forEach((remark, line) => {
      painter.label(remark, x + 12, y + height - 14 * (line + 1), 0.65);
    });
    if (groups.length > 1) {
      const [track] = groups[index];
      const ended = (state.time - track.seconds) * track.fps > 1 ? " (ended)" : "";
      context.font = "600 13px system-ui, sans-serif";
      const frame = track.first + track.frameAt(state.time);
      const name = state.anonymous ? "" : `${track.name} · frame ${frame}`;
      painter.label(fitted(context, name + ended, width - 24), x + 12, y + 18);
      context.fillStyle = css(palette.tile);
      if (x) context.fillRect(x, y, 1, height);
      if (y) context.fillRect(x, y, width, 1);
    }
    context.restore();
  });
}
