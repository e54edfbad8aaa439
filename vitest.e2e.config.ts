import { defineConfig } from 'vitest/config';
import { OFFLINE_AWS_ENVIRONMENT } from './vitest.config.js';

export default defineConfig({
  test: {
    include: ['test/e2e/**/*.e2e.ts'],
    env: OFFLINE_AWS_ENVIRONMENT,
    // Each file starts a control plane of its own.
    fileParallelism: false,
    // Scenarios that share a control plane spend their time waiting.
    maxConcurrency: 10,
    testTimeout: 300_000,
    // The first run may have to install the control plane's programs.
    hookTimeout: 900_000,
  },
});
