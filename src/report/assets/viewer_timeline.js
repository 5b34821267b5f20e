// The strip under the picture: time, marks, contacts and gait phase.

export class Timeline {
  // Pixels.
  static RULER = 24;
  static ROW = 14;
  static MARGIN = 8;
  // With more tracks than this, the rows of all would push the picture off the screen.
  static MOST_TRACKS = 2;

  constructor(canvas) {
    this.canvas = canvas;
    this.backdrop = document.createElement("canvas");
  }

  // Call it when anything but the time has changed.
  lay(state) {
    const tracks = state.contacts ? state.tracks.slice(0, Timeline.MOST_TRACKS) : [];
    this.rows = state.marks.length ? [{ label: "", marks: state.marks }] : [];
    for (const track of tracks) {
      const touched = track.contacts.filter(({ runs }) => runs.length);
      const rows = touched.map(({ name, point, runs }) => {
        return { label: name.replaceAll("_", " "), track, runs, side: track.points[point].side };
      });
      if (track.phase?.some((steps) => steps <= Track.PHASE_STEPS)) {
        rows.push({ label: "gait phase", track, phase: true });
      }
      if (rows.length && state.tracks.length > 1) this.rows.push({ heading: nameOf(state, track) });
      this.rows.push(...rows);
    }
    this.gutter = this.rows.some((row) => row.label) ? 76 : Timeline.MARGIN;
    this.seconds = state.seconds || 1;
    this.canvas.style.height = `${Timeline.RULER + this.rows.length * Timeline.ROW + 4}px`;
    this.stale = true;
  }

  x(time) {
    const width = this.canvas.clientWidth - this.gutter - Timeline.MARGIN;
    return this.gutter + width * clamp(time / this.seconds, 0, 1);
  }

  timeAt(x) {
    return (this.seconds * (x - this.gutter)) / (this.x(this.seconds) - this.gutter);
  }

  draw(state, palette) {
    const context = freshContext(this.canvas);
    const { width, height, clientWidth, clientHeight } = this.canvas;
    // The rows of a long clip are too slow to draw at every frame.
    if (this.stale || this.backdrop.width !== width) {
      context.font = "11px system-ui, sans-serif";
      this.drawRuler(context, state, palette);
      this.rows.forEach((row, index) => {
        this.drawRow(context, row, Timeline.RULER + index * Timeline.ROW, state, palette);
      });
      Object.assign(this.backdrop, { width, height }).getContext("2d").drawImage(this.canvas, 0, 0);
      this.stale = false;
    } else {
      context.drawImage(this.backdrop, 0, 0, clientWidth, clientHeight);
    }
    const x = this.x(state.time);
    context.fillStyle = css(palette.ink);
    context.fillRect(x - 0.75, 17, 1.5, clientHeight - 19);
    context.beginPath();
    context.arc(x, 17, 5, 0, 2 * Math.PI);
    context.fill();
  }

  drawRuler(context, { tracks: [first] }, palette) {
    const LEAST_PIXELS = 56;
    const [left, right] = [this.x(0), this.x(this.seconds)];
    context.fillStyle = css(palette.tile);
    context.fillRect(left, 15, right - left, 4);
    const least = (this.seconds * LEAST_PIXELS) / Math.max(right - left, 1);
    const decade = 10 ** Math.floor(Math.log10(least));
    const step = decade * [1, 2, 5, 10].find((factor) => factor * decade >= least);
    // In the first clip's own time, as the readout is.
    const start = first.first / first.fps;
    context.fillStyle = css(palette.ink, 0.65);
    for (let tick = Math.ceil(start / step); tick * step <= start + this.seconds; tick++) {
      const x = this.x(tick * step - start);
      const text = `${Number((tick * step).toPrecision(6))} s`;
      context.fillRect(x, 2, 1, 13);
      if (x + context.measureText(text).width < right) context.fillText(text, x + 4, 7);
    }
  }

  drawRow(context, { label, heading, marks, track, runs, side, phase }, top, state, palette) {
    const middle = top + Timeline.ROW / 2;
    const band = (from, to, colour) => {
      context.fillStyle = colour;
      const width = Math.max(this.x(to) - this.x(from), 1);
      context.fillRect(this.x(from), top + 2, width, Timeline.ROW - 4);
    };
    context.fillStyle = css(palette.ink, heading ? 1 : 0.65);
    const room = heading ? this.canvas.clientWidth : this.gutter - 4;
    context.fillText(fitted(context, heading ?? label, room), 0, middle);
    if (runs) {
      band(0, track.seconds, css(palette.tile, 0.35));
      const colour = css(colourOf(palette, state, track, side));
      for (const [from, to] of runs) band((from - 0.5) / track.fps, (to - 0.5) / track.fps, colour);
    }
    for (const mark of marks ?? []) {
      const x = this.x(mark.start_s);
      const width = Math.max(this.x(mark.end_s) - x, 2);
      context.fillStyle = css(palette.mark, width > 2 ? 0.3 : 1);
      context.fillRect(x, 15, width, top + Timeline.ROW - 15);
      context.fillStyle = css(palette.ink);
      const length = context.measureText(mark.label).width;
      const fits = x + length + 5 < this.canvas.clientWidth;
      context.fillText(mark.label, fits ? x + 5 : x - length - 4, middle);
    }
    for (const [foot, name] of phase ? ["left", "right"].entries() : []) {
      context.beginPath();
      let before = null;
      for (let index = 0; index < track.stored; index++) {
        const now = track.phaseOf(index, foot);
        const at = [this.x((index * track.stride) / track.fps), top + 1 + Timeline.ROW * (1 - now)];
        if (now !== null) context[before !== null && now >= before ? "lineTo" : "moveTo"](...at);
        before = now;
      }
      context.strokeStyle = css(colourOf(palette, state, track, name));
      context.lineWidth = 1.5;
      context.stroke();
    }
  }
}
