/** Just under the longest string that Node can hold. */
export const MAX_FILE_MIB = 500;
/** YAML takes several times the time and memory of JSON. */
export const MAX_YAML_MIB = 200;

export function tooLarge(what: string, limitMib: number): Error {
  return new Error(
    `is over the limit of ${String(limitMib)} MiB for ${what}. ` +
      'Split it (by namespace, say), or use `ebbtide snapshot`, which keeps only the fields that planning reads.',
  );
}
