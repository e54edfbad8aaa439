import { buildBundles } from './bundles.js';

await buildBundles();
