import { expect, it } from 'vitest';
import { ACCOUNT, CLUSTER, ebbtide, exampleObjects, file, NOW } from './support.js';

const objects = exampleObjects();
const without = (kind: string) => objects.filter((object) => object.kind !== kind);
const podWith = (metadata: object, spec: object = {}) => ({
  kind: 'Pod',
  metadata: { name: 'extra', ...metadata },
  spec: { containers: [], ...spec },
});
const ownedBy = (kind: string) => podWith({ ownerReferences: [{ kind, name: 'owner', uid: 'u', controller: true }] });
const claimant = podWith({}, { volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] });
const unbound = { kind: 'PersistentVolumeClaim', metadata: { name: 'data' }, spec: { storageClassName: 'gp3' } };
const bound = {
  ...unbound,
  metadata: { name: 'data', annotations: { 'pv.kubernetes.io/bind-completed': 'yes' } },
  spec: { volumeName: 'pv' },
  status: { phase: 'Bound' },
};

it.each<[string, unknown[]]>([
  ['node', without('Node')],
  ['pod', without('Pod')],
  ['poddisruptionbudget', without('PodDisruptionBudget')],
  ['daemonset', [...objects, ownedBy('DaemonSet')]],
  ['statefulset', [...objects, ownedBy('StatefulSet')]],
  ['persistentvolumeclaim', [...objects, claimant]],
  ['persistentvolume', [...objects, claimant, bound]],
  ['storageclass', [...objects, claimant, unbound]],
])('names the command that fetches a missing %s', async (resource, given) => {
  const { code, stderr } = await ebbtide(['plan', file('partial.json', given), ACCOUNT, NOW]);
  expect(code).toBe(0);
  expect(stderr.match(/`.*`/g)).toEqual([`\`kubectl get ${resource} -A -o json\``]);
});

it("names the command that fetches the priority expander's ConfigMap", async () => {
  const { stderr } = await ebbtide(['plan', CLUSTER, ACCOUNT, NOW, '--expander=priority', '--namespace=scaling']);
  expect(stderr).toContain('kubectl get configmap cluster-autoscaler-priority-expander -n scaling -o json');
});

it('says nothing of files that are complete', async () => {
  expect((await ebbtide(['plan', CLUSTER, ACCOUNT, NOW])).stderr).toBe('');
});

it('names the groups in the files that discovery leaves out', async () => {
  const { stderr } = await ebbtide(['plan', CLUSTER, ACCOUNT, NOW, '--nodes=0:5:batch']);
  expect(stderr).toMatch(/Discovery leaves out 1 group in the files: general\n/);
});
