import { COLOR_RAMP, computeColorScale } from "./colors.js";
import { createButton, createElement, createNote } from "./dom.js";
import { createGroupLink, createNodeLink } from "./links.js";
import { downloadNodes } from "./node-table.js";
import { PERIOD_COMMUNITY, PERIOD_PAGERANK } from "./periods.js";
import { capitalize, formatColumnValue, formatCount, formatValue, truncate } from "./text.js";

const INITIAL_LINE_COUNT = 10;
const LINE_INCREMENT = 200;
const CAVEAT_SUFFIX = "_caveat";
const PREDICTION_KEYS = ["predicted", "probability", "low", "high"];
const MAIN_KEYS = [
  PERIOD_COMMUNITY,
  PERIOD_PAGERANK,
  "side",
  "community",
  "community_stability",
  "block",
  "cluster",
  "pagerank",
  "degree",
  "mean_rating",
];

/** Return the color legend of `column`, which is shown while nothing is selected. */
export function renderLegendCard(network, column) {
  const squares = network.squareSide ? `Squares are the '${network.squareSide}' nodes. ` : "";
  const hint = createNote(
    `${squares}Click any ${network.words.node} for its details. Drag to move. After a click, the wheel zooms.`,
  );
  if (!column) return [hint];
  const head = [
    createElement("h3", {}, capitalize(column.title)),
    renderGroupCaveat(network, column),
    renderDescription(column),
  ];
  if (column.kind === "measure") return [...head, ...renderColorRamp(column), hint];
  const { values: sortValues } = getMemberOrderColumn(network, column);
  const topNodes = new Map();
  for (const [node, value] of column.values.entries()) {
    if (!topNodes.has(value) || sortValues[node] > sortValues[topNodes.get(value)])
      topNodes.set(value, node);
  }
  const uncoloredCount = column.groupCount - column.groups.length;
  const formatLine = (group) => {
    const topNode = topNodes.get(group.value);
    const name = topNode === undefined ? "" : truncate(network.getLabel(topNode));
    const example = name ? createNote(` includes ${network.words.node} ${name}`, "span") : null;
    return [
      createElement("span", {}, createGroupLink(network, column, group.value, true), example),
      formatValue(group.size),
    ];
  };
  const missingCount = column.values.filter(
    (value, node) => value === "" && network.hasNode(node),
  ).length;
  const grayNotes = [
    uncoloredCount ? formatCount(uncoloredCount, "smaller group") : "",
    missingCount
      ? `${formatCount(missingCount, network.words.node, network.words.nodes)} with none`
      : "",
  ].filter(Boolean);
  const grayNote = grayNotes.length ? createNote(`Grey: ${grayNotes.join(", and ")}.`) : null;
  return [...head, renderExpandableList(column.groups, formatLine, 14), grayNote, hint];
}

export function renderNodeCard(network, node) {
  const card = [renderHeading(network, network.getLabel(node))];
  if (network.labels[node]) card.push(createNote(network.names[node]));
  const hasValue = (column) => column.kind !== "nodes" && ![null, ""].includes(column.values[node]);
  const presentColumns = network.columns.filter(
    (column) => hasValue(column) && !column.key.endsWith(CAVEAT_SUFFIX),
  );
  const selectColumns = (keys) =>
    keys.flatMap((key) => presentColumns.filter((column) => column.key === key));
  const known = selectColumns(["known"]);
  const first = [
    ...(known.length ? known : selectColumns(PREDICTION_KEYS)),
    ...selectColumns(MAIN_KEYS),
  ];
  const otherColumns = presentColumns.filter(
    (column) => !first.includes(column) && !PREDICTION_KEYS.includes(column.key),
  );
  const renderProperties = (columns) =>
    createElement(
      "dl",
      {},
      columns.map((column) => renderProperty(network, column, node)),
    );
  card.push(
    renderProperties(first),
    ...renderHistory(network, node),
    ...renderSuggestions(network, node),
    ...renderNeighbors(network, node),
  );
  if (otherColumns.length)
    card.push(
      createElement("h4", {}, "Further measures and attributes"),
      renderProperties(otherColumns),
    );
  for (const column of network.columns.filter(({ kind }) => kind === "nodes")) {
    const others = column.values[node].filter((other) => other < network.loadedCount);
    card.push(createElement("h4", {}, capitalize(column.title)), renderDescription(column));
    if (others.length)
      card.push(renderExpandableList(others, (other) => [createNodeLink(network, other), ""]));
    else card.push(createNote(`None were computed for this ${network.words.node}.`));
  }
  return card;
}

