/**
 * A tree in depth-first order, with the samples lined up in that same order. All the samples at or
 * below a node then form one run, so any node's cost is the difference of two running sums.
 */

function subtreeEnds(parent: Int32Array): Int32Array {
  const ends = new Int32Array(parent.length);
  for (let node = parent.length - 1; node >= 0; node--) {
    if (ends[node] === 0) ends[node] = node + 1;
    if (node > 0 && ends[parent[node]] === 0) ends[parent[node]] = ends[node];
  }
  return ends;
}

export class SampleTree {
  /** A node's descendants are the nodes up to its end. */
  readonly ends: Int32Array;
  /** The rows of the samples, by node. */
  readonly line: Int32Array;
  /** Where in the line each node's own samples begin, and where its descendants' stop. */
  readonly starts: Int32Array;
  readonly stops: Int32Array;

  constructor(parent: Int32Array, nodeOfSample: Int32Array) {
    const ends = (this.ends = subtreeEnds(parent));
    const starts = (this.starts = new Int32Array(parent.length + 1));
    for (let row = 0; row < nodeOfSample.length; row++) starts[nodeOfSample[row]]++;
    for (let node = 1; node <= parent.length; node++) starts[node] += starts[node - 1];
    const line = (this.line = new Int32Array(nodeOfSample.length));
    for (let row = nodeOfSample.length - 1; row >= 0; row--) line[--starts[nodeOfSample[row]]] = row;
    this.stops = lookedUp(starts, ends);
  }
}

export function lookedUp(values: Int32Array, indexes: Int32Array): Int32Array {
  const found = new Int32Array(indexes.length);
  for (let at = 0; at < indexes.length; at++) found[at] = values[indexes[at]];
  return found;
}

export class TreeCosts {
  constructor(
    readonly tree: SampleTree,
    ofSample: Float64Array,
    /** Takes the sum of the samples before each place in the line. */
    readonly before: Float64Array,
  ) {
    const { line } = tree;
    for (let at = 0, sum = 0; at < line.length; at++) before[at + 1] = sum += ofSample[line[at]];
  }

  self(node: number): number {
    return this.before[this.tree.starts[node + 1]] - this.before[this.tree.starts[node]];
  }

  total(node: number): number {
    return this.before[this.tree.stops[node]] - this.before[this.tree.starts[node]];
  }
}
