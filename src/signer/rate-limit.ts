/** A rate limit, on a clock that never steps. Two seconds' worth can be saved up. */
export class RateLimit {
  private readonly perSecond: number;
  private left: number;
  private counted = performance.now();

  constructor(perSecond: number) {
    this.perSecond = perSecond;
    this.left = 2 * perSecond;
  }

  take(): boolean {
    const now = performance.now();
    this.left = Math.min(2 * this.perSecond, this.left + ((now - this.counted) / 1000) * this.perSecond);
    this.counted = now;
    if (this.left < 1) return false;
    this.left--;
    return true;
  }
}
