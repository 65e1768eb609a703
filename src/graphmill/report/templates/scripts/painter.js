import { TEXT_COLOR } from "./colors.js";
import { labelDiscs, labelNodes } from "./labels.js";

const EDGE_COLOR = "#808b99";
const NEGATIVE_COLOR = "#b2182b";
const MAX_EMPHASIS = 3;
const SUGGESTION_COLOR = "#d55e00";
const FULL_TURN = 2 * Math.PI;
const MAX_ARROWS = 300;
const MAX_WEIGHTED_EDGES = 3000;
const MAX_BACKGROUND_EDGES = 3000;

/** Draw the scene of `view` from back to front. Earlier labels have priority. */
export function paintScene(context, view) {
  context.clearRect(0, 0, view.camera.width, view.camera.height);
  paintDiscs(context, view);
  paintEdges(context, view);
  paintNodes(context, view);
  const occupied = [];
  labelNodes(context, view, occupied);
  labelDiscs(context, view, occupied);
}

function paintDiscs(context, { network, camera, scene, pieSlices, selection }) {
  const getCenter = (disc) => [camera.toScreenX(disc.x), camera.toScreenY(disc.y)];
  const maxCount = Math.max(...network.discLinks.map((link) => link[2]));
  context.strokeStyle = EDGE_COLOR;
  context.globalAlpha = selection ? 0.08 : 0.3;
  for (const [first, second, count] of network.discLinks) {
    if (scene.isOpen[first] || scene.isOpen[second]) continue;
    context.lineWidth = 0.5 + 8 * Math.sqrt(count / maxCount);
    paintLine(context, ...getCenter(network.discs[first]), ...getCenter(network.discs[second]));
  }
  for (const [index, disc] of network.discs.entries()) {
    const [x, y] = getCenter(disc);
    const radius = disc.radius * camera.scale;
    context.globalAlpha = 1;
    paintSector(context, x, y, radius, 0, FULL_TURN, "#f5f7f9");
    if (scene.isOpen[index]) continue;

    let angle = -Math.PI / 2;
    for (const [color, fraction] of pieSlices[index]) {
      const next = angle + fraction * FULL_TURN;
      // A translucent fill keeps the label readable. The outline has the full color.
      context.globalAlpha = selection ? 0.12 : 0.35;
      paintSector(context, x, y, radius, angle, next, color);
      context.globalAlpha = selection ? 0.25 : 1;
      context.strokeStyle = color;
      context.lineWidth = 3;
      context.beginPath();
      context.arc(x, y, radius, angle, next);
      context.stroke();
      angle = next;
    }
  }
}

