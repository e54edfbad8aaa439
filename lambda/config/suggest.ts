/** `; did you mean X?` for the nearest candidate, or nothing when none is near. */
export function suggestion(misspelt: string, candidates: readonly string[]): string {
  const tolerance = Math.min(4, Math.floor(misspelt.length / 3));
  const [nearest] = candidates
    .filter((candidate) => Math.abs(candidate.length - misspelt.length) <= tolerance)
    .map((candidate) => ({ candidate, distance: editDistance(misspelt, candidate) }))
    .sort((a, b) => a.distance - b.distance);
  return nearest && nearest.distance <= tolerance ? `; did you mean ${nearest.candidate}?` : '';
}

function editDistance(from: string, to: string): number {
  let above = Array.from({ length: to.length + 1 }, (_, column) => column);
  for (let row = 0; row < from.length; row++) {
    const current = [row + 1];
    for (let column = 0; column < to.length; column++) {
      const substitution = (above[column] ?? 0) + (from[row] === to[column] ? 0 : 1);
      current.push(Math.min(substitution, (above[column + 1] ?? 0) + 1, (current[column] ?? 0) + 1));
    }
    above = current;
  }
  return above[to.length] ?? 0;
}
