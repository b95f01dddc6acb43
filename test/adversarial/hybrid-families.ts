/** Small networks of every node type, with rare states, sharp sensors, far intervals and surprising evidence. */
import type { AdversarialCase, Chooser } from './case.ts';
import { EnumeratedNetwork, type Values } from './enumerated.ts';
import { logBelow, logBetween, logNormal } from './quadrature.ts';

const logsOfTrue = (p: number): number[] => [Math.log(p), Math.log1p(-p)];

function addGate(net: EnumeratedNetwork, parents: string[]): string {
  const { choose } = net;
  const active = (values: Values): string[] => parents.filter((name) => values[name] === 0);
  if (choose.chance(0.5)) {
    const k = choose.integer(1, parents.length);
    const spec = { parents, deterministic: { operator: 'at-least', k } };
    return net.addDiscrete(2, spec, (values) => logsOfTrue(Number(active(values).length >= k)));
  }
  const causes = Object.fromEntries(parents.map((name) => [name, choose.row(2)[0]]));
  const leak = choose.size(1e-9, 0.1);
  const logAbsent = (values: Values): number =>
    active(values).reduce((sum, name) => sum + Math.log1p(-causes[name]), Math.log1p(-leak));
  const logRow = (values: Values): number[] => [Math.log(-Math.expm1(logAbsent(values))), logAbsent(values)];
  return net.addDiscrete(2, { noisyOr: { causes, leak } }, logRow);
}

export function discreteNetwork(choose: Chooser): AdversarialCase | undefined {
  const net = new EnumeratedNetwork(choose);
  const names: string[] = [];
  for (let left = choose.integer(4, 11); left > 0; left--) {
    const binary = names.filter((name) => net.sizes[name] === 2);
    const isGate = binary.length > 1 && choose.chance(0.35);
    const parents = choose.some(isGate ? binary : names, choose.integer(isGate ? 2 : 0, isGate ? 5 : 2));
    names.push(isGate ? addGate(net, parents) : net.addTable(parents, choose.integer(2, 3)));
  }
  for (const name of choose.some(names.slice(2), choose.integer(1, 3))) net.observe(name);
  return net.solved();
}

/** What the children of the continuous variables are made around: one point that the evidence is to favour. */
interface Scene {
  readonly net: EnumeratedNetwork;
  readonly point: Values;
  readonly scale: number;
}

/** A combination of the continuous variables, with its value at the scene's point. */
function combination({ net, point }: Scene, slope = 1) {
  const parents = net.choose.some(Object.keys(point), net.choose.integer(1, 2));
  const coefficients = Object.fromEntries(
    parents.map((name) => [name, slope * net.choose.sign() * net.choose.uniform(0.5, 2)]),
  );
  const at = (values: Values): number => parents.reduce((sum, name) => sum + coefficients[name] * values[name], 0);
  return { parents, coefficients, at, atPoint: at(point) };
}

/** A sharp sensor, which may have a switch that makes it read noise. */
function addSensor(scene: Scene, canFail: boolean): void {
  const { net, scale } = scene;
  const { parents, coefficients, at, atPoint } = combination(scene);
  const deviation = scale * net.choose.size(1e-4, 1);
  const reading = atPoint + (canFail && net.choose.chance(0.2) ? 5 * scale : deviation) * net.choose.uniform(-1, 1);
  const working = (values: Values): number => logNormal(reading, at(values), deviation);
  if (!canFail) return void net.addOther({ parents, gaussian: { coefficients, deviation } }, reading, working);
  const [ok, noise] = [net.addTable([]), scale * net.choose.size(3, 300)];
  const spec = { parents: [ok, ...parents], gaussian: [{ coefficients, deviation }, { deviation: noise }] };
  net.addOther(spec, reading, (values) => (values[ok] === 0 ? working(values) : logNormal(reading, 0, noise)));
}

function addInterval(scene: Scene): void {
  const { net, scale } = scene;
  const { parents, coefficients, at, atPoint } = combination(scene);
  const deviation = scale * net.choose.size(1e-2, 1);
  const [low, high] = [atPoint, atPoint + (net.choose.chance(0.5) ? Infinity : scale * net.choose.size(1e-3, 3))];
  const term = (values: Values): number => logBetween((low - at(values)) / deviation, (high - at(values)) / deviation);
  net.addOther({ parents, gaussian: { coefficients, deviation } }, high === Infinity ? { low } : { low, high }, term);
}

