import { formatCount, formatValue } from "./text.js";

const MAX_NODES = 4000;
const MAX_EDGES = 12_000;
const MAX_SELECTED_NODES = 1500;

/** Return the open discs, and the nodes and edges to draw, capped so that drawing stays fast. */
export function buildScene(network, camera, selection) {
  const { discs, x, y } = network;
  const openRadius = 0.3 * Math.min(camera.width, camera.height);
  const zoomedIn = camera.scale > 1.3 * camera.fitScale;
  const isOpen = discs.map(
    (disc, index) =>
      index === selection?.disc || (zoomedIn && disc.radius * camera.scale > openRadius),
  );
  const isDrawn = new Uint8Array(network.loadedCount);
  const nodes = [];
  for (const node of selection?.nodes.slice(0, MAX_SELECTED_NODES) ?? []) {
    if (!network.hasNode(node) && node !== selection.node) continue;
    isDrawn[node] = 1;
    nodes.push(node);
  }
  let omittedCount = 0;
  for (let node = 0; node < network.loadedCount; node++) {
    if (isDrawn[node] || !network.hasNode(node)) continue;
    if (discs.length && !(isOpen[network.disc[node]] && camera.isVisible(x[node], y[node], 60)))
      continue;
    if (discs.length && nodes.length >= MAX_NODES) {
      omittedCount++;
      continue;
    }
    isDrawn[node] = 1;
    nodes.push(node);
  }
  const inducedEdges = nodes.length ? getInducedEdges(network, isDrawn) : [];
  const stride = Math.ceil(inducedEdges.length / MAX_EDGES);
  const edges = inducedEdges.filter((_, index) => index % stride === 0);
  return { isOpen, nodes, edges, omittedCount, edgeCount: inducedEdges.length };
}

function getInducedEdges(network, isDrawn) {
  const { sources, targets } = network;
  const edges = [];
  for (let edge = 0; edge < sources.length; edge++) {
    if (isDrawn[sources[edge]] && isDrawn[targets[edge]] && network.hasEdge(edge)) edges.push(edge);
  }
  return edges;
}

/** Return the status text that describes `scene`. */
export function describeScene(network, scene, selection) {
  const prefix = network.period === null ? "" : `${network.periodTable.names[network.period]}: `;
  return prefix + describeContent(network, scene, selection);
}

function describeContent(network, scene, selection) {
  const { words, discs } = network;
  const formatNodeCount = (count) => formatCount(count, words.node, words.nodes);
  if (discs.length && !scene.nodes.length) {
    const title = network.getColumn(network.groupedBy).title;
    const count =
      network.period === null
        ? network.nodeCount
        : network.filterNodes((node) => network.hasNode(node)).length;
    return `${formatNodeCount(count)} in ${formatCount(discs.length, "disc")}, by ${title}. Lines are each disc's strongest ties. Choose a disc, or zoom in, to open it.`;
  }
  if (selection?.node !== undefined) {
    if (!network.hasNode(selection.node))
      return `${network.getLabel(selection.node)} has no edge in this period.`;
    const dashNote = selection.suggestedNodes.length
      ? " Dashed lines lead to its likeliest new ones."
      : "";
    return `${network.getLabel(selection.node)} and its neighbours stand out, among ${formatNodeCount(scene.nodes.length)}.${dashNote}`;
  }
  const edgeTotal = formatCount(scene.edgeCount, words.edge, words.edges);
  const edges =
    scene.edges.length < scene.edgeCount
      ? `${formatValue(scene.edges.length)} of the ${edgeTotal}`
      : edgeTotal;
  if (scene.nodes.length === network.nodeCount) {
    return `Showing all ${formatNodeCount(network.nodeCount)}, and ${edges}.`;
  }
  const zoomHint = scene.omittedCount
    ? ` Zoom in for ${formatValue(scene.omittedCount)} less connected ones.`
    : "";
  return `Showing ${formatValue(scene.nodes.length)} of the ${formatNodeCount(network.nodeCount)}, and ${edges} between them.${zoomHint}`;
}
