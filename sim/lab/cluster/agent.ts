import { setTimeout as sleep } from 'node:timers/promises';
import type { Admin } from '../control-plane-admin.js';

const PERIOD_MS = 500;
/** Another writer changed the object first. The next pass sees that change. */
const LOST_RACE_STATUSES = [404, 409];

/** Stands in for a cluster component that needs real machines. Each pass reconciles actual with desired state. */
export abstract class Agent {
  private isStopped = false;
  private loop: Promise<void> | undefined;

  constructor(protected readonly admin: Admin) {}

  /** Returns after the first pass. */
  async start(): Promise<void> {
    await this.pass();
    this.loop = this.repeat();
  }

  async stop(): Promise<void> {
    this.isStopped = true;
    await this.loop;
  }

  protected abstract pass(): Promise<void>;

  protected async list<Item>(path: string): Promise<Item[]> {
    return (await this.admin.request<{ items: Item[] }>('GET', path)).items;
  }

  protected async write(method: string, path: string, body?: object): Promise<void> {
    const contentType = method === 'PATCH' ? 'application/strategic-merge-patch+json' : undefined;
    const { status, body: reply } = await this.admin.send(method, path, body, contentType);
    if (status < 300 || LOST_RACE_STATUSES.includes(status)) return;
    throw new Error(`${method} ${path}: ${JSON.stringify(reply)}`);
  }

  private async repeat(): Promise<void> {
    for (await sleep(PERIOD_MS); !this.isStopped; await sleep(PERIOD_MS)) {
      await this.pass().catch((error: unknown) => {
        if (!this.isStopped) console.error(`${this.constructor.name}: ${String(error)}`);
      });
    }
  }
}