/** A probit, logit or softmax. It is observed, or else a table below it is. */
function addThreshold(scene: Scene, isHidden: boolean): void {
  const { net, scale } = scene;
  const { choose } = net;
  const { parents, coefficients, at, atPoint } = combination(scene, choose.size(0.2, 30) / scale);
  const intercept = choose.uniform(-3, 3) - atPoint;
  const type = choose.some(['probit', 'logit', 'softmax'], 1)[0];
  const doubled = Object.fromEntries(parents.map((name) => [name, 2 * coefficients[name]]));
  const softmax = {
    s0: { intercept, coefficients },
    s1: {},
    s2: { intercept: 2 * intercept - 2, coefficients: doubled },
  };
  const logRow = (values: Values): number[] => {
    const a = intercept + at(values);
    if (type === 'probit') return [logBelow(a), logBelow(-a)];
    const scores = type === 'logit' ? [a, 0] : [a, 0, 2 * a - 2];
    const top = Math.max(...scores);
    const logTotal = Math.log(scores.reduce((sum, score) => sum + Math.exp(score - top), 0));
    return scores.map((score) => score - top - logTotal);
  };
  const spec = { parents, [type]: type === 'softmax' ? softmax : { intercept, coefficients } };
  const name = net.addDiscrete(type === 'softmax' ? 3 : 2, spec, logRow, true);
  net.observe(isHidden ? net.addTable([name]) : name);
}

/** A continuous variable that rare causes move far, through a chain of others. The point is near one of its means. */
function addCaused(net: EnumeratedNetwork, causes: string[], scale: number): Values {
  const { choose } = net;
  const [rows, rowAt] = net.rows(causes, () => ({
    mean: scale * choose.sign() * choose.size(0.5, 40),
    deviation: scale * choose.size(0.3, 3),
  }));
  let spec: object = { parents: causes, gaussian: causes.length > 0 ? rows : rows[0] };
  const links = choose.chance(0.5) ? 0 : choose.integer(1, 3);
  const noise = choose.chance(0.3) ? 0 : scale * choose.size(1e-3, 0.5);
  for (let i = 0; i < links; i++) {
    const parent = net.addOther(spec);
    spec = { parents: [parent], gaussian: { coefficients: { [parent]: 1 }, deviation: noise } };
  }
  const name = net.addLatent(spec, (values) => [
    rowAt(values).mean,
    Math.hypot(rowAt(values).deviation, noise * Math.sqrt(links)),
  ]);
  const [{ mean, deviation }] = choose.some(rows, 1);
  return { [name]: mean + deviation * choose.uniform(-7, 7) };
}

function addChildren(scene: Scene, count: number, maxHidden: number): void {
  const { choose } = scene.net;
  for (let left = count, hidden = 0; left > 0; left--) {
    const hides = hidden < maxHidden && choose.chance(0.5);
    const kind = choose.uniform();
    if (kind < 0.55) addThreshold(scene, hides);
    else if (kind < 0.8) addSensor(scene, hides);
    else addInterval(scene);
    hidden += Number(hides);
  }
}

export function rareCauses(choose: Chooser): AdversarialCase | undefined {
  const net = new EnumeratedNetwork(choose);
  const scale = choose.size(0.01, 100);
  const causes = Array.from({ length: choose.integer(1, 2) }, () => net.addTable([], choose.integer(2, 3)));
  const scene = { net, scale, point: addCaused(net, causes, scale) };
  addChildren(scene, choose.integer(1, 5), 3);
  const [[name, low]] = Object.entries(scene.point);
  if (choose.chance(0.25)) net.confine(name, low, choose.chance(0.5) ? Infinity : low + scale * choose.size(1e-3, 3));
  return net.solved();
}

export function twoLatents(choose: Chooser): AdversarialCase | undefined {
  const net = new EnumeratedNetwork(choose);
  const scale = choose.size(0.01, 100);
  const point = { ...addCaused(net, [net.addTable([])], scale), ...addCaused(net, [], scale) };
  addChildren({ net, scale, point }, choose.integer(1, 3), 1);
  return net.solved();
}

export function manySensors(choose: Chooser): AdversarialCase | undefined {
  const net = new EnumeratedNetwork(choose);
  const scale = choose.size(0.01, 100);
  const scene = { net, scale, point: addCaused(net, [], scale) };
  for (let left = choose.integer(3, 8); left > 0; left--) addSensor(scene, true);
  addThreshold(scene, false);
  return net.solved();
}
