import { renderGroupCard, renderLegendCard, renderNodeCard, renderNotFoundCard } from "./cards.js";
import { createElement } from "./dom.js";
import { getNetwork } from "./network.js";
import { renderNodeTable } from "./node-table.js";
import { PERIOD_COMMUNITY, PERIOD_PAGERANK } from "./periods.js";
import { markWideTables } from "./tables.js";
import { View } from "./view.js";

const explorers = new Map();

/** Return a cached promise of the explorer of `page`: its view, controls and card. */
export function getExplorer(page) {
  if (!explorers.has(page)) {
    explorers.set(
      page,
      getNetwork(page).then((network) => new Explorer(page, network)),
    );
  }
  return explorers.get(page);
}

class Explorer {
  /** Set while a click in the view changes the URL hash. */
  click = null;
  #route = [];

  constructor(page, network) {
    const findElement = (selector) => page.querySelector(`.explorer ${selector}`);
    this.network = network;
    this.container = page.querySelector(".explorer");
    this.card = findElement(".card");
    this.colorSelect = findElement("[name=colour]");
    this.sizeSelect = findElement("[name=size]");
    this.#setOptions(network.colouredBy, network.sizedBy);

    const view = new View(network, findElement("canvas"), findElement(".status"));
    this.view = view;
    view.onSelect = (hash, keepCamera) => {
      if (hash === location.hash) return;
      this.click = { keepCamera };
      location.hash = hash;
    };
    const withRedraw = (change) => (event) => {
      change(event.target.value);
      view.draw();
    };
    this.colorSelect.onchange = withRedraw((key) => {
      view.setColorColumn(network.getColumn(key));
      if (!view.selection) this.#setCard(renderLegendCard(network, network.getColumn(key)));
    });
    this.sizeSelect.onchange = withRedraw((key) => view.setSizeColumn(network.getColumn(key)));
    findElement("[name=in]").onclick = withRedraw(() => view.camera.zoom(1.6));
    findElement("[name=out]").onclick = withRedraw(() => view.camera.zoom(1 / 1.6));
    findElement("[name=fit]").onclick = withRedraw(() => view.fitToView());
    if (network.periodTable) this.#addPeriodListeners(findElement(".periods"));
    page.querySelector(".all-nodes").append(renderNodeTable(network));
    markWideTables();
  }

  /** Show a route: ["node", name], ["group", column, value], or else the legend. */
  show(route) {
    const [type, first, second] = route;
    this.#route = route;
    const { click } = this;
    this.click = null;
    if (type === "node") this.#showNode(first, click?.keepCamera);
    else if (type === "group") this.#showGroup(first, second);
    else this.#showLegend(!click);
    if (!click && (type === "node" || type === "group")) {
      const isStacked = this.card.offsetTop > this.view.canvas.offsetTop;
      (isStacked ? this.card : this.container).scrollIntoView({ block: "nearest" });
      this.card.focus({ preventScroll: true });
    }
  }

  #addPeriodListeners(controls) {
    const select = controls.querySelector("select");
    select.selectedIndex = 0; // a browser restores the choice after a reload
    select.onchange = () => this.#setPeriod(select.value ? Number(select.value) : null);
    for (const [name, step] of Object.entries({ previous: -1, next: 1 })) {
      controls.querySelector(`[name=${name}]`).onclick = () => {
        select.selectedIndex = (select.selectedIndex + step + select.length) % select.length;
        select.onchange();
      };
    }
  }

  /** Show `period` with the same camera and selection. Default colors and sizes follow it. */
  #setPeriod(period) {
    const { network, view } = this;
    const followPeriod = (key, wholeKey, periodKey) => {
      if (period === null) return key === periodKey ? wholeKey : key;
      return network.period === null && key === wholeKey ? periodKey : key;
    };
    const colorKey = followPeriod(this.colorSelect.value, network.colouredBy, PERIOD_COMMUNITY);
    const sizeKey = followPeriod(this.sizeSelect.value, network.sizedBy, PERIOD_PAGERANK);
    network.setPeriod(period);
    this.#setOptions(colorKey, sizeKey);
    view.setColorColumn(network.getColumn(this.colorSelect.value));
    view.setSizeColumn(network.getColumn(this.sizeSelect.value));
    const [type, first, second] = this.#route;
    if (type === "node") this.#showNode(first, true);
    else if (type === "group" && network.getColumn(first)) this.#showGroup(first, second, true);
    else this.#showLegend(false);
  }

  #showLegend(shouldFit) {
    this.#setCard(renderLegendCard(this.network, this.network.getColumn(this.colorSelect.value)));
    if (shouldFit && this.view.selection) this.view.fitToView();
    this.view.select(null);
  }

  #showNode(name, keepCamera) {
    const { network } = this;
    const node = network.findNode(name);
    if (node === undefined) return this.#showNotFound(name);
    const edges = network.getIncidentEdges(node);
    const suggestedNodes = network
      .getSuggestions(node)
      .slice(0, network.period === null ? 5 : 0)
      .map(({ source, target }) => (source === node ? target : source));
    const nodes = [
      ...new Set([node, ...suggestedNodes, ...edges.map((e) => network.getOtherEndpoint(e, node))]),
    ];
    this.#setCard(renderNodeCard(network, node));
    this.view.select({ node, nodes, edges, suggestedNodes, disc: network.disc[node] }, keepCamera);
  }

  #showGroup(key, value, keepCamera) {
    const { network } = this;
    const column = network.getColumn(key);
    if (column?.kind !== "group") return this.#showNotFound(key);
    const nodes = network.filterNodes((node) => column.values[node] === value);
    const disc = key === network.groupedBy ? network.disc[nodes[0]] : undefined;
    this.#setCard(renderGroupCard(network, column, value, nodes));
    this.view.select({ nodes, disc }, keepCamera || !nodes.length);
  }

  #showNotFound(name) {
    this.#setCard(renderNotFoundCard(this.network, name));
    this.view.select(null);
  }

  #setCard(content) {
    this.card.replaceChildren(...content.filter(Boolean));
    this.card.scrollTop = 0;
  }

  #setOptions(colorKey, sizeKey) {
    this.#fillSelect(this.colorSelect, ["group", "measure"], colorKey, "one colour");
    this.#fillSelect(this.sizeSelect, ["measure"], sizeKey, "one size");
  }

  #fillSelect(select, types, selectedKey, emptyLabel) {
    const columns = types.flatMap((type) => this.network.columns.filter((c) => c.kind === type));
    const createOption = (value, text) => createElement("option", { value }, text);
    select.replaceChildren(
      ...columns.map((column) => createOption(column.key, column.optionTitle ?? column.title)),
      createOption("", emptyLabel),
    );
    select.value = this.network.getColumn(selectedKey) ? selectedKey : "";
  }
}
