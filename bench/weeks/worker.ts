import { playWeek, POLICIES, worldFor, type PolicyName } from './play.js';
import { weekNamed, type WeekName } from './weeks.js';

// One world at a time fits in a process, so each run has its own.
const [week, policy] = process.argv.slice(2) as [WeekName, PolicyName];
console.log(JSON.stringify(await playWeek(worldFor(weekNamed(week), POLICIES[policy]))));