function paintEdges(context, view) {
  const { network, scene, selection } = view;
  const { sources, targets } = network;
  const baseAlpha = Math.max(0.06, Math.min(0.6, 11 / Math.sqrt(scene.edges.length)));
  const isSelected = (edge) => selection.mask[sources[edge]] && selection.mask[targets[edge]];
  const strokeEdges = (edges, alpha, arrows) => {
    context.globalAlpha = alpha;
    const isWeighted = network.weights.length && edges.length <= MAX_WEIGHTED_EDGES;
    const getMagnitude = (edge) => Math.abs(network.weights[edge]);
    const maxWeight = isWeighted ? Math.max(...edges.map(getMagnitude)) : 0;
    const minWeight = isWeighted ? Math.min(...edges.map(getMagnitude)) : 0;
    for (const isNegative of [false, true]) {
      const signEdges = edges.filter((edge) => network.isNegative(edge) === isNegative);
      context.strokeStyle = isNegative ? NEGATIVE_COLOR : EDGE_COLOR;
      // A few negative edges must not vanish among many positive ones.
      const emphasis = Math.sqrt(edges.length / Math.max(signEdges.length, 1));
      if (isNegative) context.globalAlpha = Math.min(0.8, alpha * Math.min(emphasis, MAX_EMPHASIS));
      for (const edge of signEdges) {
        const fraction = (getMagnitude(edge) - minWeight) / (maxWeight - minWeight);
        const width = maxWeight > minWeight ? 0.6 + 3 * fraction ** 0.75 : 1;
        context.lineWidth = width;
        if (isNegative) context.setLineDash([1 + width / 2, 2 + width]);
        paintEdge(context, view, sources[edge], targets[edge], arrows);
      }
    }
    context.setLineDash([]);
  };

  const hasArrows = (edges) => network.directed && edges.length <= MAX_ARROWS;
  // Too many background edges would hide the edges of the selected node.
  const isCrowded = selection?.node !== undefined && scene.edges.length > MAX_BACKGROUND_EDGES;
  strokeEdges(
    isCrowded ? [] : scene.edges,
    selection ? Math.max(baseAlpha / 3, 0.05) : baseAlpha,
    !selection && hasArrows(scene.edges),
  );
  if (!selection) return;
  const selectedEdges = selection.edges?.slice(0, 1500) ?? scene.edges.filter(isSelected);
  strokeEdges(
    selectedEdges,
    Math.max(0.06, Math.min(0.8, 7 / Math.sqrt(selectedEdges.length))),
    hasArrows(selectedEdges),
  );
  context.strokeStyle = SUGGESTION_COLOR;
  context.globalAlpha = 1;
  context.lineWidth = 1.5;
  context.setLineDash([5, 4]);
  for (const other of selection.suggestedNodes ?? [])
    paintEdge(context, view, selection.node, other, false);
  context.setLineDash([]);
}

function paintEdge(context, view, source, target, withArrow) {
  const [fromX, fromY] = view.getScreenPosition(source);
  const [toX, toY] = view.getScreenPosition(target);
  paintLine(context, fromX, fromY, toX, toY);
  if (!withArrow || source === target) return;
  const angle = Math.atan2(fromY - toY, fromX - toX);
  const gap = view.getRadius(target) + 1;
  const [x, y] = [toX + gap * Math.cos(angle), toY + gap * Math.sin(angle)];
  paintSector(context, x, y, 8, angle - 0.35, angle + 0.35, context.strokeStyle);
}

function paintNodes(context, view) {
  const { selection, camera, network } = view;
  const nodes = view.nodesBySize.filter((n) => camera.isVisible(network.x[n], network.y[n], 30));
  const sides = network.getColumn("side")?.values;
  const isFaded = (node) => selection && !selection.mask[node];
  context.strokeStyle = "white";
  context.lineWidth = 1;
  nodes.reverse();
  for (const node of [...nodes.filter(isFaded), ...nodes.filter((n) => !isFaded(n))]) {
    const radius = view.getRadius(node);
    context.globalAlpha = isFaded(node) ? 0.22 : 1;
    context.fillStyle = view.colors[node];
    context.beginPath();
    const [x, y] = view.getScreenPosition(node);
    const half = 0.9 * radius;
    if (sides?.[node] === network.squareSide) context.rect(x - half, y - half, 2 * half, 2 * half);
    else context.arc(x, y, radius, 0, FULL_TURN);
    context.fill();
    if (radius > 3) context.stroke();
  }
  if (selection?.node !== undefined) paintRing(context, view, selection.node);
}

export function paintRing(context, view, node) {
  context.globalAlpha = 1;
  context.strokeStyle = TEXT_COLOR;
  context.lineWidth = 2;
  context.beginPath();
  context.arc(...view.getScreenPosition(node), view.getRadius(node) + 2, 0, FULL_TURN);
  context.stroke();
}

function paintLine(context, fromX, fromY, toX, toY) {
  context.beginPath();
  context.moveTo(fromX, fromY);
  context.lineTo(toX, toY);
  context.stroke();
}

function paintSector(context, x, y, radius, from, to, color) {
  context.fillStyle = color;
  context.beginPath();
  context.moveTo(x, y);
  context.arc(x, y, radius, from, to);
  context.fill();
}
