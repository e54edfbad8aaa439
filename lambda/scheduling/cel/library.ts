import type { Budget } from './budget.js';
import { listOverloads } from './lists.js';
import type { Overload } from './overload.js';
import { quantityOverloads } from './quantity.js';
import { regexOverloads } from './regex.js';
import { semverOverloads } from './semver.js';
import { conversionOverloads, operatorOverloads, optionalOverloads } from './standard.js';
import { stringOverloads } from './strings.js';
import { noSuchOverload, typeOf, type Result, type Value } from './values.js';

export type CelFunction = (values: readonly Value[]) => Result;

/** `.size` is `size()` in a message, and `+` stays `+`. */
export function displayName(name: string): string {
  return name !== 'in' && /\w/.test(name) ? `${name.replace(/^\./, '')}()` : name;
}

/** Every function and operator that Ebbtide models, each charging its steps to one budget. */
export class Library {
  private readonly overloads = new Map<string, Overload[]>();

  constructor(private readonly budget: Budget) {
    const groups = [
      operatorOverloads,
      conversionOverloads,
      optionalOverloads,
      stringOverloads,
      listOverloads,
      regexOverloads,
      quantityOverloads,
      semverOverloads,
    ];
    for (const overload of groups.flatMap((group) => group(budget))) {
      const key = `${overload.name}/${String(overload.parameters.length)}`;
      this.overloads.set(key, [...(this.overloads.get(key) ?? []), overload]);
    }
  }

  /** The function chooses its overload when called, since an attribute's type varies by device. */
  find(name: string, arity: number): CelFunction | undefined {
    const overloads = this.overloads.get(`${name}/${String(arity)}`);
    if (overloads === undefined) return undefined;
    const shownName = displayName(name);
    return (values) => {
      const types = values.map(typeOf);
      const chosen = overloads.find(({ parameters }) =>
        parameters.every((type, at) => type === 'dyn' || type === types[at]),
      );
      if (chosen === undefined) return noSuchOverload(shownName, values);
      const result = chosen.run(...values);
      this.budget.spendOn(result);
      return result;
    };
  }
}
