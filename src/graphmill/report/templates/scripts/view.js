import { Camera } from "./camera.js";
import { GRAY, getNodeColors } from "./colors.js";
import { addGestureListeners } from "./gestures.js";
import { labelNode } from "./labels.js";
import { getGroupHash, getNodeHash } from "./links.js";
import { paintRing, paintScene } from "./painter.js";
import { buildScene, describeScene } from "./scene.js";

const MAX_LIVE_EDGES = 1500;
const DEBOUNCE_MILLISECONDS = 140;
const HIT_RADIUS_PIXELS = 8;

/**
 * The canvas of a network. `selection` is null, or the selected `nodes` and their `mask`, with
 * a `disc` to keep open. A single-node selection also has `node`, `edges` and `suggestedNodes`.
 */
export class View {
  camera = new Camera();
  selection = null;
  #buffer = document.createElement("canvas");
  #bufferCamera = null;
  #hovered;
  #timer;
  #animationFrame;

  constructor(network, canvas, status) {
    Object.assign(this, { network, canvas, status });
    this.members = network.discs.map(() => []);
    for (const [node, disc] of network.disc.entries()) this.members[disc].push(node);
    this.setColorColumn(network.getColumn(network.colouredBy));
    this.setSizeColumn(network.getColumn(network.sizedBy));
    this.#resize();
    addGestureListeners(canvas, this);
    new ResizeObserver(() => this.#resize() && this.draw()).observe(canvas);
  }

  setColorColumn(column) {
    this.colors = getNodeColors(this.network, column);
    this.pieSlices = this.members.map((members) => {
      const fractions = new Map(members.length ? [] : [[GRAY, 1]]);
      for (const node of members) {
        const color = this.network.hasNode(node) ? this.colors[node] : "transparent";
        fractions.set(color, (fractions.get(color) ?? 0) + 1 / members.length);
      }
      return [...fractions].sort((a, b) => b[1] - a[1]);
    });
  }

  setSizeColumn(column) {
    const values = column?.values ?? this.network.names.map(() => null);
    const low = values.reduce((a, b) => Math.min(a, b ?? 0), 0);
    const span = values.reduce((a, b) => Math.max(a, b ?? 0), low) - low || 1;
    this.sizes = values.map((value) => (column ? Math.sqrt(((value ?? low) - low) / span) : 0.2));
    const pickLarger = (a, b) => (this.sizes[b] > this.sizes[a] ? b : a);
    this.topNodes = this.members.map((members) => members.reduce(pickLarger, members[0]));
  }

  getScreenPosition(node) {
    return [
      this.camera.toScreenX(this.network.x[node]),
      this.camera.toScreenY(this.network.y[node]),
    ];
  }

  getRadius(node) {
    return this.minRadius + this.radiusRange * this.sizes[node];
  }

  fitToView() {
    const { discs, x, y } = this.network;
    const circles = discs.length
      ? discs.map((disc) => [disc.x, disc.y, disc.radius])
      : x.map((nodeX, node) => [nodeX, y[node], 100]);
    this.camera.fitCircles(circles);
    this.camera.fitScale = this.camera.scale;
  }

  /** Highlight `selection`, and fit the camera to it unless `keepCamera`. */
  select(selection, keepCamera) {
    const { network, camera } = this;
    this.selection = selection && { ...selection, mask: new Uint8Array(network.loadedCount) };
    for (const node of selection?.nodes ?? []) this.selection.mask[node] = 1;
    if (selection && !keepCamera) {
      const disc = network.discs[selection.disc];
      const circles = disc
        ? [[disc.x, disc.y, disc.radius]]
        : selection.nodes.map((node) => [network.x[node], network.y[node], 0]);
      const maxZoom = disc ? Infinity : Math.max(1, Math.sqrt(network.loadedCount) / 8);
      camera.fitCircles(circles, maxZoom * camera.fitScale);
    }
    this.draw();
  }

  draw() {
    if (!this.camera.width) return;
    const { camera, network } = this;
    this.scene = buildScene(network, camera, this.selection);
    this.nodesBySize = this.scene.nodes.toSorted((a, b) => this.sizes[b] - this.sizes[a] || a - b);
    const visibleNodes = this.scene.nodes.filter((n) =>
      camera.isVisible(network.x[n], network.y[n]),
    );
    const spacing = Math.sqrt((camera.width * camera.height) / Math.max(visibleNodes.length, 1));
    this.minRadius = Math.max(1, Math.min(4, spacing / 20));
    // Limit the radii by the mean size, so that many large nodes do not overlap.
    const meanSize =
      visibleNodes.reduce((sum, node) => sum + this.sizes[node], 0) / visibleNodes.length || 1;
    this.radiusRange = Math.min(4.5 + 2 * this.minRadius, (0.13 * spacing) / meanSize);
    this.#bufferCamera = { ...camera };
    paintScene(this.#getContext(this.#buffer), this);
    this.#blit();
    this.status.textContent = describeScene(network, this.scene, this.selection);
  }

  /** Redraw after a camera move. A large scene moves as a bitmap, with a debounced redraw. */
  scheduleRedraw() {
    const isLight = this.scene.edges.length <= MAX_LIVE_EDGES && !this.network.discs.length;
    this.#hovered = undefined;
    cancelAnimationFrame(this.#animationFrame);
    clearTimeout(this.#timer);
    this.#animationFrame = requestAnimationFrame(() => (isLight ? this.draw() : this.#blit()));
    if (!isLight) this.#timer = setTimeout(() => this.draw(), DEBOUNCE_MILLISECONDS);
  }

  hover(x, y) {
    const node = this.#findNodeAt(x, y);
    this.canvas.style.cursor = node !== undefined || this.#findDiscAt(x, y) ? "pointer" : "";
    if (node === this.#hovered) return;
    this.#hovered = node;
    this.#blit();
  }

  click(x, y) {
    const { network } = this;
    const node = this.#findNodeAt(x, y);
    const disc = this.#findDiscAt(x, y);
    if (node !== undefined) {
      this.onSelect(getNodeHash(network, node), !network.discs.length);
    } else if (disc && disc.value !== null) {
      this.onSelect(getGroupHash(network, network.getColumn(network.groupedBy), disc.value), false);
    } else if (disc) {
      this.camera.fitCircles([[disc.x, disc.y, disc.radius]]);
      this.draw();
    } else if (this.selection) {
      this.onSelect(`#${network.pageId}`, true);
    }
  }

  #findNodeAt(x, y) {
    let [nearest, minGap] = [undefined, HIT_RADIUS_PIXELS];
    for (const node of this.scene.nodes) {
      const [nodeX, nodeY] = this.getScreenPosition(node);
      const gap = Math.hypot(nodeX - x, nodeY - y) - this.getRadius(node);
      if (gap < minGap) [nearest, minGap] = [node, gap];
    }
    return nearest;
  }

  #findDiscAt(x, y) {
    const { camera } = this;
    return this.network.discs.find((disc, index) => {
      const gap = Math.hypot(camera.toScreenX(disc.x) - x, camera.toScreenY(disc.y) - y);
      return !this.scene.isOpen[index] && gap < disc.radius * camera.scale;
    });
  }

  /** Copy the buffer to the canvas under the current camera, and mark the hovered node. */
  #blit() {
    const { camera } = this;
    const bufferCamera = this.#bufferCamera;
    const zoom = camera.scale / bufferCamera.scale;
    const [width, height] = [zoom * bufferCamera.width, zoom * bufferCamera.height];
    const [left, top] = [
      camera.toScreenX(bufferCamera.x) - width / 2,
      camera.toScreenY(bufferCamera.y) - height / 2,
    ];
    const context = this.#getContext(this.canvas);
    context.clearRect(0, 0, camera.width, camera.height);
    context.drawImage(this.#buffer, left, top, width, height);
    if (this.#hovered === undefined || this.#hovered === this.selection?.node) return;
    paintRing(context, this, this.#hovered);
    labelNode(context, this, this.#hovered, true, []);
  }

  #getContext(canvas) {
    const context = canvas.getContext("2d");
    const pixelRatio = canvas.width / this.camera.width;
    context.setTransform(pixelRatio, 0, 0, pixelRatio, 0, 0);
    return Object.assign(context, {
      textAlign: "center",
      textBaseline: "middle",
      lineJoin: "round",
    });
  }

  /** Resize the canvases to the element's client size. Return whether the size changed. */
  #resize() {
    const { camera } = this;
    const { clientWidth: width, clientHeight: height } = this.canvas;
    if (!width || (width === camera.width && height === camera.height)) return false;
    const isNewWidth = width !== camera.width;
    Object.assign(camera, { width, height });
    for (const canvas of [this.canvas, this.#buffer]) {
      canvas.width = Math.round(width * devicePixelRatio);
      canvas.height = Math.round(height * devicePixelRatio);
    }
    if (isNewWidth) this.fitToView();
    return true;
  }
}
