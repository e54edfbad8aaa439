/** For some folders, their entries in rows. An entry may import only from the rows above its own. */
export type Layers = Readonly<Record<string, readonly (readonly string[])[]>>;

// prettier-ignore
export const LAYERS: Layers = {
  '.': [
    ['lambda'],
    ['infra'],
    ['sim'],
    ['cli'],
    ['bench', 'scripts'],
  ],
  lambda: [
    ['model', 'errors.ts', 'concurrently.ts'],
    ['config', 'ports'],
    ['scheduling'],
    ['policy'],
    ['reporting', 'store'],
    ['context.ts'],
    ['planning', 'drain'],
    ['iteration'],
    ['aws', 'kubernetes'],
    ['handlers'],
  ],
  'lambda/planning': [
    ['state'],
    ['provisioning'],
    ['disruption'],
    ['verdicts'],
    ['planner.ts'],
  ],
};