export function renderGroupCard(network, column, value, members) {
  const { words } = network;
  const size = column.groups.find((group) => group.value === value)?.size;
  const sortColumn = getMemberOrderColumn(network, column);
  const ranked = members.toSorted((a, b) => sortColumn.values[b] - sortColumn.values[a]);
  let count = formatCount(size ?? members.length, words.node, words.nodes);
  if (size > members.length) count += `, of which this page holds ${formatValue(members.length)}`;
  else if (size === undefined && !network.isComplete) count = `At least ${count}`;
  const title =
    column.key === PERIOD_COMMUNITY
      ? `Community ${value} in ${network.periodTable.names[network.period]}`
      : `${capitalize(column.title)} ${value}`;
  return [
    renderHeading(network, title),
    createNote(`${count}.`),
    renderGroupCaveat(network, column, members),
    createElement("h4", {}, `Members, by ${sortColumn.title}`),
    renderExpandableList(
      ranked,
      (node) => [createNodeLink(network, node), formatValue(sortColumn.values[node])],
      15,
    ),
    createButton("Members as CSV", () => downloadNodes(network, ranked, `${column.key}-${value}`)),
  ];
}

export function renderNotFoundCard(network, name) {
  const message = network.isComplete
    ? `${network.title} has nothing of that name.`
    : `It is not among the best connected, which this page holds. Look in ${network.folder}/.`;
  return [renderHeading(network, name), createNote(message)];
}

function getMemberOrderColumn(network, groupColumn) {
  return network.getColumn(
    groupColumn.key === PERIOD_COMMUNITY ? PERIOD_PAGERANK : network.membersBy,
  );
}

function renderHistory({ periodTable }, node) {
  if (!periodTable) return [];
  const formatLine = ({ period, community, pagerank }) => {
    const swatch = createElement("i");
    swatch.style.background = periodTable.getColor(community);
    const group = createElement("span", { className: "group" }, swatch, community);
    return [
      createElement("span", {}, `${periodTable.names[period]} `, group),
      formatValue(pagerank),
    ];
  };
  const title = createElement("h4", {}, "Community and PageRank by period");
  return [title, renderExpandableList(periodTable.getHistory(node), formatLine)];
}

function renderHeading(network, text) {
  const close = createElement("a", { href: `#${network.pageId}/part/Network` }, "Close");
  return createElement("h3", {}, createElement("span", {}, text), close);
}

function renderDescription(column) {
  return column.meaning ? createNote(column.meaning) : null;
}

function getCaveats(network, column) {
  return network.columns.find(({ key }) => key === column.key + CAVEAT_SUFFIX)?.values ?? [];
}

/** Render the most frequent caveat of `column` among `nodes` (default: all), with its count. */
function renderGroupCaveat(network, column, nodes) {
  const all = getCaveats(network, column);
  const caveats = (nodes ? nodes.map((node) => all[node]) : all).filter(Boolean);
  if (!caveats.length) return null;
  const groups = [...Map.groupBy(caveats, (text) => text).values()];
  const [largest] = groups.toSorted((a, b) => b.length - a.length);
  const count = formatCount(largest.length, network.words.node, network.words.nodes);
  return createElement("p", { className: "caveat" }, `For ${count}: ${largest[0]}.`);
}

function renderProperty(network, column, node) {
  const value = column.values[node];
  const content = [
    column.kind === "group"
      ? createGroupLink(network, column, value)
      : formatColumnValue(column, value),
  ];
  if (column.key === network.sizedBy && network.isComplete) {
    const greaterCount = column.values.filter((other) => other > value).length;
    content.push(createNote(` (no. ${formatValue(greaterCount + 1)})`, "span"));
  }
  if (column.method) content.push(createNote(` by ${column.method}`, "span"));
  const caveat = getCaveats(network, column)[node];
  if (caveat) content.push(createElement("div", { className: "caveat" }, caveat));
  const title = createElement("dt", { title: column.meaning }, column.title);
  return createElement("div", {}, title, createElement("dd", {}, content));
}

