import { PublishCommand, type SNSClient } from '@aws-sdk/client-sns';
import type { Notification, NotifierPort } from '../ports/services.js';

const MAX_TITLE_LENGTH = 250;
const MAX_DESCRIPTION_LENGTH = 8000;
const MAX_SUBJECT_LENGTH = 99;
const FENCE = '```';

/** Chat clients have no common escape, so what would start a link, a mention or a fence becomes a lookalike. */
const LOOKALIKES: Readonly<Record<string, string>> = { '<': '‹', '>': '›', '@': '＠', '`': 'ˋ' };

function sanitized(text: string): string {
  return text.replace(/[<>@`]/g, (mark) => LOOKALIKES[mark] ?? '').replace(/[\p{Cc}\p{Cf}]/gu, ' ');
}

function shortened(text: string, maxLength: number): string {
  return text.length <= maxLength ? text : `${text.slice(0, maxLength - 3).replace(/\p{Cs}$/u, '')}...`;
}

/** The custom notification format of AWS's chat integration, which drops messages in any other format. */
function chatMessageOf({ title, lines }: Notification): string {
  const body = (lines.length > 0 ? lines : [title]).map(sanitized).join('\n');
  return JSON.stringify({
    version: '1.0',
    source: 'custom',
    content: {
      textType: 'client-markdown',
      title: shortened(sanitized(title).replace(/[*~[\]]/g, ' '), MAX_TITLE_LENGTH),
      description: [FENCE, shortened(body, MAX_DESCRIPTION_LENGTH - 2 * (FENCE.length + 1)), FENCE].join('\n'),
    },
  });
}

export function createNotifierPort(client: SNSClient, topicArn: string): NotifierPort {
  return {
    async publish(notification) {
      const subject = shortened(notification.title.replace(/[^!-~]+/g, ' ').trim(), MAX_SUBJECT_LENGTH);
      const message = chatMessageOf(notification);
      await client.send(new PublishCommand({ TopicArn: topicArn, Subject: subject || undefined, Message: message }));
    },
  };
}
