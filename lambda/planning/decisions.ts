import type { Purchase } from '../model/memory.js';
import type { CancelledDrain, NodeRemoval } from '../model/plan.js';
import type { Pod } from '../model/pod.js';
import type { Board } from './board.js';
import { planReplacements } from './replacement/replacements.js';
import { reviewWaiting } from './replacement/waiting.js';
import { RunningDrains } from './running-drains.js';
import { Admission } from './scale-down/admission.js';
import { ruleContext } from './scale-down/blockers.js';
import { assessCandidates, type Assessment } from './scale-down/candidates.js';
import { Floors } from './scale-down/floors.js';
import { groupHolds } from './scale-down/holds.js';
import { startRemovals } from './scale-down/removals.js';
import { Buyer } from './scale-up/buyer.js';
import { meetDemand } from './scale-up/demand.js';
import { ExistingRoom } from './scale-up/existing-room.js';
import { Ledger } from './scale-up/ledger.js';
import type { Fate } from './scale-up/pod-verdicts.js';
import { readPriorities } from './scale-up/priorities.js';
import { keepReserves } from './scale-up/reserves.js';
import { addUpcomingNodes } from './upcoming.js';

export interface Decisions {
  readonly buyer: Buyer;
  readonly fates: ReadonlyMap<Pod, Fate>;
  readonly purchases: Record<string, Purchase>;

  readonly assessments: readonly Assessment[];
  readonly drains: readonly NodeRemoval[];
  readonly replacements: readonly NodeRemoval[];
  readonly adoptions: readonly NodeRemoval[];
  readonly cancelledDrains: readonly CancelledDrain[];
}

/** The order is the policy: each step takes the room that it needs, and the later ones work with what is left. */
export function decide(board: Board): Decisions {
  const { survey } = board;
  const { cluster } = survey.snapshot;
  const rules = ruleContext(cluster.budgets, cluster.controllers, survey.settings, survey.nowMs);
  const buyer = new Buyer(board, Ledger.open(survey), readPriorities(survey));
  const running = new RunningDrains(board);
  const room = new ExistingRoom(board, buyer.ledger, running, addUpcomingNodes(board));

  const pending = room.seatPendingPods();
  const displaced = running.reserveRoom(room);
  const admission = new Admission(survey, rules, running.continuing);
  const waiting = reviewWaiting(board, rules, admission);
  const purchases = meetDemand(buyer, room, [...pending, ...displaced, ...waiting.homeless]);
  keepReserves(buyer);

  const growing = new Set([...buyer.nodes.values()].map(({ group }) => group.name));
  const holdsByGroup = new Map(survey.groups.map((group) => [group.name, groupHolds(group, survey, growing)]));
  const floors = new Floors(survey);
  const assessments = assessCandidates(board, rules, floors);
  const removals = startRemovals(survey, assessments, admission, holdsByGroup);
  const replacements = planReplacements({ buyer, rules, floors, admission, holdsByGroup });

  return {
    buyer,
    fates: room.fates,
    purchases,
    assessments,
    drains: [...waiting.drains, ...removals],
    replacements,
    adoptions: running.adoptions,
    cancelledDrains: [...running.cancelled, ...waiting.cancelled],
  };
}
