/**
 * Every operation that a step can call. Each is a WGSL function of the same name, whose parameters are listed here in
 * their order. `row` is worked out for each sample from its variables' states, and the others are constants of the plan.
 * The WGSL files say what each one does. A parameter that is a variable is named `variable`, `input` or `child`, which is
 * how `stages.ts` finds what a step depends on.
 */

/** The constants of a call, by name. */
export type StepConstants<Parameter extends string> = Readonly<Record<Exclude<Parameter, 'row'>, number>>;

interface Operation<Parameter extends string> {
  readonly parameters: readonly Parameter[];
  /** The work of one call for one sample, in about nanoseconds of a CPU core. */
  cost(constants: StepConstants<Parameter>): number;
}

/** The cost of a load or a store and a little arithmetic. */
const SIMPLE = 0.6;

function operation<const Parameter extends string = never>(
  parameters: readonly Parameter[],
  cost: Operation<Parameter>['cost'] = () => SIMPLE,
): Operation<Parameter> {
  return { parameters, cost };
}

/** The cost of a loop with a light body. */
const loop = (turns: number): number => Math.max(SIMPLE, 0.1 * turns);
/** The cost of reading or writing so many of the scores. */
const scoring = (states: number): number => 0.5 * states;
/** The cost of conditioning a Gaussian of so many variables. */
const conditioning = (count: number): number => 2 + count + 0.3 * count ** 2;

/** The kernel tests for operations in this order, so the most frequent come first. */
export const OPERATIONS = {
  // shaders/plan/discrete.wgsl and tallies.wgsl
  tallyState: operation(['variable', 'firstSlot', 'slots'], ({ slots }) => loop(slots)),
  unpack: operation(['variable', 'shift', 'mask']),
  drawJoint: operation(['row', 'mask']),
  draw: operation(['row', 'variable', 'mask']),
  tallyRow: operation(['row', 'firstSlot', 'slots'], ({ slots }) => loop(slots)),
  weigh: operation(['row']),
  lookUp: operation(['row', 'variable']),
  addScores: operation(['row', 'states'], ({ states }) => scoring(states)),
  setScores: operation(['row', 'states'], ({ states }) => scoring(states)),
  drawFromScores: operation(['variable', 'states', 'weighted'], ({ states }) => 3 * scoring(states)),
  tallyScores: operation(['firstSlot', 'slots'], ({ slots }) => scoring(slots)),
  tallyIndex: operation(['row', 'firstSlot', 'slots'], ({ slots }) => loop(slots)),
  assign: operation(['variable', 'value']),

  // shaders/plan/compact.wgsl
  addToTotal: operation(['row']),
  raiseTotal: operation(['row']),
  storeScore: operation(['k']),
  differenceRanks: operation(['ranking', 'states'], ({ states }) => loop(states)),
  classify: operation(['variable', 'firstCut', 'cuts'], ({ cuts }) => loop(cuts)),
  weighByScores: operation(['row', 'states'], ({ states }) => scoring(states)),
  clearLogWeight: operation([]),
  storeCandidate: operation(['k']),
  scoreCandidates: operation(['states', 'power']),

  // shaders/plan/continuous.wgsl
  addInput: operation(['row', 'input']),
  drawNormal: operation(['row', 'variable']),
  weighNormal: operation(['row', 'variable']),
  tallyMoments: operation(['variable', 'firstSlot']),
  drawNormalBetween: operation(['row', 'variable', 'bounds']),
  rejectOutside: operation(['variable', 'bounds']),
  probitScores: operation([], () => scoring(2)),
  beginProposal: operation(['variable']),
  multiplyGaussian: operation(['row', 'child', 'offset']),
  propose: operation(['variable']),
  proposeBetween: operation(['variable', 'bounds']),
  acceptOrReject: operation(['variable']),

  // shaders/plan/reshaped.wgsl
  drawWideNormal: operation(['row', 'variable', 'share', 'overDensity'], () => 4),
  drawFlat: operation(['variable', 'states', 'share'], ({ states }) => 8 * scoring(states)),
  drawFlatWeighted: operation(['variable', 'states', 'share'], ({ states }) => 8 * scoring(states)),
  raiseWeight: operation(['power']),

  // shaders/plan/cases.wgsl
  observe: operation(['variable', 'column']),
  rejectMismatch: operation(['variable', 'column']),

  // shaders/samplers/forward/block.wgsl
  record: operation(['variable', 'column']),
  selectByWeight: operation([]),

  // shaders/plan/tallies.wgsl
  beginPart: operation(['firstSlot']),
  endPart: operation(['slots']),

  // shaders/temporal/
  loadFromAncestor: operation(['variable', 'column']),
  storeParticle: operation(['variable', 'column']),
  storeValue: operation(['variable', 'column']),
  loadPath: operation(['variable', 'column']),
  storePath: operation(['variable', 'column']),
  recordPath: operation(['variable', 'column', 'discrete']),

  // shaders/temporal/proposals.wgsl
  drawProposed: operation(['row', 'variable', 'mask'], () => 2 * SIMPLE),
  drawWithFloor: operation(['row', 'variable', 'states', 'isRare'], ({ states }) => 5 * scoring(states)),
  noteEvent: operation(['row', 'label']),
  ageEvent: operation(['label', 'kinds']),
  storeJointState: operation(['row', 'column']),

  // shaders/temporal/gaussians.wgsl
  addLine: operation(['row', 'line', 'count'], ({ count }) => loop(2 * count)),
  loadLine: operation(['line', 'column', 'words'], ({ words }) => SIMPLE * words),
  extendGaussian: operation(['row', 'line', 'count'], ({ count }) => loop(4 * count)),
  conditionGaussian: operation(['row', 'variable', 'count'], ({ count }) => conditioning(count)),
  drawLine: operation(['line', 'variable', 'count'], ({ count }) => conditioning(count)),
  drawLineWidely: operation(['line', 'variable', 'count'], ({ count }) => conditioning(count)),
  storeMoments: operation(['line', 'column']),
  storeLine: operation(['line', 'column', 'rank'], ({ rank }) => conditioning(rank + 1)),
};

export type OperationName = keyof typeof OPERATIONS;

export type ParameterOf<Name extends OperationName> = (typeof OPERATIONS)[Name]['parameters'][number];
