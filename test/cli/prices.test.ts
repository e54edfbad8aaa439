import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { product } from '../aws/documents.js';
import { CLUSTER, ebbtide, exampleAccount, file, folder, json, NOW } from './support.js';
import { ebbtideIn, runningWorld } from './world.js';

/** The example, moved to the region, with these list prices in place of its price tags. */
function exampleIn(region: string, pricePerUnit?: object) {
  const account = exampleAccount();
  for (const group of account.AutoScalingGroups)
    group.Tags = group.Tags.filter(({ Key }) => Key !== 'ebbtide/hourly-price');
  account.PriceList = pricePerUnit && ['m5.xlarge', 'c5.2xlarge'].map((type) => product(type, pricePerUnit));
  const moved = (name: string, text: string) => file(name, text.replaceAll('us-east-1', region));
  return [moved('moved.yaml', readFileSync(CLUSTER, 'utf8')), moved('moved.json', JSON.stringify(account)), NOW];
}

it.each([
  ['cn-north-1', 'CNY', '¥'],
  ['eusc-de-east-1', 'EUR', '€'],
])('shows the prices of %s in %s', async (region, currency, sign) => {
  const files = exampleIn(region, { [currency]: '1.5' });
  const report = join(folder, 'prices.html');
  const plan = await ebbtide(['plan', ...files, '--scale-down-unneeded-time=0s', `--report=${report}`]);
  const why = await ebbtide(['why', 'node/ip-10-0-1-14', ...files]);
  const world = await runningWorld({
    groups: [{ name: 'general', zones: [`${region}a`], tags: { 'ebbtide/hourly-price': '1.5' } }],
  });
  const status = await ebbtideIn(world, ['status']);
  for (const text of [plan.stdout, why.stdout, status.stdout, readFileSync(report, 'utf8')]) {
    expect(text).toContain(`${sign}1.50/h`);
    expect(text).not.toMatch(/\$\d/);
  }
  const savings = await ebbtide(['savings', ...files]);
  expect(savings.stdout).toContain(`${sign}1,095/month`);
  expect(savings.stdout).not.toMatch(/\$\d/);
  expect(await json(['plan', ...files])).toMatchObject({ currency, scaleUps: [{ dollarsPerHour: 3 }] });
});

it('passes over list prices in another currency, and names the one for the tag', async () => {
  const { groups, notices } = await json(['plan', ...exampleIn('cn-north-1', { USD: '0.2' }), '--expander=price']);
  expect(groups.map(({ dollarsPerHour }) => dollarsPerHour)).toEqual([undefined, undefined]);
  expect(notices).toContainEqual(
    expect.objectContaining({ reason: 'NoPrice', remedy: expect.stringContaining('CNY') }),
  );
});

it.each([
  ['least-waste', 'info'],
  ['price', 'warning'],
])('says once that GovCloud has no list prices, with --expander=%s', async (expander, severity) => {
  const { notices, scaleUps } = await json(['plan', ...exampleIn('us-gov-west-1'), `--expander=${expander}`]);
  expect(scaleUps).toHaveLength(1);
  expect(notices.filter(({ reason }) => reason.includes('Price'))).toMatchObject([
    {
      severity,
      message: expect.stringContaining('no Pricing API, so there is no price for 2 on-demand groups'),
      remedy: expect.stringContaining('ebbtide/hourly-price'),
    },
  ]);
});

it('plans from files under a cost cap, in the currency of the partition', async () => {
  const files = exampleIn('cn-north-1', { CNY: '1.5' });
  const { nodes } = await json(['plan', ...files]);
  const flag = `--max-hourly-cost=${1.5 * (nodes.length + 1)}`;
  expect(await json(['plan', ...files, flag])).toMatchObject({ scaleUps: [{ nodes: 1 }] });
  const { stdout } = await ebbtide(['plan', ...files, flag]);
  expect(stdout).toContain('at up to ¥1.5');
  expect(stdout).toContain('Raise --max-hourly-cost');
});
