import { StartExecutionCommand, type SFNClient } from '@aws-sdk/client-sfn';
import type { ExecutionsPort } from '../ports/services.js';
import { hasErrorName } from '../errors.js';

export function createExecutionsPort(client: SFNClient, stateMachineArn: string): ExecutionsPort {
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
  };
}
