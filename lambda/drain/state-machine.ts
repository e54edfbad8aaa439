import type { DrainInput } from '../ports/services.js';

export const DRAIN_STEP_TIMEOUT_SECONDS = 60;

/** A step makes about nine history events, and an execution fails at 25,000. This leaves room for retries. */
export const MAX_STEPS_PER_EXECUTION = 1500;

export interface DrainOutput extends DrainInput {
  readonly isFinished: boolean;
  readonly waitSeconds: number;
}

/**
 * The record holds a drain's progress, so the machine only repeats one step. An execution that fails leaves its
 * record open, and the next iteration resumes it. JSONPath, so that it runs locally as deployed.
 */
export function drainStateMachine(stepFunctionArn: string): Record<string, unknown> {
  return {
    Comment: 'Drains and removes one node',
    StartAt: 'Step',
    States: {
      Step: {
        Type: 'Task',
        Resource: stepFunctionArn,
        TimeoutSeconds: DRAIN_STEP_TIMEOUT_SECONDS + 30,
        Retry: [{ ErrorEquals: ['States.ALL'], IntervalSeconds: 5, BackoffRate: 2, MaxAttempts: 4 }],
        Next: 'Finished?',
      },
      'Finished?': {
        Type: 'Choice',
        Choices: [{ Variable: '$.isFinished', BooleanEquals: true, Next: 'Finished' }],
        Default: 'Wait',
      },
      Wait: { Type: 'Wait', SecondsPath: '$.waitSeconds', Next: 'Step' },
      Finished: { Type: 'Succeed' },
    },
  };
}
