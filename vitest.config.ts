import { defineConfig } from 'vitest/config';
import { BaseSequencer, type TestSpecification } from 'vitest/node';

/** Dummy keys and a closed loopback port: a client that no test has pointed anywhere reaches nothing. */
export const OFFLINE_AWS_ENVIRONMENT = {
  AWS_ACCESS_KEY_ID: 'testing',
  AWS_SECRET_ACCESS_KEY: 'testing',
  AWS_SESSION_TOKEN: '',
  AWS_PROFILE: '',
  AWS_REGION: 'us-east-1',
  AWS_ENDPOINT_URL: 'http://127.0.0.1:1',
  AWS_EC2_METADATA_DISABLED: 'true',
  AWS_CONFIG_FILE: '/dev/null',
  AWS_SHARED_CREDENTIALS_FILE: '/dev/null',
  CDK_DISABLE_CLI_TELEMETRY: 'true',
};

/** Short files that run long. Left for last, one of them would keep a single core busy while the others idle. */
const SLOW_FILES = /test\/(faults|demo)\//;

class SlowFilesFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const rank = ({ moduleId }: TestSpecification): number => (SLOW_FILES.test(moduleId) ? 0 : 1);
    return (await super.sort(files)).toSorted((a, b) => rank(a) - rank(b));
  }
}

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    globalSetup: ['test/support/scratch.ts'],
    setupFiles: ['test/support/seed.ts', 'test/support/clean-up.ts'],
    env: {
      ...OFFLINE_AWS_ENVIRONMENT,
      KUBECONFIG: '/nonexistent/kubeconfig',
      // CloudFormation's rules take seconds to load, so only test/infra/context.test.ts turns them on.
      CDK_VALIDATION: 'false',
    },
    // Loading the AWS SDK, the CDK and the source anew for each file takes longer than most files' tests.
    isolate: false,
    // The default leaves one core idle, which on a machine with two is half of it.
    maxWorkers: '100%',
    sequence: { sequencer: SlowFilesFirst },
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
