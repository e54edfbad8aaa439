import {
  CompleteLifecycleActionCommand,
  RecordLifecycleActionHeartbeatCommand,
  SetDesiredCapacityCommand,
  SetInstanceProtectionCommand,
  TerminateInstanceInAutoScalingGroupCommand,
  type RecordLifecycleActionHeartbeatType,
} from '@aws-sdk/client-auto-scaling';
import type { AccountPort, HookAction, TerminateResult } from '../ports/account.js';
import { batchesOf } from './batches.js';
import type { AwsClients } from './clients.js';
import { describeError, hasErrorName, isThrottling } from '../errors.js';

const INSTANCES_PER_PROTECTION_CALL = 50;

type Writes = Pick<
  AccountPort,
  'setDesiredCapacity' | 'terminate' | 'setProtection' | 'heartbeatHook' | 'completeHook'
>;

/** Auto Scaling distinguishes its validation errors only by their messages. */
function isValidationError(error: unknown, message: RegExp): boolean {
  return hasErrorName(error, /^ValidationError$/) && message.test(error.message);
}

/** "Activity in progress" is temporary. Like a lost reply it is `unknown`, so the caller rechecks. */
function outcomeOf(error: unknown): TerminateResult['outcome'] {
  if (isValidationError(error, /Instance Id not found/i)) return 'gone';
  if (isThrottling(error)) return 'throttled';
  return hasErrorName(error, /^(ValidationError|AccessDenied)/) ? 'refused' : 'unknown';
}

function hookInputOf({ group, instanceId, name, token }: HookAction): RecordLifecycleActionHeartbeatType {
  return {
    AutoScalingGroupName: group,
    InstanceId: instanceId,
    LifecycleHookName: name,
    LifecycleActionToken: token || undefined,
  };
}

async function ignoreEndedAction(call: Promise<unknown>): Promise<void> {
  try {
    await call;
  } catch (error) {
    if (!isValidationError(error, /No active Lifecycle Action/i)) throw error;
  }
}

export function createAccountWrites({ autoScaling, autoScalingOnce }: AwsClients): Writes {
  return {
    // Sent once. The size is absolute, so a retry has to start from a fresh read.
    async setDesiredCapacity(AutoScalingGroupName, DesiredCapacity) {
      await autoScalingOnce.send(
        new SetDesiredCapacityCommand({ AutoScalingGroupName, DesiredCapacity, HonorCooldown: false }),
      );
    },

    async terminate(InstanceId, ShouldDecrementDesiredCapacity) {
      try {
        const command = new TerminateInstanceInAutoScalingGroupCommand({ InstanceId, ShouldDecrementDesiredCapacity });
        const { Activity } = await autoScalingOnce.send(command);
        return { outcome: 'accepted', message: Activity?.Description ?? '' };
      } catch (error) {
        return { outcome: outcomeOf(error), message: describeError(error) };
      }
    },

    async setProtection(AutoScalingGroupName, instanceIds, ProtectedFromScaleIn) {
      for (const InstanceIds of batchesOf(instanceIds, INSTANCES_PER_PROTECTION_CALL)) {
        await autoScaling.send(
          new SetInstanceProtectionCommand({ AutoScalingGroupName, InstanceIds, ProtectedFromScaleIn }),
        );
      }
    },

    heartbeatHook(action) {
      return ignoreEndedAction(autoScaling.send(new RecordLifecycleActionHeartbeatCommand(hookInputOf(action))));
    },

    completeHook(action) {
      const input = { ...hookInputOf(action), LifecycleActionResult: 'CONTINUE' };
      return ignoreEndedAction(autoScaling.send(new CompleteLifecycleActionCommand(input)));
    },
  };
}
