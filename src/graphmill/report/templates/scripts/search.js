import { createElement, createNote } from "./dom.js";
import { getNodeHash } from "./links.js";
import { getNetwork } from "./network.js";
import { createMatcher, formatValue, normalizeText } from "./text.js";

const MAX_RESULTS = 12;

export function startSearch(search) {
  const input = search.querySelector("input");
  const results = search.querySelector("#matches");
  let pendingUpdate = Promise.resolve();

  const update = async () => {
    const query = input.value;
    const pages = query.trim() ? [...document.querySelectorAll(".dataset")] : [];
    const networks = await Promise.all(pages.map(getNetwork));
    if (query !== input.value) return;
    results.replaceChildren(...(pages.length ? renderResults(networks, query) : []));
    results.hidden = !pages.length;
  };
  for (const event of ["input", "focus"]) {
    input.addEventListener(event, () => {
      pendingUpdate = update();
    });
  }

  search.addEventListener("keydown", async (event) => {
    const focusTargets = [input, ...results.querySelectorAll("a")];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      event.preventDefault();
      focusTargets[focusTargets.indexOf(document.activeElement) + step]?.focus();
    } else if (event.key === "Enter" && event.target === input) {
      await pendingUpdate;
      results.querySelector("a")?.click();
    } else if (event.key === "Escape") {
      input.value = "";
      input.focus();
      results.hidden = true;
    }
  });
  document.addEventListener("focusin", (event) => {
    if (!search.contains(event.target)) results.hidden = true;
  });
  document.addEventListener("click", (event) => {
    if (event.target !== input) results.hidden = true;
  });
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target.matches("input, select")) return;
    event.preventDefault();
    input.focus();
    input.select();
  });
}

function renderResults(networks, query) {
  const current = document.querySelector(".page.current").id;
  const matches = networks.flatMap((network) => findMatches(network, query));
  const isElsewhere = (match) => match.network.pageId !== current;
  matches.sort((a, b) => isElsewhere(a) - isElsewhere(b) || a.distance - b.distance);
  const lines = matches.slice(0, MAX_RESULTS).map(({ network, node }) => {
    const sizeColumn = network.getColumn(network.sizedBy);
    const note =
      networks.length > 1
        ? network.title
        : `${sizeColumn.title} ${formatValue(sizeColumn.values[node])}`;
    const name = createElement("span", {}, network.getLabel(node));
    return createElement("a", { href: getNodeHash(network, node) }, name, createNote(note, "span"));
  });
  if (matches.length > MAX_RESULTS) {
    lines.push(createNote(`The first ${MAX_RESULTS} of ${formatValue(matches.length)} matches.`));
  }
  const truncated = networks.filter((network) => !network.isComplete);
  if (!matches.length)
    lines.push(createNote(`Nothing ${truncated.length ? "in this page " : ""}has that name.`));
  if (!matches.some((match) => match.distance <= 1))
    lines.push(...truncated.map(renderTruncationNote));
  return lines;
}

/** `distance` is 0 for an exact match, 1 for a normalized match, 2 for a prefix, else 3. */
function findMatches(network, query) {
  const [matches, normalizedQuery] = [createMatcher(query), normalizeText(query)];
  const { names, normalizedNames } = network;
  const getDistance = (node) => {
    if (names[node] === query.trim()) return 0;
    if (
      normalizedNames[node] === normalizedQuery ||
      normalizedNames[node].startsWith(`${normalizedQuery} `)
    )
      return 1;
    return normalizedNames[node].startsWith(normalizedQuery) ? 2 : 3;
  };
  const nodes = network.filterNodes((node) => matches(names[node], normalizedNames[node]));
  return nodes.map((node) => ({ network, node, distance: getDistance(node) }));
}

function renderTruncationNote({ loadedCount, nodeCount, words, title, folder }) {
  return createNote(
    `The search covers the ${formatValue(loadedCount)} best connected of the ${formatValue(nodeCount)} ${words.nodes} of ${title}. The others are in ${folder}/.`,
  );
}
