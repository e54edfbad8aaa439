import { makePlan } from '../../lambda/planning/planner.js';
import { WRONG_CLUSTER } from '../../lambda/policy/stand-down.js';
import { countsOf } from '../format.js';
import { Deployment } from '../live/deployment.js';
import { observeSituation } from '../live/live-situation.js';
import { recordedStatus, type Status } from '../live/status.js';
import type { LiveOptions } from '../options.js';
import type { Terminal } from '../terminal/terminal.js';
import { statusView } from '../views/status.js';

export async function runCommand(terminal: Terminal, options: LiveOptions): Promise<void> {
  const deployment = await Deployment.require(terminal, options);
  const { store, control, connection } = deployment;
  const records = (await store.records.list()).records.map(({ value }) => value);
  let status: Status = recordedStatus(control, records, deployment.settings(), connection.clock.nowMs());
  try {
    const { snapshot, memory, settings, nowMs } = await observeSituation(terminal, deployment.context(), control);
    const { groups, nodes, pods, standDown } = makePlan(snapshot, memory, settings, nowMs).plan;
    if (standDown?.reason === WRONG_CLUSTER) throw new Error(`${standDown.message}\n${standDown.remedy}`);
    const nodesByState = countsOf(nodes.map((node) => node.state));
    const prices = new Map(nodes.map((node) => [node.instanceId, node.dollarsPerHour]));
    const drains = status.drains.map((drain) => ({
      ...drain,
      dollarsPerHour: drain.dollarsPerHour ?? prices.get(drain.instanceId),
    }));
    status = {
      ...status,
      drains,
      groups,
      nodesByState,
      pendingPodsByOutcome: countsOf(pods.map((pod) => pod.outcome)),
    };
  } finally {
    // The status from the table is shown even when the cluster cannot be read, which is when it matters most.
    terminal.show(options.output, status, statusView);
  }
}
