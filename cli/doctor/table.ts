import type { ControlState } from '../../lambda/store/control.js';
import type { Store } from '../../lambda/store/store.js';
import { messageOf } from '../errors.js';
import { type Check, failed, passed } from './check.js';

const NAME = 'table items';

/** Leases are left out: whoever wants a broken one takes it over. */
export async function checkItems({ records, memory, protections }: Store, control: ControlState): Promise<Check[]> {
  try {
    const listings = [control, ...(await Promise.all([records.list(), memory.load(), protections.list()]))];
    const unreadable = listings.flatMap((listing) => listing.unreadable ?? []);
    if (unreadable.length === 0) return [passed(NAME, 'Every item can be read.')];
    return unreadable.map(({ problem, remedy }) => failed(NAME, problem, remedy));
  } catch (error) {
    return [failed(NAME, messageOf(error), 'Run this as a user who may query the table.')];
  }
}
