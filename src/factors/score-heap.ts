/** A binary min-heap of variables, in which a variable's score can change. */
export class ScoreHeap {
  private readonly heap: Int32Array;
  /** Where each variable is in `heap`; −1 until it is added. */
  private readonly positions: Int32Array;
  private readonly scores: Float64Array;
  private length = 0;

  constructor(variableCount: number) {
    this.heap = new Int32Array(variableCount);
    this.positions = new Int32Array(variableCount).fill(-1);
    this.scores = new Float64Array(variableCount);
  }

  /** Adds a variable, or changes its score. */
  set(v: number, score: number): void {
    this.scores[v] = score;
    this.sift(v, this.positions[v] < 0 ? this.length++ : this.positions[v]);
  }

  /** Removes the variable with the lowest score. It must not be set again. */
  pop(): number {
    const first = this.heap[0];
    if (--this.length > 0) this.sift(this.heap[this.length], 0);
    return first;
  }

  /** Puts a variable at the position `from`, or as far above or below it as its score requires. */
  private sift(v: number, from: number): void {
    const { heap, scores, length } = this;
    let at = from;
    for (; at > 0 && scores[heap[(at - 1) >> 1]] > scores[v]; at = (at - 1) >> 1) this.put(heap[(at - 1) >> 1], at);
    for (let child = 2 * at + 1; child < length; at = child, child = 2 * at + 1) {
      if (child + 1 < length && scores[heap[child + 1]] < scores[heap[child]]) child++;
      if (scores[heap[child]] >= scores[v]) break;
      this.put(heap[child], at);
    }
    this.put(v, at);
  }

  private put(v: number, position: number): void {
    this.heap[position] = v;
    this.positions[v] = position;
  }
}
