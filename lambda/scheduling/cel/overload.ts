import type { Result, Value, ValuesByType } from './values.js';

interface ValuesByParameter extends ValuesByType {
  dyn: Value;
}

type Parameter = keyof ValuesByParameter;
type Arguments<P extends readonly Parameter[]> = { [I in keyof P]: ValuesByParameter[P[I]] };

export interface Overload {
  /** A method's name starts with a dot, and its receiver is the first parameter. */
  readonly name: string;
  readonly parameters: readonly Parameter[];
  readonly run: (...values: Value[]) => Result;
}

export function overload<const P extends readonly Parameter[]>(
  name: string,
  parameters: P,
  run: (...values: Arguments<P>) => Result,
): Overload {
  // Callers check the values against `parameters` first.
  return { name, parameters, run: run as unknown as Overload['run'] };
}
