import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { defaultSettings } from '../../lambda/config/defaults.js';
import { parseFlags, parseFlagsAndOperands } from '../../lambda/config/flags.js';
import { SettingsError } from '../../lambda/config/settings-error.js';
import { problemsOf } from './support.js';

const settingsOf = (...args: string[]) => parseFlags(args).settings;
const flagProblems = (...args: string[]) => problemsOf(() => parseFlags(args));

describe("a Deployment's command line", () => {
  it('is taken whole, with a notice for each flag that means nothing here', () => {
    const { settings, notices } = parseFlags([
      './cluster-autoscaler',
      '--v=4',
      '--stderrthreshold=info',
      '--cloud-provider=aws',
      '--skip-nodes-with-local-storage=false',
      '--expander=priority,least-waste',
      '--balance-similar-node-groups',
      '--max-node-provision-time=7m30s',
      '--node-group-auto-discovery=asg:tag=k8s.io/cluster-autoscaler/enabled,team=a=b',
      '--nodes=1:3:nodes-a.example.com',
    ]);
    expect(settings).toEqual({
      ...defaultSettings(),
      skipNodesWithLocalStorage: false,
      expanders: ['priority', 'least-waste'],
      balanceSimilarNodeGroups: true,
      maxNodeProvisionTimeMs: 450_000,
      discovery: [[{ key: 'k8s.io/cluster-autoscaler/enabled' }, { key: 'team', value: 'a=b' }]],
      explicitGroups: [{ name: 'nodes-a.example.com', min: 1, max: 3 }],
    });
    expect(notices.map((notice) => notice.split(':')[0])).toEqual(
      ['--v', '--stderrthreshold', '--cloud-provider'].map((flag) => `${flag} is ignored`),
    );
  });

  it("honours old releases' flags", () => {
    expect(settingsOf('--ignore-taint=a', '--startup-taint=b', '--max-empty-bulk-delete=3')).toMatchObject({
      startupTaints: ['a', 'b'],
      maxScaleDownParallelism: 3,
    });
  });

  it.each([
    [['--expendable-pods-priority-cutoff=-5']],
    [['--expendable-pods-priority-cutoff', '-5']],
    [['-expendable-pods-priority-cutoff=-5']],
    [['--expendable_pods_priority_cutoff=-5']],
    [['--expendable-pods-priority-cutoff=1', '--expendable-pods-priority-cutoff=-5']],
  ])('takes the Go form %j', (args) => {
    expect(settingsOf(...args).expendablePodsPriorityCutoff).toBe(-5);
  });

  it('keeps operands apart from the values of flags, whether honoured or ignored', () => {
    const parsed = parseFlagsAndOperands(['a.json', '-v', '4', '--dry-run', 'b.yaml', '--namespace', 'ops', '-']);
    expect(parsed.operands).toEqual(['a.json', 'b.yaml', '-']);
    expect(parsed.settings).toMatchObject({ dryRun: true, namespace: 'ops' });
  });

  it('replaces a list of the base settings, and keeps the rest', () => {
    const base = settingsOf('--startup-taint=a', '--max-nodes-total=9');
    expect(parseFlags(['--startup-taint=b'], base).settings).toMatchObject({ startupTaints: ['b'], maxNodesTotal: 9 });
  });
});

describe('discovery', () => {
  it("defaults to the cluster's customary tags", () => {
    expect(settingsOf('--cluster-name=demo').discovery).toEqual([
      [{ key: 'k8s.io/cluster-autoscaler/enabled' }, { key: 'k8s.io/cluster-autoscaler/demo' }],
    ]);
  });

  it('has no default beside a named group', () => {
    expect(settingsOf('--cluster-name=demo', '--nodes=0:1:web').discovery).toEqual([]);
  });

  it('is the same whether a group is named at deployment or over the deployed settings', () => {
    for (const deployed of [
      ['--cluster-name=demo'],
      ['--cluster-name=demo', '--node-group-auto-discovery=asg:tag=a'],
    ]) {
      const { settings } = parseFlags(['--nodes=0:1:web'], settingsOf(...deployed));
      expect(settings).toEqual(settingsOf(...deployed, '--nodes=0:1:web'));
    }
  });
});

