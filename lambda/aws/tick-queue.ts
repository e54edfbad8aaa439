import { SendMessageBatchCommand, type SQSClient } from '@aws-sdk/client-sqs';
import type { TickQueuePort } from '../ports/services.js';
import { batchesOf } from './batches.js';

const MESSAGES_PER_BATCH = 10;

export function createTickQueuePort(client: SQSClient, queueUrl: string): TickQueuePort {
  return {
    async send(ticks) {
      const entries = ticks.map(({ tick, delaySeconds }, index) => ({
        Id: String(index),
        MessageBody: JSON.stringify(tick),
        DelaySeconds: delaySeconds,
      }));
      for (const batch of batchesOf(entries, MESSAGES_PER_BATCH)) {
        const { Failed } = await client.send(new SendMessageBatchCommand({ QueueUrl: queueUrl, Entries: batch }));
        const [failure] = Failed ?? [];
        if (failure) throw new Error(`SQS refused a tick: ${String(failure.Code)}: ${failure.Message ?? ''}`);
      }
    },
  };
}
