import { afterAll, vi } from 'vitest';

// Test files share a process, so none may leave a stub to the next.
afterAll(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
  vi.useRealTimers();
});
