import { TEXT_COLOR } from "./colors.js";
import { capitalize, formatCount, truncate } from "./text.js";

const FONT = "Inter, system-ui, sans-serif";
const PIXELS_PER_LABEL = 9000;
const HALF_HEIGHT = 7;
// Labels of this many top nodes may overlap smaller nodes. Other labels must avoid them.
const PRIORITY_LABEL_COUNT = 14;
const MAX_AVOIDED_NODES = 400;

/** Label the largest visible nodes, and append each label's box to `occupied`. */
export function labelNodes(context, view, occupied) {
  const { selection, camera, network } = view;
  const maxLabels = (camera.width * camera.height) / PIXELS_PER_LABEL;
  const candidates = view.nodesBySize.filter(
    (node) =>
      (!selection || selection.mask[node]) && camera.isVisible(network.x[node], network.y[node]),
  );
  const nodeBoxes = candidates.slice(0, MAX_AVOIDED_NODES).map((node) => {
    const [x, y] = view.getScreenPosition(node);
    const half = 0.7 * view.getRadius(node);
    return { x, y, halfWidth: half, halfHeight: half };
  });
  const priorityCount = Math.min(PRIORITY_LABEL_COUNT, maxLabels / 3);
  if (selection?.node !== undefined) labelNode(context, view, selection.node, true, occupied);
  for (const [rank, node] of candidates.slice(0, 3 * maxLabels).entries()) {
    if (occupied.length >= maxLabels) break;
    if (node === selection?.node || labelNode(context, view, node, false, occupied, nodeBoxes))
      continue;
    if (rank < priorityCount)
      labelNode(context, view, node, false, occupied, nodeBoxes.slice(0, rank));
  }
}

export function labelDiscs(context, { network, camera, scene, topNodes }, occupied) {
  const { words } = network;
  for (const [index, disc] of network.discs.entries()) {
    const radius = disc.radius * camera.scale;
    if (scene.isOpen[index] || radius < 8) continue;
    let lines = [disc.value ?? "others"];
    if (radius > 38) {
      const title = capitalize(network.getColumn(network.groupedBy).title);
      const name = disc.value === null ? "Smaller groups" : `${title} ${disc.value}`;
      lines = [name, formatCount(disc.size, words.node, words.nodes)];
      if (radius > 52 && disc.value !== null && topNodes[index] !== undefined) {
        lines.push(`led by ${truncate(network.getLabel(topNodes[index]), 16)}`);
      }
    }
    for (const [row, text] of lines.entries()) {
      context.font = `${row ? "11px" : "600 12px"} ${FONT}`;
      const y = camera.toScreenY(disc.y) + 15 * (row - (lines.length - 1) / 2);
      const box = measureLabel(context, text, camera.toScreenX(disc.x), y);
      if (isFree(box, occupied)) drawLabel(context, text, box, occupied);
    }
  }
}

/** Draw the label of `node` on its first free side. Return whether a side was free. */
export function labelNode(context, view, node, bold, occupied, obstacles = []) {
  const text = truncate(view.network.getLabel(node), bold ? 60 : 24);
  context.font = `${bold ? "700 13px" : "12px"} ${FONT}`;
  const centered = measureLabel(context, text, ...view.getScreenPosition(node));
  const { x, y, halfWidth } = centered;
  const gap = view.getRadius(node) + (bold ? 4 : 1);
  const clampedX = Math.max(halfWidth, Math.min(view.camera.width - halfWidth, x));
  const anchors = [
    { x: clampedX, y: y - gap - HALF_HEIGHT },
    { x: clampedX, y: y + gap + HALF_HEIGHT },
    { x: x + gap + halfWidth, y },
    { x: x - gap - halfWidth, y },
  ];
  const isInViewport = (box) =>
    box.x >= halfWidth && box.x <= view.camera.width - halfWidth && box.y > HALF_HEIGHT;
  const box = anchors
    .map((anchor) => ({ ...centered, ...anchor }))
    .find((box) => isInViewport(box) && isFree(box, occupied) && isFree(box, obstacles));
  if (box) drawLabel(context, text, box, occupied);
  return Boolean(box);
}

function measureLabel(context, text, x, y) {
  return { x, y, halfWidth: context.measureText(text).width / 2 + 2, halfHeight: HALF_HEIGHT };
}

function isFree(box, others) {
  return others.every(
    (other) =>
      Math.abs(other.x - box.x) >= other.halfWidth + box.halfWidth ||
      Math.abs(other.y - box.y) >= other.halfHeight + box.halfHeight,
  );
}

function drawLabel(context, text, box, occupied) {
  occupied.push(box);
  context.globalAlpha = 0.95;
  context.strokeStyle = "white";
  context.lineWidth = 3.5;
  context.strokeText(text, box.x, box.y);
  context.globalAlpha = 1;
  context.fillStyle = TEXT_COLOR;
  context.fillText(text, box.x, box.y);
}