describe('schedules', () => {
  it('reads headroom with a window whose cron holds commas', () => {
    const flag = '--headroom=group=web,pods=10,cpu=500m,cron=0 8,12 * * 1-5,duration=2h,time-zone=Europe/Berlin';
    const window = { cron: '0 8,12 * * 1-5', durationMs: 7_200_000, timeZone: 'Europe/Berlin' };
    expect(settingsOf(flag).headroom).toEqual([{ group: 'web', nodes: 0, pods: 10, requests: { cpu: 500 }, window }]);
  });

  it('reads a budget as a count or a percentage', () => {
    expect(settingsOf('--disruption-budget=2').disruptionBudget).toEqual({ amount: 2, unit: 'nodes' });
    expect(settingsOf('--disruption-budget=20%').disruptionBudget).toEqual({ amount: 20, unit: 'percent' });
  });
});

describe('mistakes', () => {
  it.each([
    ['--scale-down-uneeded-time=1m', 'did you mean --scale-down-unneeded-time?'],
    ['--scale-down-unneeded-time=10', 'expected a duration'],
    ['--scale-down-unneeded-time=-1m', 'cannot be negative'],
    ['--scale-down-unneeded-time', 'needs a value'],
    ['--scale-down-utilization-threshold=50', 'from 0 to 1'],
    ['--scale-down-utilization-threshold=', 'from 0 to 1'],
    ['--max-nodes-total=1.5', 'whole number'],
    ...['0', '-1', '$5', '1,50', '1e999', 'NaN', ''].map((text) => [`--max-hourly-cost=${text}`, 'an amount above 0']),
    ['--dry-run=yes', 'true or false'],
    ['--scan-interval=90s', 'whole minutes'],
    ['--expander=grpc', 'not supported'],
    ['--expander=random,price', 'must come last'],
    ['--nodes=3:1:web', 'minimum is above the maximum'],
    ['--nodes=web', 'MIN:MAX:NAME'],
    ['--node-group-auto-discovery=mig:namePrefix=a', 'asg:tag='],
    ['--node-group-auto-discovery=asg:tag=k8s.io/cluster-autoscaler/$(CLUSTER_NAME)', 'write its value'],
    ['--cloud-provider=gce', 'AWS only'],
    ['--lifecycle-hook=Terminate-LC-Hook', "EKS's own hook"],
    ['--max-node-age=1m', 'must be longer than --max-node-provision-time'],
    ['--headroom=group=web,pods=2', 'go together'],
    ['--headroom=group=web,nodes=1,cpus=1', '"cpus" is not one of its keys'],
    ['--no-disruption-window=cron=0 9 * *,duration=1h', 'five fields'],
    ['--no-disruption-window=cron=0 25 * * *,duration=1h', 'cron: '],
    ['--no-disruption-window=cron=0 0 30 2 *,duration=1h', 'never fires'],
    ['--no-disruption-window=cron=0 9 * * *,duration=1h,time-zone=Mars/Base', 'expected a time zone'],
    ['--disruption-budget=120%', 'up to 100%'],
    ['cluster.json', 'is not a flag'],
  ])('%s is refused', (arg, cause) => {
    expect(flagProblems(arg)).toEqual([expect.stringContaining(cause)]);
  });

  it('does not read `--switch false` as true', () => {
    expect(flagProblems('--scale-down-enabled', 'false')).toEqual([expect.stringContaining('after "="')]);
  });

  it('names every problem at once, those between flags too', () => {
    const problems = flagProblems('--nope', '--cores-total=x', '--balancing-label=a', '--balancing-ignore-label=b');
    expect(problems).toEqual([
      'unknown flag "--nope"; did you mean --nodes?',
      '--cores-total "x": expected MIN:MAX in whole numbers',
      '--balancing-label and --balancing-ignore-label exclude each other',
    ]);
  });

  it('gives plain JSON or a SettingsError for any value', () => {
    const flag = fc.constantFrom('headroom', 'scheduled-minimum', 'nodes', 'scan-interval', 'cores-total', 'expander');
    const piece = fc.constantFrom(...'group= nodes= pods= cpu= cron= duration= 1 1h * , : = - 1e999'.split(' '), ' ');
    fc.assert(
      fc.property(flag, fc.array(piece), (name, pieces) => {
        let settings;
        try {
          settings = settingsOf(`--${name}=${pieces.join('')}`);
        } catch (error) {
          return error instanceof SettingsError;
        }
        expect(JSON.parse(JSON.stringify(settings))).toEqual(settings);
        return true;
      }),
      { numRuns: 1000 },
    );
  });
});
