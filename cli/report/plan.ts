import type { Plan } from '../../lambda/model/plan.js';
import { hourlyPrice, totalDollars } from '../format.js';
import type { Savings } from '../savings/estimate.js';
import { actionsOf, alikePods, headline } from '../views/plan-summary.js';
import {
  outdatedByAttention,
  ownObjectionsOf,
  replacementOffIn,
  ROLL_TONES,
  rollProgress,
  rollStateOf,
} from '../views/roll.js';
import { amountOf } from '../views/savings.js';
import { POD_TONES, SEVERITY_TONES } from '../views/states.js';
import { type Content, type Html, html } from './html.js';
import { nodePicture, nodeVerdicts } from './nodes.js';
import { page } from './page.js';
import { badge, card, figures, finding, remedy, row, tableCard } from './parts.js';
import { savingsCard } from './savings.js';

export function planPage(plan: Plan, savings: Savings): Html {
  return page(headline(plan), `plan for ${plan.plannedAt}`, [
    plan.standDown && card('Ebbtide is not acting', finding('', plan.standDown)),
    totals(plan, savings),
    nodePicture('Nodes by group', plan),
    actions(plan),
    savingsCard(savings),
    outdatedNodes(plan),
    pendingPods(plan),
    notices(plan),
    nodeVerdicts(plan),
  ]);
}

function totals(plan: Plan, savings: Savings): Html {
  const undrainable = plan.nodes.filter((node) => node.state === 'under-utilized-undrainable');
  return figures([
    [plan.nodes.length, 'nodes'],
    [hourlyPrice(totalDollars(plan.nodes), plan.currency), 'for all of them'],
    [plan.pods.length, 'pending pods'],
    [undrainable.length, 'undrainable nodes'],
    [savings.allWorkloads ? amountOf(savings.allWorkloads, savings) : '', 'to save on blocking workloads'],
  ]);
}

function actions(plan: Plan): Content {
  const rows = actionsOf(plan).map(({ tone, verb, target, cost, message }) =>
    row([badge(tone, verb), html`<code>${target}</code>`, cost, message]),
  );
  return tableCard('Actions', ['Action', 'Target', 'Cost', 'Why'], rows);
}

function outdatedNodes({ roll }: Plan): Content {
  const rows = outdatedByAttention(roll).map((node) => {
    const state = rollStateOf(node);
    const why = ownObjectionsOf(node).map(([subject, objection]) => finding(subject, objection));
    return row([html`<code>${node.node}</code>`, node.group, badge(ROLL_TONES[state], state), why]);
  });
  return tableCard(
    `Roll: ${rollProgress(roll)}${replacementOffIn(roll) ? ', with replacement off' : ''}`,
    ['Outdated node', 'Group', 'State', 'Why'],
    rows,
  );
}

function pendingPods(plan: Plan): Content {
  const rows = alikePods(plan.pods).map(({ pod, label }) => {
    const why = [pod.message, pod.groups?.map((refusal) => finding(refusal.group, refusal)), remedy(pod.remedy)];
    return row([html`<code>${label}</code>`, badge(POD_TONES[pod.outcome], pod.outcome), why]);
  });
  return tableCard('Pending pods', ['Pod', 'Outcome', 'Why'], rows);
}

function notices(plan: Plan): Content {
  const rows = plan.notices.map((notice) =>
    row([
      badge(SEVERITY_TONES[notice.severity], notice.severity),
      notice.node ?? notice.group,
      [notice.message, remedy(notice.remedy)],
    ]),
  );
  return tableCard('Notices', ['Severity', 'About', 'Notice'], rows);
}
