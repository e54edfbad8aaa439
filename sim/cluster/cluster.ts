import type { SimClock } from '../clock.js';
import type { Random } from '../random.js';
import { ApiServer } from './api-server.js';
import { runDisruptionController } from './budgets.js';
import { Controllers } from './controllers.js';
import { Kubelets } from './kubelets.js';
import type { PodObject } from './objects.js';
import { runClaimController } from './resource-claims.js';
import { Scheduler } from './scheduler.js';
import { ObjectStore } from './store.js';
import { Volumes } from './volumes.js';
import type { Workload } from './workload.js';

/** A whole Kubernetes control plane, with its kubelets. */
export class EmbeddedCluster {
  readonly store: ObjectStore;
  readonly api: ApiServer;
  readonly controllers: Controllers;
  readonly kubelets: Kubelets;
  readonly scheduler: Scheduler;

  constructor(name: string, clock: SimClock, random: Random) {
    this.store = new ObjectStore(clock, name);
    this.api = new ApiServer(this.store);
    this.controllers = new Controllers(this.store);
    const workloadOf = (pod: PodObject): Workload | undefined => this.controllers.workloadOf(pod);
    this.kubelets = new Kubelets(this.store, workloadOf);
    this.scheduler = new Scheduler(this.store, new Volumes(this.store, workloadOf), workloadOf, random);
    runDisruptionController(this.store);
    runClaimController(this.store);
  }
}
