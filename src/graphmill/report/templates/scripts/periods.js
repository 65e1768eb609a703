import { GRAY } from "./colors.js";

export const PERIOD_COMMUNITY = "period_community";
export const PERIOD_PAGERANK = "period_pagerank";

/** Each node's community and PageRank in the periods in which it has an edge. */
export class PeriodTable {
  constructor({ periodNames, periodColours }, chunks) {
    const concatChunks = (index) => [].concat(...chunks.map((chunk) => chunk.periodRows[index]));
    this.names = periodNames;
    this.colors = periodColours;
    this.edgePeriods = [].concat(...chunks.map((chunk) => chunk.edgePeriods));
    [this.periods, this.communities, this.pageranks] = [1, 2, 3].map(concatChunks);
    this.offsets = [0];
    for (const count of concatChunks(0)) this.offsets.push(this.offsets.at(-1) + count);
  }

  getHistory(node) {
    const history = [];
    for (let row = this.offsets[node]; row < this.offsets[node + 1]; row++) {
      const [period, community] = [this.periods[row], String(this.communities[row])];
      history.push({ period, community, pagerank: this.pageranks[row] });
    }
    return history;
  }

  getColor(community) {
    return this.colors[community] ?? GRAY;
  }

  /** Return the columns of the communities and the PageRank in `period`. Absent nodes have none. */
  buildColumns(period) {
    const nodeCount = this.offsets.length - 1;
    const communities = new Array(nodeCount).fill("");
    const pageranks = new Array(nodeCount).fill(null);
    const sizes = new Map();
    for (let node = 0; node < nodeCount; node++) {
      for (let row = this.offsets[node]; row < this.offsets[node + 1]; row++) {
        if (this.periods[row] !== period) continue;
        communities[node] = String(this.communities[row]);
        pageranks[node] = this.pageranks[row];
        sizes.set(communities[node], (sizes.get(communities[node]) ?? 0) + 1);
      }
    }
    const groups = [...sizes]
      .filter(([value]) => value in this.colors)
      .map(([value, size]) => ({ value, size, colour: this.colors[value] }))
      .sort((a, b) => b.size - a.size);
    const name = this.names[period];
    return [
      {
        key: PERIOD_COMMUNITY,
        title: `community in ${name}`,
        optionTitle: "period community",
        kind: "group",
        meaning: "A community keeps its number and colour from one period to the next.",
        swatch: "community",
        groupCount: sizes.size,
        groups,
        values: communities,
      },
      {
        key: PERIOD_PAGERANK,
        title: `PageRank in ${name}`,
        optionTitle: "period PageRank",
        kind: "measure",
        meaning: "The PageRank on the edges of this period.",
        values: pageranks,
      },
    ];
  }
}
