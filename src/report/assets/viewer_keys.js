// The viewer's keys, which are heard on the whole page.

export function listenToKeys(viewer) {
  const keys = {
    " ": () => viewer.play(!viewer.playing),
    ArrowLeft: (event) => viewer.step(event.shiftKey ? -10 : -1),
    ArrowRight: (event) => viewer.step(event.shiftKey ? 10 : 1),
    Home: () => viewer.seek(0),
    End: () => viewer.seek(viewer.state.seconds),
    "+": () => viewer.orbit.magnify(1.25),
    "-": () => viewer.orbit.magnify(0.8),
    z: () => viewer.zoom(2),
    Z: () => viewer.zoom(0.5),
    a: () => viewer.orbit.turn(0.2, 0),
    d: () => viewer.orbit.turn(-0.2, 0),
    w: () => viewer.orbit.turn(0, 0.2),
    s: () => viewer.orbit.turn(0, -0.2),
    r: () => viewer.orbit.reset(),
    f: () => viewer.toggle("follow"),
    p: () => viewer.toggle("path"),
    c: () => viewer.toggle("contacts"),
    n: () => viewer.toggle("names"),
    o: () => viewer.toggle("overlay"),
  };
  const TEXT = "input:not([type=checkbox]), textarea, [contenteditable]";
  const CONTROL = "button, select, summary, input";
  // Space works a control that was reached by Tab, but not one that was merely clicked.
  let tabbed = false;
  addEventListener("pointerdown", () => {
    tabbed = false;
  });
  addEventListener("keydown", (event) => {
    const { key, target } = event;
    tabbed ||= key === "Tab";
    if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
    if (!keys[key] || !viewer.tracks.length || target.matches?.(TEXT)) return;
    // With the viewer out of sight, these scroll the page.
    if (viewer.visible === false && [" ", "Home", "End"].includes(key)) return;
    if (key === " " && target.matches?.(CONTROL)) {
      if (tabbed) return;
      viewer.root.focus({ preventScroll: true });
    }
    event.preventDefault();
    keys[key](event);
    viewer.redraw();
  });
}
