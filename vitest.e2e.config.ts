import { defineConfig } from 'vitest/config';
import { OFFLINE_AWS_ENVIRONMENT } from './vitest.config.js';

export default defineConfig({
  test: {
    include: ['test/e2e/**/*.e2e.ts'],
    env: OFFLINE_AWS_ENVIRONMENT,
    // Each file starts a control plane of its own.
    fileParallelism: false,
    testTimeout: 300_000,
    // The first run may have to install the control plane's programs.
    hookTimeout: 900_000,
  },
});
