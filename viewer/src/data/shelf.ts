/** Lends arrays as long as the samples. Fresh ones would cost more in page faults than the sums in them do. */
export class Shelf {
  private readonly arrays: Float64Array[] = [];
  private lent = 0;

  constructor(private readonly samples: number) {}

  /** Zeros: one for each sample, and one more. */
  borrow(): Float64Array {
    return (this.arrays[this.lent++] ??= new Float64Array(this.samples + 1)).fill(0);
  }

  /** What was lent must no longer be read. */
  takeAllBack(): void {
    this.lent = 0;
  }
}
