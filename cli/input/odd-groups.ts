import type { OddEntry } from '../../lambda/aws/convert/parse-documents.js';
import type { Group } from '../../lambda/model/group.js';

function isAbout({ groupName, nodegroupName }: OddEntry, { name, managed }: Group): boolean {
  return groupName === name || (nodegroupName !== undefined && nodegroupName === managed?.name);
}

/** A group that an odd entry is about stays as it is. The error keeps its nodes, and the maximum keeps it from growing. */
export function holdOddGroups(groups: readonly Group[], oddEntries: readonly OddEntry[]): Group[] {
  return groups.map((group) => {
    const entry = oddEntries.find((each) => isAbout(each, group));
    return entry ? { ...group, readError: entry.problem, maxSize: group.desiredCapacity } : group;
  });
}
