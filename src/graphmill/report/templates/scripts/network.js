import { PERIOD_COMMUNITY, PeriodTable } from "./periods.js";
import { normalizeText } from "./text.js";

const networks = new Map();

/** Return a cached promise of the network of `page`, which is decompressed on first use. */
export function getNetwork(page) {
  if (!networks.has(page)) networks.set(page, loadNetwork(page));
  return networks.get(page);
}

async function loadNetwork(page) {
  const header = JSON.parse(page.querySelector("script.header").textContent);
  const chunks = await Promise.all([...page.querySelectorAll("script.chunk")].map(decompressChunk));
  return new Network(page, header, chunks);
}

function decompressChunk(script) {
  const binary = atob(script.textContent);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

/** The chunks that the page holds: `loadedCount` of `nodeCount` nodes, by descending degree. */
class Network {
  /** The index of the period that is shown, or null for all edges. */
  period = null;
  #wholeColumns;
  #wholeDiscLinks;
  #periodCommunities;
  #ids;
  #normalizedNames;

  constructor(page, header, chunks) {
    Object.assign(this, header);
    const concatChunks = (selector) => [].concat(...chunks.map(selector));
    this.pageId = page.id;
    this.title = page.dataset.title;
    this.names = concatChunks((chunk) => chunk.names);
    this.labels = concatChunks((chunk) => chunk.labels);
    this.loadedCount = this.names.length;
    this.x = concatChunks((chunk) => chunk.places[0]);
    this.y = concatChunks((chunk) => chunk.places[1].map((y) => -y));
    this.disc = concatChunks((chunk) => chunk.discs);
    for (const disc of this.discs) disc.y = -disc.y;
    for (const [index, column] of this.columns.entries()) {
      column.values = concatChunks((chunk) => chunk.columns[index]);
    }
    this.weights = concatChunks((chunk) => chunk.weights);
    this.relationOfEdge = concatChunks((chunk) => chunk.relations);
    this.suggestions = ["source", "target", ...this.suggested].map((_, index) =>
      concatChunks((chunk) => chunk.suggestions[index]),
    );
    this.#readEdges(chunks);
    this.periodTable = header.periodNames ? new PeriodTable(header, chunks) : null;
    this.#wholeColumns = this.columns;
    this.#wholeDiscLinks = this.discLinks;
  }

  /** Restrict the edges to `period` and add its columns, or undo that for null. */
  setPeriod(period) {
    this.period = period;
    const periodColumns = period === null ? [] : this.periodTable.buildColumns(period);
    this.columns = [...periodColumns, ...this.#wholeColumns];
    this.#periodCommunities = this.getColumn(PERIOD_COMMUNITY)?.values;
    this.discLinks = period === null ? this.#wholeDiscLinks : this.#countDiscLinks();
  }

  /** Return the linked discs, with their counts of the positive edges that are shown. */
  #countDiscLinks() {
    const { disc, discs, sources, targets } = this;
    const counts = discs.map(() => new Int32Array(discs.length));
    for (let edge = 0; discs.length && edge < sources.length; edge++) {
      if (this.hasEdge(edge) && !this.isNegative(edge))
        counts[disc[sources[edge]]][disc[targets[edge]]]++;
    }
    return this.#wholeDiscLinks
      .map(([first, second]) => [first, second, counts[first][second] + counts[second][first]])
      .filter(([, , count]) => count);
  }

  hasNode(node) {
    return this.#periodCommunities?.[node] !== "";
  }

  hasEdge(edge) {
    return this.period === null || this.periodTable.edgePeriods[edge] === this.period;
  }

  isNegative(edge) {
    return this.weights[edge] < 0;
  }

  #readEdges(chunks) {
    const edgeCount = chunks.reduce((sum, chunk) => sum + chunk.steps.length, 0);
    this.sources = new Int32Array(edgeCount);
    this.targets = new Int32Array(edgeCount);
    let node = 0;
    let edge = 0;
    for (const { edgesOfNode, steps, outward } of chunks) {
      let other = 0;
      let edgeInChunk = 0;
      for (const count of edgesOfNode) {
        for (let i = 0; i < count; i++, edge++, edgeInChunk++) {
          other += steps[edgeInChunk];
          const isOutgoing = this.directed && outward[edgeInChunk];
          this.sources[edge] = isOutgoing ? node : other;
          this.targets[edge] = isOutgoing ? other : node;
        }
        node++;
      }
    }
  }

  get isComplete() {
    return this.loadedCount === this.nodeCount;
  }

  /** Each node's label and name after `normalizeText`, for the search. */
  get normalizedNames() {
    this.#normalizedNames ??= this.names.map((name, node) =>
      this.labels[node]
        ? `${normalizeText(this.labels[node])} ${normalizeText(name)}`
        : normalizeText(name),
    );
    return this.#normalizedNames;
  }

  getLabel(node) {
    return this.labels[node] || this.names[node];
  }

  findNode(name) {
    this.#ids ??= new Map(this.names.map((text, node) => [text, node]));
    return this.#ids.get(name);
  }

  getColumn(key) {
    return this.columns.find((column) => column.key === key);
  }

  filterNodes(predicate = () => true) {
    const matches = [];
    for (let node = 0; node < this.loadedCount; node++) if (predicate(node)) matches.push(node);
    return matches;
  }

  getIncidentEdges(node) {
    const edges = [];
    for (let edge = 0; edge < this.sources.length; edge++) {
      const isIncident = this.sources[edge] === node || this.targets[edge] === node;
      if (isIncident && this.hasEdge(edge)) edges.push(edge);
    }
    return edges;
  }

  getOtherEndpoint(edge, node) {
    return this.sources[edge] === node ? this.targets[edge] : this.sources[edge];
  }

  /** Return the edges of `node`, with the weights of parallel edges of one sign summed. */
  getMergedEdges(node) {
    const merged = new Map();
    for (const edge of this.getIncidentEdges(node)) {
      const other = this.getOtherEndpoint(edge, node);
      const isOutward = this.directed && this.sources[edge] === node;
      const relation = this.relations[this.relationOfEdge[edge]];
      const key = `${other} ${isOutward} ${this.relationOfEdge[edge]} ${this.isNegative(edge)}`;
      if (!merged.has(key)) merged.set(key, { other, isOutward, relation, weight: 0 });
      merged.get(key).weight += this.weights[edge] ?? 1;
    }
    return [...merged.values()];
  }

  /** Return the predicted links or triples of `node`, best first. `fields` has other columns. */
  getSuggestions(node) {
    const [sources, targets, ...rest] = this.suggestions;
    const matches = [];
    for (let row = 0; row < sources.length; row++) {
      if (sources[row] !== node && targets[row] !== node) continue;
      const fields = new Map(this.suggested.map((title, index) => [title, rest[index][row]]));
      matches.push({ source: sources[row], target: targets[row], fields });
    }
    const getScore = ({ fields }) => fields.get("probability") ?? fields.get("score");
    return matches.sort((a, b) => getScore(b) - getScore(a));
  }
}
