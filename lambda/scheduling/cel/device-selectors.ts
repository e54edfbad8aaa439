import type { DeviceProperties } from '../../model/devices.js';
import { Budget } from './budget.js';
import { DecisionTree } from './decision-tree.js';
import { deviceVariable, listsNames, type Read } from './device-reads.js';
import { Evaluator, type Program } from './evaluator.js';
import { MAX_LENGTH } from './parse.js';

export interface SelectorFailure {
  /** On an `error` the scheduler would fail too. An `unmodelled` message completes "Ebbtide cannot judge ...". */
  readonly kind: 'error' | 'unmodelled';
  readonly message: string;
}

type Verdict = boolean | SelectorFailure;

interface Selector {
  readonly program: Program;
  readonly tree: DecisionTree<Verdict>;
  /** Only for devices whose path through the tree is long, so memory does not grow with selectors times devices. */
  readonly verdicts: Map<DeviceProperties, Verdict>;
  stepsLeft: number;
}

const MAX_STEPS_PER_SELECTOR = 2_000_000;
const STEPS_PER_EVALUATION = 40;
const STEPS_PER_COMPILED_CHARACTER = 10;
/** A path of no more reads than this is as cheap as a cache look-up. */
const SHORT_PATH = 6;
const STEPS_PER_LISTING = 10;

const EXHAUSTED: SelectorFailure = { kind: 'unmodelled', message: 'a costly CEL selector on this many unlike devices' };

/** Evaluates device selectors as kube-scheduler 1.34 does. An instance lives for one plan. */
export class DeviceSelectors {
  private readonly selectors = new Map<string, Selector>();
  private readonly budget = new Budget();
  private evaluator: Evaluator | undefined;

  constructor(private readonly meter: { work: number }) {}

  matches(expression: string, device: DeviceProperties): boolean | SelectorFailure {
    const selector = this.selectors.get(expression) ?? this.compile(expression);
    const known = selector.verdicts.get(device);
    if (known !== undefined) return known;

    let node: DecisionTree<Verdict> | undefined = selector.tree;
    let pathSteps = 0;
    while (node?.read !== undefined) {
      pathSteps += listsNames(node.read) ? STEPS_PER_LISTING : 1;
      if (pathSteps > SHORT_PATH && selector.stepsLeft <= 0) return EXHAUSTED;
      node = node.next(device);
    }
    if (pathSteps > SHORT_PATH) this.charge(selector, pathSteps);
    if (node?.verdict === undefined) return selector.stepsLeft <= 0 ? EXHAUSTED : this.evaluate(selector, device);
    if (pathSteps > SHORT_PATH) selector.verdicts.set(device, node.verdict);
    return node.verdict;
  }

  private compile(expression: string): Selector {
    this.evaluator ??= new Evaluator(this.budget);
    const selector: Selector = {
      program: this.evaluator.compile(expression),
      tree: new DecisionTree(),
      verdicts: new Map(),
      stepsLeft: MAX_STEPS_PER_SELECTOR,
    };
    this.selectors.set(expression, selector);
    this.charge(selector, STEPS_PER_COMPILED_CHARACTER * Math.min(expression.length, MAX_LENGTH));
    return selector;
  }

  private evaluate(selector: Selector, device: DeviceProperties): Verdict {
    const reads = new Map<string, Read>();
    const result = selector.program(deviceVariable(device, reads, this.budget));
    const verdict = typeof result === 'boolean' ? result : { kind: result.kind, message: result.message };
    this.charge(selector, STEPS_PER_EVALUATION + this.budget.spent);
    selector.tree.add(device, reads.values(), verdict);
    selector.verdicts.set(device, verdict);
    return verdict;
  }

  private charge(selector: Selector, steps: number): void {
    selector.stepsLeft -= steps;
    this.meter.work += steps;
  }
}
