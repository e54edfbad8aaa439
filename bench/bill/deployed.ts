import { App, Stack } from 'aws-cdk-lib';
import type { CfnFunction, Function as LambdaFunction } from 'aws-cdk-lib/aws-lambda';
import { Ebbtide } from '../../infra/index.js';

export interface Deployed {
  readonly iterationMemoryMb: number;
  readonly drainMemoryMb: number;
  readonly alarms: number;
  readonly dashboards: number;
}

function memoryMbOf({ node }: LambdaFunction): number {
  return (node.defaultChild as CfnFunction).memorySize ?? NaN;
}

/** The resources that the construct creates when it is given only a cluster's name. */
export function deployedByDefault(): Deployed {
  const ebbtide = new Ebbtide(new Stack(new App(), 'Bench'), 'Ebbtide', { clusterName: 'bench' });
  return {
    iterationMemoryMb: memoryMbOf(ebbtide.iterationFunction),
    drainMemoryMb: memoryMbOf(ebbtide.drainFunction),
    alarms: ebbtide.alarms.length,
    dashboards: Number(ebbtide.dashboard !== undefined),
  };
}
