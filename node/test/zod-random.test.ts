// Random types, whose parts meet in ways that no list of cases foresees.
import { expect, test } from 'vitest';
import { z } from 'zod';
import { CAUGHT, compiled, fault, seeded, walks } from './walks';

const TYPES = 150;
const WALKS = 10;

/** Each is source text, so that a failure shows the type. */
const SCALARS = [
  'z.boolean()',
  'z.null()',
  'z.any()',
  "z.literal('a')",
  "z.enum(['a', 'b'])",
  'z.literal(1)',
  'z.int().min(0).max(2).default(2)',
  'z.int().min(0).max(2)',
  'z.number().gt(0).lte(1)',
  'z.number().min(0).max(2).multipleOf(0.5)',
  'z.string().max(1)',
  'z.string().trim().min(1).max(2)',
  'z.string().toUpperCase().length(1)',
  'z.string().regex(/^.?a$/i)',
];
const KEYS = [
  "z.enum(['a', 'b'])",
  'z.string().max(1)',
  'z.string().regex(/^[bc]$/)',
  'z.int().min(0).max(1)',
];

function randomType(random, depth) {
  if (depth === 0) return random.pick(SCALARS);
  const inner = () => randomType(random, random.next() < 0.6 ? depth - 1 : 0);
  const field = () =>
    inner() + random.pick(['', '', '.optional()', '.nullish()', '.catch(CAUGHT)']);
  const object = (fixed = '') => {
    const fields = ['a', 'b', 'c']
      .filter(() => random.next() < 0.5)
      .map((key) => `${key}: ${field()}`);
    const others = random.pick(['', '', '', '.strict()', '.loose()', `.catchall(${inner()})`]);
    return `z.object({ ${fixed}${fields.join(', ')} })${others}`;
  };
  const tagged = (tag) =>
    object(`t: z.literal('${tag}')${random.pick(['', `.default('${tag}')`])}, `);
  const side = () => random.pick([object, object, inner])();
  return random.pick([
    object,
    object,
    () => `z.array(${inner()}).max(2)`,
    () => `z.tuple([${inner()}, ${field()}]${random.pick(['', `, ${inner()}`])})`,
    () =>
      `z.${random.pick(['record', 'partialRecord', 'looseRecord'])}(${random.pick(KEYS)}, ${inner()})`,
    () => `z.union([${side()}, ${side()}, ${inner()}])`,
    () => `z.xor([${side()}, ${side()}])`,
    () => `z.discriminatedUnion('t', [${tagged('x')}, ${tagged('y')}])`,
    () => `${side()}.and(${side()})`,
    () => `${side()}.pipe(${side()})`,
    () => `z.lazy(() => ${inner()})`,
  ])();
}

/** The faults of the type's walks, or `undefined` if no value is left for it. */
function faultsOf(source) {
  const type = new Function('z', 'CAUGHT', `return ${source}`)(z, CAUGHT);
  try {
    return walks(compiled(type), WALKS).flatMap((text) => fault(type, text) ?? []);
  } catch (error) {
    return /unsatisfiable|no JSON value/.test(error.message) ? undefined : [error.message];
  }
}

test('Zod takes all that the masks allow for random types', () => {
  const random = seeded(1);
  const sources = Array.from({ length: TYPES }, () =>
    randomType(random, random.pick([1, 2, 2, 3])),
  );
  const results = sources.map((source) => ({ source, faults: faultsOf(source) }));
  expect(results.filter(({ faults }) => faults?.length)).toEqual([]);
  expect(results.filter(({ faults }) => faults).length).toBeGreaterThan(TYPES * 0.7);
});