function renderNeighbors(network, node) {
  const { relations, weights } = network;
  const edges = network.getMergedEdges(node);
  const isIncoming = (edge) => (relations.length ? !edge.isOutward : 0);
  edges.sort(
    (a, b) =>
      Math.abs(b.weight) - Math.abs(a.weight) || isIncoming(a) - isIncoming(b) || a.other - b.other,
  );
  const formatLine = ({ other, isOutward, relation, weight }) => {
    const repeats = weight > 1 ? `${formatValue(weight)} edges` : "";
    const notes = [
      other === node ? "loop" : "",
      network.signed ? (weight < 0 ? "negative" : "positive") : "",
      weights.length ? `weight ${formatValue(weight)}` : repeats,
    ];
    return [renderEdge(network, other, isOutward, relation), notes.filter(Boolean).join(", ")];
  };
  const neighborCount = new Set(edges.map((edge) => edge.other).filter((other) => other !== node))
    .size;
  const suffix = network.period === null ? "" : ` in ${network.periodTable.names[network.period]}`;
  const title = relations.length
    ? `Facts (${formatValue(edges.length)})`
    : `Neighbours${suffix} (${formatValue(neighborCount)})`;
  const partial = network.isComplete ? null : createNote("Only those that this page holds.");
  return [createElement("h4", {}, title), partial, renderExpandableList(edges, formatLine)];
}

function renderSuggestions(network, node) {
  const suggestions = network.getSuggestions(node);
  if (!network.suggested.length) return [];
  const title = createElement("h4", {}, network.relations.length ? "Likely facts" : "Likely links");
  if (!suggestions.length)
    return [title, createNote(`The answers list none for this ${network.words.node}.`)];
  const valueKey = network.suggested.includes("probability") ? "probability" : "score";
  const formatLine = ({ source, target, fields }) => [
    renderEdge(network, source === node ? target : source, source === node, fields.get("relation")),
    `${valueKey} ${formatValue(fields.get(valueKey))}`,
    fields.get("reason") ?? fields.get("caveat"),
  ];
  return [title, renderExpandableList(suggestions, formatLine, 3)];
}

/** Render the edge between the selected node and `other`, with its direction and relation. */
function renderEdge(network, other, isOutward, relation) {
  const link = createNodeLink(network, other);
  if (!network.directed) return link;
  if (relation === undefined) {
    return createElement("span", {}, createNote(isOutward ? "to " : "from ", "span"), link);
  }
  // The ellipsis stands for the selected entity.
  const parts = isOutward
    ? [createNote(`… ${relation} `, "span"), link]
    : [link, createNote(` ${relation} …`, "span")];
  return createElement("span", {}, parts);
}

function renderColorRamp(column) {
  const { low, high, logarithmic } = computeColorScale(column);
  const bar = createElement("div", { className: "ramp" });
  bar.style.background = `linear-gradient(to right, ${COLOR_RAMP.join(",")})`;
  const tickLabels = [
    formatColumnValue(column, low),
    logarithmic ? "log scale" : "",
    formatColumnValue(column, high),
  ];
  return [
    bar,
    createElement(
      "div",
      { className: "ends" },
      tickLabels.map((text) => createNote(text, "span")),
    ),
  ];
}

/** Render `entries` with a "more" button. `formatLine` returns [content, value, optional note]. */
function renderExpandableList(entries, formatLine, initialCount = INITIAL_LINE_COUNT) {
  const lines = createElement("ul");
  const moreButton = createButton("", () =>
    appendLines(LINE_INCREMENT).querySelector("a")?.focus(),
  );
  const appendLines = (count) => {
    const added = entries
      .slice(lines.children.length, lines.children.length + count)
      .map((entry) => {
        const [content, value, note] = formatLine(entry);
        return createElement(
          "li",
          {},
          content,
          createNote(value, "span"),
          note ? createNote(note) : null,
        );
      });
    lines.append(...added);
    const remainingCount = entries.length - lines.children.length;
    moreButton.textContent = `${formatValue(remainingCount)} more`;
    moreButton.hidden = !remainingCount;
    return added[0];
  };
  appendLines(initialCount);
  return createElement("div", {}, lines, moreButton);
}
