import { StateMachine, type StateMachineDefinition } from 'aws-local-stepfunctions';
import { drainStateMachine } from '../../lambda/drain/state-machine.js';
import { AwsError } from '../account/errors.js';
import { ACCOUNT_ID, REGION } from '../account/types.js';
import type { VirtualClock } from '../virtual-clock.js';
import type { LambdaFunction } from './functions.js';
import type { Usage } from './usage.js';
import { inVirtualTime } from './virtual-timers.js';

export const STATE_MACHINE_ARN = `arn:aws:states:${REGION}:${ACCOUNT_ID}:stateMachine:drain`;

const START_DELAY_MS = 100;
const MAX_HISTORY_EVENTS = 25_000;

const currentMachine = machineOf(drainStateMachine(`arn:aws:lambda:${REGION}:${ACCOUNT_ID}:function:drain`));

type Json = Parameters<StateMachine['run']>[0];

export interface Execution {
  readonly name: string;
  readonly input: string;
  status: 'RUNNING' | 'SUCCEEDED' | 'FAILED' | 'ABORTED';
  historyEvents: number;
}

/** An execution that is in its Wait state. */
export interface WaitingExecution extends Pick<Execution, 'name' | 'input'> {
  readonly nextStep: { readonly input: Json; readonly atMs: number };
}

/** Validating takes longer than most simulations, and the construct's tests do it. */
function machineOf(definition: object): StateMachine {
  return new StateMachine(definition as StateMachineDefinition, { validationOptions: { noValidate: true } });
}

/** Runs the real definition on aws-local-stepfunctions, and names executions by AWS's rules. */
export class StepFunctions {
  readonly executions = new Map<string, Execution>();

  constructor(
    private readonly clock: VirtualClock,
    private readonly stepFunction: LambdaFunction,
    private readonly usage: Usage,
  ) {}

  call(operation: string, { name = '', input = '{}' }: Partial<Record<string, string>>): object {
    if (operation !== 'StartExecution') throw new AwsError('InvalidAction', `No states:${operation} here`);
    return this.start(name, input);
  }

  running(): Execution[] {
    return [...this.executions.values()].filter(({ status }) => status === 'RUNNING');
  }

  /** A step that is under way runs on, as in AWS. */
  stop(execution: Execution, status: Exclude<Execution['status'], 'RUNNING'> = 'ABORTED'): void {
    if (execution.status === 'RUNNING') execution.status = status;
  }

  /** Takes over an execution from before a deployment. As in AWS, it keeps the definition that it started with. */
  carryOn({ name, input, nextStep }: WaitingExecution, definition: object): void {
    const execution = this.register(name, input);
    inVirtualTime(this.clock, nextStep.atMs - this.clock.nowMs(), () => {
      this.run(execution, machineOf(definition), nextStep.input);
    });
  }

  private start(name: string, input: string): object {
    if (!/^[\w-]{1,80}$/.test(name)) throw new AwsError('InvalidName', `Invalid Name: '${name}'`);
    const earlier = this.executions.get(name);
    if (earlier?.status === 'RUNNING' && earlier.input === input) return {};
    if (earlier) throw new AwsError('ExecutionAlreadyExists', `Execution Already Exists: '${name}'`);
    const execution = this.register(name, input);
    inVirtualTime(this.clock, START_DELAY_MS, () => {
      this.run(execution, currentMachine, JSON.parse(input) as Json);
    });
    return {};
  }

  private register(name: string, input: string): Execution {
    const execution: Execution = { name, input, status: 'RUNNING', historyEvents: 0 };
    this.executions.set(name, execution);
    return execution;
  }

  private run(execution: Execution, machine: StateMachine, firstInput: Json): void {
    const taskResourceLocalHandlers = { Step: (input: Json) => this.step(execution, input) };
    const { result, eventLogs } = machine.run(firstInput, { overrides: { taskResourceLocalHandlers } });
    result.then(
      () => {
        this.stop(execution, 'SUCCEEDED');
      },
      () => {
        this.stop(execution, 'FAILED');
      },
    );
    void this.follow(execution, eventLogs);
  }

  private step(execution: Execution, input: Json): Promise<Json> {
    if (execution.status !== 'RUNNING') return Promise.reject(new Error('The execution has ended'));
    return new Promise((resolve, reject) => {
      this.stepFunction.invoke(input, (run, output) => {
        inVirtualTime(this.clock, 0, () => {
          if (run.ending === 'returned') resolve(output as Json);
          else reject(Object.assign(new Error(`The step ${String(run.ending)}`), { name: 'Lambda.Unknown' }));
        });
      });
    });
  }

  /** AWS bills each state entered and each retry, and writes five history events for a task and two for the rest. */
  private async follow(execution: Execution, events: ReturnType<StateMachine['run']>['eventLogs']): Promise<void> {
    for await (const event of events) {
      if (execution.status === 'ABORTED' || (event.type !== 'StateEntered' && event.type !== 'StateRetried')) continue;
      this.usage.stateTransitions++;
      execution.historyEvents += event.state.type === 'Task' ? 5 : 2;
      if (execution.historyEvents > MAX_HISTORY_EVENTS) this.stop(execution, 'FAILED');
    }
  }
}
