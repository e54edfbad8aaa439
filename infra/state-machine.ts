import { Validations } from 'aws-cdk-lib';
import { PolicyStatement } from 'aws-cdk-lib/aws-iam';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import { DefinitionBody, StateMachine } from 'aws-cdk-lib/aws-stepfunctions';
import type { Construct } from 'constructs';
import { drainStateMachine } from '../lambda/drain/state-machine.js';

export function createStateMachine(scope: Construct, { functionArn }: IFunction): StateMachine {
  const stateMachine = new StateMachine(scope, 'Drains', {
    definitionBody: DefinitionBody.fromString(JSON.stringify(drainStateMachine(functionArn))),
  });
  stateMachine.addToRolePolicy(new PolicyStatement({ actions: ['lambda:InvokeFunction'], resources: [functionArn] }));
  Validations.of(stateMachine).acknowledge(
    { id: 'AwsSolutions-SF1', reason: 'Each step writes its own audit lines, and executions keep their history.' },
    { id: 'AwsSolutions-SF2', reason: 'The machine repeats one step, so a trace would add only cost.' },
  );
  return stateMachine;
}
