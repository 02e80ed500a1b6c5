/** Steer the camera by mouse, touch and keyboard. `onHover` and `onPick` get a point on the canvas. */
function listenForGestures(canvas, camera, { onHover, onLeave, onPick }) {
  const pressed = new Map();
  let travelled = 0;
  const pointOf = (event) => {
    const { left, top } = canvas.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  };

  canvas.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    canvas.setPointerCapture(event.pointerId);
    travelled = pressed.size ? Infinity : 0;
    pressed.set(event.pointerId, pointOf(event));
  });
  canvas.addEventListener("pointermove", (event) => {
    const [x, y] = pointOf(event);
    if (!pressed.has(event.pointerId)) return onHover(x, y);
    const [oldX, oldY] = pressed.get(event.pointerId);
    pressed.set(event.pointerId, [x, y]);
    travelled += Math.hypot(x - oldX, y - oldY);
    const other = [...pressed].find(([id]) => id !== event.pointerId)?.[1];
    if (!other) return camera.pan(x - oldX, y - oldY);
    const gap = (fingerX, fingerY) => Math.max(1, Math.hypot(fingerX - other[0], fingerY - other[1]));
    camera.pan((x - oldX) / 2, (y - oldY) / 2);
    camera.jump(camera.zoomed(gap(x, y) / gap(oldX, oldY), (x + other[0]) / 2, (y + other[1]) / 2));
  });
  canvas.addEventListener("pointerup", (event) => {
    if (pressed.delete(event.pointerId) && travelled < 6) onPick(...pointOf(event));
  });
  canvas.addEventListener("pointercancel", (event) => pressed.delete(event.pointerId));
  canvas.addEventListener("pointerleave", onLeave);
  canvas.addEventListener("dblclick", (event) => camera.fly(camera.zoomed(2, ...pointOf(event)), 250));

  const onWheel = (event) => {
    // Inside a notebook the wheel scrolls the notebook, until the picture has been clicked.
    if (window !== window.top && !document.hasFocus() && !event.ctrlKey) return;
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1) * (event.ctrlKey ? 4 : 1); // a trackpad's pinch sets ctrlKey
    camera.jump(camera.zoomed(2 ** (-clamp(pixels, -200, 200) / 300), ...pointOf(event)));
  };
  canvas.addEventListener("wheel", onWheel, { passive: false });

  const zoomIn = () => camera.fly(camera.zoomed(1.6), 200);
  const zoomOut = () => camera.fly(camera.zoomed(1 / 1.6), 200);
  const fit = () => camera.fly(camera.home, 450);
  document.getElementById("zoom-in").onclick = zoomIn;
  document.getElementById("zoom-out").onclick = zoomOut;
  document.getElementById("fit").onclick = fit;

  const keys = {
    "+": zoomIn,
    "=": zoomIn,
    "-": zoomOut,
    0: fit,
    ArrowLeft: () => camera.pan(60, 0),
    ArrowRight: () => camera.pan(-60, 0),
    ArrowUp: () => camera.pan(0, 60),
    ArrowDown: () => camera.pan(0, -60),
    "/": () => document.getElementById("search").focus(),
  };
  addEventListener("keydown", (event) => {
    if (event.target.matches("input") || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === "Enter" && event.target === canvas) onPick(camera.width / 2, camera.height / 2);
    if (!Object.hasOwn(keys, event.key)) return;
    event.preventDefault();
    keys[event.key]();
  });
}
