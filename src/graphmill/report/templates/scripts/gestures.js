const PAN_DIRECTIONS = {
  ArrowLeft: [1, 0],
  ArrowRight: [-1, 0],
  ArrowUp: [0, 1],
  ArrowDown: [0, -1],
};
const ZOOM_FACTORS = { "+": 1.5, "=": 1.5, "-": 1 / 1.5 };
const PAN_STEP_PIXELS = 60;
const MAX_CLICK_PIXELS = 5;

/** Add the pointer, wheel and keyboard listeners that move the camera of `view`. */
export function addGestureListeners(canvas, view) {
  const pointers = new Map();
  let dragDistance = 0;

  canvas.addEventListener("pointerdown", (event) => {
    canvas.setPointerCapture(event.pointerId);
    dragDistance = pointers.size ? Infinity : 0;
    pointers.set(event.pointerId, [event.offsetX, event.offsetY]);
  });
  canvas.addEventListener("pointermove", (event) => {
    const [x, y] = [event.offsetX, event.offsetY];
    if (!pointers.has(event.pointerId)) return view.hover(x, y);
    const [lastX, lastY] = pointers.get(event.pointerId);
    const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
    if (other) {
      const previousDistance = Math.hypot(lastX - other[0], lastY - other[1]) || 1;
      view.camera.zoom(Math.hypot(x - other[0], y - other[1]) / previousDistance, ...other);
    } else {
      view.camera.pan(x - lastX, y - lastY);
    }
    dragDistance += Math.hypot(x - lastX, y - lastY);
    pointers.set(event.pointerId, [x, y]);
    view.scheduleRedraw();
  });
  canvas.addEventListener("pointerup", (event) => {
    const wasDown = pointers.delete(event.pointerId);
    if (wasDown && dragDistance < MAX_CLICK_PIXELS) view.click(event.offsetX, event.offsetY);
  });
  canvas.addEventListener("pointercancel", (event) => pointers.delete(event.pointerId));
  canvas.addEventListener("pointerleave", () => view.hover(-Infinity, -Infinity));

  // The wheel scrolls the page unless the canvas has focus or Ctrl is pressed.
  canvas.addEventListener("wheel", (event) => {
    if (document.activeElement !== canvas && !event.ctrlKey) return;
    event.preventDefault();
    const delta = Math.max(-60, Math.min(60, event.deltaY * (event.deltaMode ? 20 : 1)));
    view.camera.zoom(Math.exp(-delta / 200), event.offsetX, event.offsetY);
    view.scheduleRedraw();
  });

  canvas.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key in PAN_DIRECTIONS)
      view.camera.pan(...PAN_DIRECTIONS[event.key].map((sign) => sign * PAN_STEP_PIXELS));
    else if (event.key in ZOOM_FACTORS) view.camera.zoom(ZOOM_FACTORS[event.key]);
    else if (event.key === "0") view.fitToView();
    else return;
    event.preventDefault();
    view.scheduleRedraw();
  });
}
