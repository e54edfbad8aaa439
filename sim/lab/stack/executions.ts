import { StateMachine, type StateMachineDefinition } from 'aws-local-stepfunctions';
import { AwsError } from '../../account/errors.js';
import '../../runtime/with-resolvers.js';
import type { AwsCall } from '../aws/endpoint.js';
import type { Resource } from './template.js';

type Json = Parameters<StateMachine['run']>[0];
type Invoke = (functionArn: string, event: unknown) => Promise<unknown>;

export interface Execution {
  readonly executionArn: string;
  readonly input: string;
  readonly startDate: Date;
  status: 'RUNNING' | 'SUCCEEDED' | 'FAILED' | 'ABORTED';
  abort(): void;
}

/** Step Functions for the template's state machine, in real time. */
export class Executions {
  readonly byArn = new Map<string, Execution>();
  private readonly machine: StateMachine;
  private readonly tasks: Record<string, (input: Json) => Promise<Json>> = {};

  constructor(
    private readonly resource: Resource<{ readonly DefinitionString: string }>,
    invoke: Invoke,
  ) {
    const definition = JSON.parse(resource.properties.DefinitionString) as StateMachineDefinition;
    this.machine = new StateMachine(definition);
    for (const [name, state] of Object.entries(definition.States)) {
      if (state.Type === 'Task') this.tasks[name] = (input) => invoke(state.Resource, input) as Promise<Json>;
    }
  }

  answer({ operation, input }: AwsCall): object {
    if (operation !== 'StartExecution') throw new AwsError('InvalidAction', `The lab has no states:${operation}`);
    return this.start(input);
  }

  stop(): void {
    for (const execution of this.byArn.values()) execution.abort();
  }

  private start({ stateMachineArn, name = '', input = '{}' }: Partial<Record<string, string>>): Execution {
    if (stateMachineArn !== this.resource.arn) {
      throw new AwsError('StateMachineDoesNotExist', `State Machine Does Not Exist: '${stateMachineArn}'`);
    }
    const executionArn = `${stateMachineArn.replace(':stateMachine:', ':execution:')}:${name}`;
    const earlier = this.byArn.get(executionArn);
    if (earlier?.status === 'RUNNING' && earlier.input === input) return earlier;
    if (earlier) throw new AwsError('ExecutionAlreadyExists', `Execution Already Exists: '${executionArn}'`);

    const overrides = { taskResourceLocalHandlers: this.tasks };
    const { result, abort } = this.machine.run(JSON.parse(input) as Json, { overrides });
    const end = (status: Execution['status']): void => {
      if (execution.status === 'RUNNING') execution.status = status;
    };
    const execution: Execution = {
      executionArn,
      input,
      startDate: new Date(),
      status: 'RUNNING',
      abort(): void {
        end('ABORTED');
        abort();
      },
    };
    result.then(
      () => end('SUCCEEDED'),
      () => end('FAILED'),
    );
    this.byArn.set(executionArn, execution);
    return execution;
  }
}
