import { fileURLToPath } from 'node:url';
import ts from 'typescript';

/** The types that snapshot files are made of. The table holds three of them too: settings, memory and records. */
const ROOTS = [
  { path: 'snapshot', file: 'lambda/model/snapshot.ts', name: 'Snapshot' },
  { path: 'memory', file: 'lambda/model/memory.ts', name: 'Memory' },
  { path: 'settings', file: 'lambda/config/settings.ts', name: 'Settings' },
];

const inRepository = (file: string) => fileURLToPath(new URL(`../../${file}`, import.meta.url));

/**
 * What each place in the JSON may hold, as in `'snapshot.pause': 'object | undefined'`. It is read from the types,
 * since no sample fills every field. Names of types do not show in it.
 */
export function storedShape(): Record<string, string> {
  const options = { strict: true, module: ts.ModuleKind.NodeNext, lib: ['lib.es5.d.ts'], types: [] };
  const program = ts.createProgram(
    ROOTS.map(({ file }) => inRepository(file)),
    options,
  );
  const checker = program.getTypeChecker();
  const shape = new Map<string, Set<string>>();

  function visit(path: string, type: ts.Type) {
    const kinds = shape.get(path) ?? new Set();
    shape.set(path, kinds);
    const members = type.isUnion() ? type.types : [type];
    const objects = members.filter((each) => each.flags & (ts.TypeFlags.Object | ts.TypeFlags.Intersection));
    for (const member of members.filter((each) => !objects.includes(each))) kinds.add(checker.typeToString(member));
    for (const object of objects) {
      const isList = checker.isArrayLikeType(object);
      kinds.add(isList ? 'list' : 'object');
      const entry = isList ? object.getNumberIndexType() : object.getStringIndexType();
      if (entry) visit(`${path}[]`, entry);
      if (!isList)
        for (const field of object.getProperties()) visit(`${path}.${field.name}`, checker.getTypeOfSymbol(field));
    }
  }

  for (const { path, file, name } of ROOTS) {
    const module = checker.getSymbolAtLocation(program.getSourceFile(inRepository(file))!)!;
    visit(path, checker.getDeclaredTypeOfSymbol(checker.tryGetMemberInModuleExports(name, module)!));
  }
  return Object.fromEntries([...shape].map(([path, kinds]) => [path, [...kinds].sort().join(' | ')]));
}
