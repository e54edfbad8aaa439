/** A count for each topology domain, with the least of them at hand. */
export class Tally {
  /** Domains whose count is above zero. */
  occupiedDomains = 0;
  // Zeroes stay: deleting and setting one key over and over makes a large Map slow.
  private readonly counts = new Map<string, number>();
  private readonly domainsByCount = [0];
  private leastBound = 1;

  get(domain: string): number {
    return this.counts.get(domain) ?? 0;
  }

  add(domain: string, step: 1 | -1): void {
    const before = this.get(domain);
    const after = before + step;
    this.counts.set(domain, after);
    this.domainsByCount[before] = (this.domainsByCount[before] ?? 0) - 1;
    this.domainsByCount[after] = (this.domainsByCount[after] ?? 0) + 1;
    if (before === 0 || after === 0) this.occupiedDomains += step;
    if (after > 0 && after < this.leastBound) this.leastBound = after;
  }

  /** The least count among the occupied domains. */
  least(): number {
    if (this.occupiedDomains === 0) return 0;
    while (this.domainsByCount[this.leastBound] === 0) this.leastBound++;
    return this.leastBound;
  }
}
