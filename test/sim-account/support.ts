import { EmbeddedAccount } from '../../sim/account/account.js';
import type { BridgeEvent, GroupSpec } from '../../sim/account/types.js';
import { VirtualClock } from '../../sim/virtual-clock.js';

export const ZONES = ['us-east-1a', 'us-east-1b'];

/** An account with one group, `web`. */
export function accountWith(spec: Omit<GroupSpec, 'name'> = {}) {
  const clock = new VirtualClock(Date.parse('2026-06-01T00:00:00Z'));
  const account = new EmbeddedAccount(clock);
  const group = account.addGroup({ name: 'web', ...spec });
  const events: BridgeEvent[] = [];
  account.on('event', (event) => events.push(event));
  const call = (operation: string, input: object = {}): any =>
    account.call('autoscaling', operation, { AutoScalingGroupName: 'web', ...input });
  const instances = (): any[] => call('DescribeAutoScalingGroups').AutoScalingGroups[0].Instances;
  return {
    account,
    group,
    events,
    call,
    instances,
    ids: (): string[] => instances().map(({ InstanceId }) => InstanceId),
    states: (): string[] => instances().map(({ LifecycleState }) => LifecycleState),
    resize: (DesiredCapacity: number) => call('SetDesiredCapacity', { DesiredCapacity }),
    terminate: (InstanceId: string | undefined, ShouldDecrementDesiredCapacity = true) =>
      call('TerminateInstanceInAutoScalingGroup', { InstanceId, ShouldDecrementDesiredCapacity }),
    pass: (seconds: number) => clock.advance(seconds * 1000),
  };
}
