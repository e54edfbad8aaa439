import { DescribeExecutionCommand, StartExecutionCommand, type SFNClient } from '@aws-sdk/client-sfn';
import type { ExecutionsPort } from '../ports/services.js';
import { hasErrorName } from './errors.js';

export function createExecutionsPort(client: SFNClient, stateMachineArn: string): ExecutionsPort {
  const executionArnPrefix = stateMachineArn.replace(':stateMachine:', ':execution:');
  return {
    async start(name, input) {
      try {
        await client.send(new StartExecutionCommand({ stateMachineArn, name, input: JSON.stringify(input) }));
        return 'running';
      } catch (error) {
        if (hasErrorName(error, /^ExecutionAlreadyExists$/)) return 'closed';
        throw error;
      }
    },

    async isRunning(name) {
      try {
        const executionArn = `${executionArnPrefix}:${name}`;
        const { status } = await client.send(new DescribeExecutionCommand({ executionArn }));
        return status === 'RUNNING';
      } catch (error) {
        if (hasErrorName(error, /^ExecutionDoesNotExist$/)) return false;
        throw error;
      }
    },
  };
}
