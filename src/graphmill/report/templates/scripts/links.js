import { GRAY } from "./colors.js";
import { createElement } from "./dom.js";

export function getNodeHash(network, node) {
  return `#${network.pageId}/node/${encodeURIComponent(network.names[node])}`;
}

export function getGroupHash(network, column, value) {
  return `#${network.pageId}/group/${encodeURIComponent(column.key)}/${encodeURIComponent(value)}`;
}

export function createNodeLink(network, node) {
  return createElement("a", { href: getNodeHash(network, node) }, network.getLabel(node));
}

/** Link to a group's card. Columns without `swatch` share palettes: only a legend colors them. */
export function createGroupLink(network, column, value, isLegend = false) {
  const href = getGroupHash(network, column, value);
  if (!column.swatch && !isLegend) return createElement("a", { href }, value);
  const swatch = createElement("i", { className: column.swatch });
  swatch.style.background = column.groups.find((group) => group.value === value)?.colour ?? GRAY;
  return createElement("a", { href, className: "group" }, swatch, value);
}
