import type { Settings } from '../config/settings.js';
import type { Finding } from '../model/finding.js';
import type { Clearance } from '../model/plan.js';
import type { Pause } from '../model/snapshot.js';
import type { Items, Key, Stored } from './items.js';

const PARTITION = 'control';

/** The result of reading the cluster or the account: a summary, or the error. */
export interface Contact {
  readonly isReached: boolean;
  readonly message: string;
}

export interface IterationStatus {
  readonly iterationId: string;
  readonly startedAtMs: number;
  readonly finishedAtMs: number;
  readonly error?: string;
  readonly standDown?: Finding;
  /** As in this iteration's plan. */
  readonly clearances?: readonly Clearance[];
  readonly reached: { readonly cluster?: Contact; readonly account?: Contact };
  /** An iteration that does not set one of the fields below keeps its earlier value. */
  readonly lastTickAtMs?: number;
  readonly lastPlannedAtMs?: number;
  readonly lastSucceededAtMs?: number;
  /** Groups that may soon lose a node, and so are watched for rollouts. */
  readonly shrinkingGroups?: readonly string[];
}

interface ControlItems {
  readonly pause: Pause;
  /** The deployed settings, for the CLI to read. */
  readonly settings: Settings;
  readonly status: IterationStatus;
  /** The time of the latest scheduled event that an iteration claimed. */
  readonly schedule: number;
}

export type ControlState = { readonly [Name in keyof ControlItems]?: Stored<ControlItems[Name]> };

function keyOf(sk: keyof ControlItems): Key {
  return { pk: PARTITION, sk };
}

/** The items that the CLI and the iterations share: pause, settings, status and schedule. */
export class Control {
  constructor(private readonly items: Items) {}

  async read(): Promise<ControlState> {
    return Object.fromEntries((await this.items.list(PARTITION)).map((stored) => [stored.sk, stored]));
  }

  async readPause(): Promise<Pause | undefined> {
    return (await this.items.get<Pause>(keyOf('pause')))?.value;
  }

  async readStatus(): Promise<IterationStatus | undefined> {
    return (await this.items.get<IterationStatus>(keyOf('status')))?.value;
  }

  async pause(pause: Pause): Promise<void> {
    await this.items.update(keyOf('pause'), () => pause);
  }

  resume(): Promise<void> {
    return this.items.clear(keyOf('pause'));
  }

  async saveSettings(settings: Settings, earlier: ControlState): Promise<void> {
    if (JSON.stringify(settings) === JSON.stringify(earlier.settings?.value)) return;
    await this.items.put(keyOf('settings'), settings, earlier.settings);
  }

  async saveStatus(status: IterationStatus, earlier: ControlState): Promise<void> {
    await this.items.put(keyOf('status'), status, earlier.status);
  }

  /** Returns false if this scheduled event, or a later one, was already claimed. */
  async claimScheduledEvent(atMs: number): Promise<boolean> {
    const claim = (latestMs = 0): number | undefined => (atMs > latestMs ? atMs : undefined);
    return (await this.items.update(keyOf('schedule'), claim)) !== undefined;
  }
}
