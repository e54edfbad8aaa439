import { describe, expect, it } from 'vitest';
import { createExecutionsPort } from '../../lambda/aws/executions.js';
import { createNotifierPort } from '../../lambda/aws/notifier.js';
import { createTickQueuePort } from '../../lambda/aws/tick-queue.js';
import { describeError } from '../../lambda/errors.js';
import type { Notification } from '../../lambda/ports/services.js';
import { AwsError } from '../../sim/account/errors.js';
import { accountWith } from './embedded.js';

function clientsAnswering(reply: object) {
  const { clients, hooks, calls } = accountWith([]);
  hooks.intercept = () => {
    if (reply instanceof Error) throw reply;
    return reply;
  };
  return { ...clients, inputs: () => calls.map(({ input }) => input) };
}

it("describes a connection that failed on all of a host's addresses by the first failure", () => {
  const error = new AggregateError([new Error('connect ETIMEDOUT'), new Error('connect ENETUNREACH')]);
  expect(describeError(error)).toBe('Error: connect ETIMEDOUT');
});

describe('executions', () => {
  const input = { instanceId: 'i-1', removalId: 'r', generation: 1, stepCount: 0 };
  const portAnswered = (reply: object) =>
    createExecutionsPort(clientsAnswering(reply).sfn, 'arn:aws:states:us-east-1:1:stateMachine:drain');

  it('are closed when their name is taken, and never on another error', async () => {
    expect(await portAnswered({}).start('a', input)).toBe('running');
    expect(await portAnswered(new AwsError('ExecutionAlreadyExists', '')).start('a', input)).toBe('closed');
    await expect(portAnswered(new AwsError('Throttling', 'Slow')).start('a', input)).rejects.toThrow('Slow');
  });
});

describe('ticks', () => {
  const ticks = Array.from({ length: 11 }, (_, index) => ({ tick: { dueAtMs: index }, delaySeconds: 5 * index }));

  it('go out ten a call, each with its delay', async () => {
    const { sqs, inputs } = clientsAnswering({});
    await createTickQueuePort(sqs, 'queue').send(ticks);
    expect(inputs().map(({ Entries }) => Entries.length)).toEqual([10, 1]);
    expect(inputs()[1].Entries).toMatchObject([{ MessageBody: '{"dueAtMs":10}', DelaySeconds: 50 }]);
  });

  it('fail when SQS refuses one of a batch', async () => {
    const { sqs } = clientsAnswering({ Failed: [{ Code: 'InternalError', Message: 'Later' }] });
    await expect(createTickQueuePort(sqs, 'queue').send(ticks)).rejects.toThrow('InternalError: Later');
  });
});

describe('a notification', () => {
  /** The embedded SNS refuses the subjects that the real one does. */
  async function published(notification: Notification) {
    const { clients, calls } = accountWith([]);
    await createNotifierPort(clients.sns, 'topic').publish(notification);
    const { Subject, Message } = calls[0]!.input;
    return { Subject, ...JSON.parse(Message) };
  }

  it("is in the custom format of AWS's chat integration", async () => {
    expect(await published({ title: 'prod: scaled up', lines: ['general: 2 to 5', '$0.58 an hour'] })).toEqual({
      Subject: 'prod: scaled up',
      version: '1.0',
      source: 'custom',
      content: {
        textType: 'client-markdown',
        title: 'prod: scaled up',
        description: '```\ngeneral: 2 to 5\n$0.58 an hour\n```',
      },
    });
  });

  it("keeps users' text from becoming a mention, a link or markup", async () => {
    const text = '```\n<!channel> @here [a](b) *c*';
    const { content } = await published({ title: text, lines: [text] });
    expect(content.title).not.toMatch(/[`<>@[*\n]/);
    expect(content.description.split('\n')).toEqual(['```', expect.stringMatching(/^[^`<>@]+$/), '```']);
  });

  it.each(['x'.repeat(300), '🌊'.repeat(300), ' é\n'.repeat(300)])('is cut to the limits', async (title) => {
    const { content } = await published({ title, lines: Array(100).fill(title) });
    expect(content.title.length).toBeLessThanOrEqual(250);
    expect(content.description.length).toBeLessThanOrEqual(8000);
    expect(content.description).toMatch(/\.\.\.\n```$/);
    expect(content.title + content.description).not.toMatch(/\p{Cs}/u);
  });
});
