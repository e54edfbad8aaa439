import type { ServerResponse } from 'node:http';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { ApiClient, type Versioned } from '../../lambda/kubernetes/api-client.js';
import { DEFAULT_READING_LIMITS, KindReader } from '../../lambda/kubernetes/kind-reader.js';
import { isBefore } from '../../lambda/kubernetes/kind-cache.js';
import { json, manualClock, serve, transportTo, type Seen } from './support.js';

const WAYS = {
  comparing: {},
  watching: { maxComparedCount: 0 },
};

/** One kind, with its history, and the ways in which a real server falls short. */
class Things {
  revision = 8;
  objects = new Map<string, Versioned>();
  history: { type: string; object: Versioned }[] = [];
  eventsPerWatch = Infinity;
  hasForgotten = false;
  isDown = false;
  etcdReportsProgress = true;

  put(name: string) {
    const object = { metadata: { name, uid: name, resourceVersion: String(++this.revision) } };
    this.history.push({ type: this.objects.has(name) ? 'MODIFIED' : 'ADDED', object });
    this.objects.set(name, object);
  }

  remove(name: string) {
    if (!this.objects.delete(name)) return;
    this.history.push({ type: 'DELETED', object: { metadata: { name, resourceVersion: String(++this.revision) } } });
  }

  expected() {
    return [...this.objects.values()].map(describeThing).sort();
  }

  answer({ url: { searchParams: query } }: Seen, response: ServerResponse) {
    const lastWrite = this.history.at(-1)?.object.metadata.resourceVersion;
    const cached = this.etcdReportsProgress ? String(this.revision) : lastWrite;
    const items = [...this.objects.values()].slice(0, Number(query.get('limit')));
    if (this.isDown) json(response, 503, {});
    else if (query.has('watch')) this.watch(Number(query.get('resourceVersion')), response);
    else if (query.has('resourceVersion')) json(response, 200, { metadata: { resourceVersion: cached }, items: [] });
    else json(response, 200, { metadata: { resourceVersion: String(this.revision) }, items });
  }

  private watch(from: number, response: ServerResponse) {
    const backlog = this.history.filter(({ object }) => Number(object.metadata.resourceVersion) > from);
    const bookmark = { type: 'BOOKMARK', object: { metadata: { resourceVersion: String(this.revision) } } };
    const events = this.hasForgotten
      ? [{ type: 'ERROR', object: { code: 410 } }]
      : [...backlog, ...(this.etcdReportsProgress ? [bookmark] : [])].slice(0, this.eventsPerWatch);
    response.end(events.map((event) => `${JSON.stringify(event)}\n`).join(''));
  }
}

function describeThing({ metadata }: Versioned) {
  return `${metadata.name}@${metadata.resourceVersion}`;
}

async function setUp(way: keyof typeof WAYS) {
  const things = new Things();
  for (const name of ['a', 'b', 'c']) things.put(name);
  const { url, seen } = await serve((request, response) => things.answer(request, response));
  const clock = manualClock();
  const converted: string[] = [];
  const convert = (object: Versioned) => {
    converted.push(object.metadata.name);
    return describeThing(object);
  };
  const api = new ApiClient(transportTo(url, clock), clock);
  const reader = new KindReader(api, { path: '/things' }, convert, clock, { ...DEFAULT_READING_LIMITS, ...WAYS[way] });
  await reader.read();
  converted.length = 0;
  const watchCount = () => seen.filter((request) => request.url.searchParams.has('watch')).length;
  return { things, reader, clock, converted, watchCount };
}

describe.each(['comparing', 'watching'] as const)('reading again by %s', (way) => {
  it('converts only what changed', async () => {
    const { things, reader, converted } = await setUp(way);
    things.put('b');
    things.put('aa');
    things.remove('c');
    things.revision += 5;
    expect(await reader.read()).toEqual(['a@9', 'aa@13', 'b@12']);
    expect(converted).toEqual(['b', 'aa']);
  });

  it('converts everything anew every half hour', async () => {
    const { reader, clock, converted } = await setUp(way);
    clock.atMs += 29 * 60_000;
    await reader.read();
    expect(converted).toEqual([]);
    clock.atMs += 60_000;
    await reader.read();
    expect(converted).toEqual(['a', 'b', 'c']);
  });

  it('throws while the server is down, and keeps its model for later', async () => {
    const { things, reader, converted } = await setUp(way);
    things.put('a');
    things.isDown = true;
    await expect(reader.read()).rejects.toThrow('503');
    things.isDown = false;
    expect(await reader.read()).toEqual(things.expected());
    expect(converted).toEqual(['a']);
  });

  it('follows a server that was restored to an earlier revision', async () => {
    const { things, reader } = await setUp(way);
    Object.assign(things, new Things(), { revision: 2 });
    things.put('z');
    expect(await reader.read()).toEqual(['z@3']);
  });

  it('equals the server, whatever changes and however watches fall short', async () => {
    const { things, reader } = await setUp(way);
    const round = fc.record({
      changes: fc.array(fc.tuple(fc.constantFrom('put', 'remove'), fc.constantFrom('a', 'b', 'c', 'd', 'e'))),
      otherWrites: fc.nat(2),
      faults: fc.record({
        eventsPerWatch: fc.constantFrom(0, 1, 3, Infinity),
        hasForgotten: fc.constantFrom(false, false, false, true),
        etcdReportsProgress: fc.boolean(),
      }),
    });
    const property = fc.asyncProperty(round, async ({ changes, otherWrites, faults }) => {
      for (const [change, name] of changes) things[change](name);
      things.revision += otherWrites;
      Object.assign(things, faults);
      expect(await Promise.all([reader.read(), reader.read()])).toEqual([things.expected(), things.expected()]);
    });
    await fc.assert(property, { numRuns: 150 });
  });
});

describe.each(['comparing', 'watching'] as const)('catching up by %s', (way) => {
  it('resumes a watch that ended before its backlog did', async () => {
    const { things, reader, converted, watchCount } = await setUp(way);
    for (const name of ['d', 'e', 'f']) things.put(name);
    things.eventsPerWatch = 1;
    expect(await reader.read()).toEqual(things.expected());
    expect([converted, watchCount()]).toEqual([['d', 'e', 'f'], 3]);
  });

  it.each([{ hasForgotten: true }, { eventsPerWatch: 0 }])('lists when the watch has %o', async (fault) => {
    const { things, reader, converted } = await setUp(way);
    things.put('a');
    Object.assign(things, fault);
    expect(await reader.read()).toEqual(things.expected());
    expect(converted).toEqual(['a', 'b', 'c']);
  });

  it('needs no bookmark from a server whose etcd reports no progress', async () => {
    const { things, reader, converted } = await setUp(way);
    things.put('a');
    things.revision += 5;
    things.etcdReportsProgress = false;
    expect(await reader.read()).toEqual(things.expected());
    expect(converted).toEqual(['a']);
  });
});

it('opens no watch when comparing shows nothing but deletions', async () => {
  const { things, reader, watchCount } = await setUp('comparing');
  things.remove('a');
  expect([await reader.read(), watchCount()]).toEqual([['b@10', 'c@11'], 0]);
});

it('orders resource versions as numbers, past 2^53 too', () => {
  expect(isBefore('9', '10')).toBe(true);
  expect(isBefore('10', '10')).toBe(false);
  expect(isBefore('9007199254740992', '9007199254740993')).toBe(true);
});
