import { createButton, createElement, createNote, downloadCsv } from "./dom.js";
import { createGroupLink, createNodeLink } from "./links.js";
import { compareValues, createFilterInput, makeSortable, setCellHeaders } from "./tables.js";
import { createMatcher, formatColumnValue, formatValue, normalizeText } from "./text.js";

const INITIAL_ROW_COUNT = 10;
const ROW_INCREMENT = 100;

/** Render the table of all nodes. Only the first `limit` matching rows become DOM elements. */
export function renderNodeTable(network) {
  const columns = getScalarColumns(network);
  const order = network.filterNodes();
  let matching = order;
  let limit = INITIAL_ROW_COUNT;

  const getCellClass = (column) => (column.kind === "measure" ? "number" : "");
  const headers = [{ title: network.words.node, meaning: "" }, ...columns].map((column) =>
    createElement(
      "th",
      { scope: "col", className: getCellClass(column), title: column.meaning },
      column.title,
    ),
  );
  const body = createElement("tbody");
  const table = createElement(
    "table",
    {},
    createElement("thead", {}, createElement("tr", {}, headers)),
    body,
  );
  const renderRow = (node) => {
    const cells = columns.map((column) => {
      const value = column.values[node];
      const isGroup = column.kind === "group" && value !== "";
      const content = isGroup
        ? createGroupLink(network, column, value)
        : formatColumnValue(column, value);
      return createElement("td", { className: getCellClass(column) }, content);
    });
    return createElement("tr", {}, createElement("td", {}, createNodeLink(network, node)), cells);
  };

  const countLabel = createNote("", "span");
  const moreButton = createButton("Show more", () => {
    limit += ROW_INCREMENT;
    renderRows();
  });
  const renderRows = () => {
    body.replaceChildren(...matching.slice(0, limit).map(renderRow));
    setCellHeaders(table);
    countLabel.textContent = `${formatValue(body.rows.length)} of ${formatValue(matching.length)} rows`;
    moreButton.hidden = limit >= matching.length;
  };
  const refresh = () => {
    matching = filter.value.trim() ? order.filter(createNodeMatcher(network, filter.value)) : order;
    renderRows();
  };
  const filter = createFilterInput(refresh);
  makeSortable(table, (index, sign) => {
    const values = index
      ? columns[index - 1].values
      : network.filterNodes().map(network.getLabel, network);
    order.sort((a, b) => compareValues(values[a], values[b], sign));
    refresh();
  });
  renderRows();

  const csv = createButton("CSV", () => downloadNodes(network, matching, network.words.nodes));
  const tools = createElement("div", { className: "tools" }, filter, moreButton, csv, countLabel);
  return createElement(
    "div",
    { className: "table" },
    tools,
    createElement("div", { className: "scroll" }, table),
  );
}

export function downloadNodes(network, nodes, name) {
  const columns = getScalarColumns(network);
  const rows = nodes.map((node) => [network.names[node], ...columns.map((c) => c.values[node])]);
  downloadCsv(`${network.title}-${name}`, [["name", ...columns.map((c) => c.key)], ...rows]);
}

function getScalarColumns(network) {
  return network.columns.filter((column) => column.kind !== "nodes");
}

/** Return a predicate: `query` matches part of a node's name, or all of a group's name. */
function createNodeMatcher(network, query) {
  const matches = createMatcher(query);
  const groups = network.columns
    .filter((column) => column.kind === "group")
    .map(({ values }) => {
      const matchingValues = [...new Set(values)].filter(
        (value) => value && normalizeText(value) === normalizeText(query),
      );
      return { values, matchingValues: new Set(matchingValues) };
    });
  return (node) =>
    matches(network.names[node], network.normalizedNames[node]) ||
    groups.some(({ values, matchingValues }) => matchingValues.has(values[node]));
}
