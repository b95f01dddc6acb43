/** Textbook models after Russell and Norvig. A bare number is the probability of `true`. */

import { InputError, nearestName, suggestion } from '../errors.ts';
import type { Model } from '../types.ts';
import { dynamicNetwork } from './dynamic.ts';
import { network } from './network.ts';

const harvestCauses = {
  Subsidy: { table: 0.3 },
  Harvest: { gaussian: { mean: 5, deviation: 1 } },
  Cost: {
    parents: ['Subsidy', 'Harvest'],
    gaussian: {
      true: { mean: 10, coefficients: { Harvest: -1 }, deviation: 1 },
      false: { mean: 12, coefficients: { Harvest: -1 }, deviation: 0.5 },
    },
  },
} as const;

const lanes = ['left', 'middle', 'right'] as const;

const builders = {
  burglary: () =>
    network({
      variables: {
        Burglary: { table: 0.001 },
        Earthquake: { table: 0.002 },
        Alarm: {
          parents: ['Burglary', 'Earthquake'],
          table: { true: { true: 0.95, false: 0.94 }, false: { true: 0.29, false: 0.001 } },
        },
        JohnCalls: { parents: ['Alarm'], table: { true: 0.9, false: 0.05 } },
        MaryCalls: { parents: ['Alarm'], table: { true: 0.7, false: 0.01 } },
      },
    }),
  sprinkler: () =>
    network({
      variables: {
        Cloudy: { table: 0.5 },
        Sprinkler: { parents: ['Cloudy'], table: { true: 0.1, false: 0.5 } },
        Rain: { parents: ['Cloudy'], table: { true: 0.8, false: 0.2 } },
        WetGrass: {
          parents: ['Sprinkler', 'Rain'],
          table: { true: { true: 0.99, false: 0.9 }, false: { true: 0.9, false: 0 } },
        },
      },
    }),
  toothache: () =>
    network({
      variables: {
        Weather: { states: ['sunny', 'rain', 'cloudy', 'snow'], table: [0.6, 0.1, 0.29, 0.01] },
        Cavity: { table: 0.2 },
        Toothache: { parents: ['Cavity'], table: { true: 0.6, false: 0.1 } },
        Catch: { parents: ['Cavity'], table: { true: 0.9, false: 0.2 } },
      },
    }),
  fever: () =>
    network({
      variables: {
        Cold: { table: 0.2 },
        Flu: { table: 0.1 },
        Malaria: { table: 0.01 },
        Fever: { noisyOr: { causes: { Cold: 0.4, Flu: 0.8, Malaria: 0.9 } } },
      },
    }),
  car: () =>
    network({
      variables: {
        BatteryOld: { table: 0.2 },
        AlternatorBroken: { table: 0.03 },
        FanBeltBroken: { table: 0.02 },
        BatteryDead: { parents: ['BatteryOld'], table: { true: 0.15, false: 0.01 } },
        NoCharging: { parents: ['AlternatorBroken', 'FanBeltBroken'], deterministic: 'or' },
        BatteryFlat: { noisyOr: { causes: { BatteryDead: 0.98, NoCharging: 0.7 }, leak: 0.01 } },
        NoOil: { table: 0.02 },
        NoGas: { table: 0.05 },
        FuelLineBlocked: { table: 0.01 },
        StarterBroken: { table: 0.02 },
        Power: { parents: ['BatteryFlat'], deterministic: 'not' },
        Lights: { parents: ['Power'], table: { true: 0.98, false: 0.05 } },
        OilLight: { parents: ['Power', 'NoOil'], deterministic: 'and' },
        GaugeEmpty: { noisyOr: { causes: { NoGas: 0.97, BatteryFlat: 0.9 }, leak: 0.01 } },
        WontStart: {
          noisyOr: {
            causes: { BatteryFlat: 0.95, NoOil: 0.3, NoGas: 0.99, FuelLineBlocked: 0.9, StarterBroken: 0.95 },
            leak: 0.005,
          },
        },
      },
    }),
  harvest: () =>
    network({
      variables: {
        ...harvestCauses,
        Buys: { parents: ['Cost'], probit: { intercept: 6, coefficients: { Cost: -1 } } },
      },
    }),
  'harvest-logit': () =>
    network({
      variables: {
        ...harvestCauses,
        Buys: { parents: ['Cost'], logit: { intercept: 12, coefficients: { Cost: -2 } } },
      },
    }),
  umbrella: () =>
    dynamicNetwork({
      prior: { Rain: { table: 0.7 } },
      variables: {
        Rain: { parents: ['Rain[t-1]'], table: { true: 0.7, false: 0.3 } },
        Umbrella: { parents: ['Rain'], table: { true: 0.9, false: 0.2 } },
      },
    }),
  // After the BATmobile of Forbes et al. A step is a second, and speeds are in metres a second.
  highway: () =>
    dynamicNetwork({
      prior: {
        Intent: { table: [0.8, 0.1, 0.1] },
        Lane: { table: [0.2, 0.4, 0.4] },
        Speed: { gaussian: { mean: 28, deviation: 3 } },
        CameraOk: { table: 0.95 },
        RadarOk: { table: 0.95 },
      },
      variables: {
        Intent: {
          states: ['cruise', 'overtake', 'exit'],
          parents: ['Intent[t-1]'],
          table: { cruise: [0.92, 0.05, 0.03], overtake: [0.15, 0.84, 0.01], exit: [0.09, 0.01, 0.9] },
        },
        Lane: {
          states: lanes,
          parents: ['Intent', 'Lane[t-1]'],
          table: {
            cruise: { left: [0.9, 0.1, 0], middle: [0.01, 0.96, 0.03], right: [0, 0.02, 0.98] },
            overtake: { left: [0.98, 0.02, 0], middle: [0.35, 0.64, 0.01], right: [0, 0.4, 0.6] },
            exit: { left: [0.6, 0.4, 0], middle: [0.01, 0.59, 0.4], right: [0, 0.01, 0.99] },
          },
        },
        Speed: {
          parents: ['Intent', 'Speed[t-1]'],
          gaussian: {
            cruise: { mean: 2.8, coefficients: { 'Speed[t-1]': 0.9 }, deviation: 0.5 },
            overtake: { mean: 3.6, coefficients: { 'Speed[t-1]': 0.9 }, deviation: 0.7 },
            exit: { mean: 1.8, coefficients: { 'Speed[t-1]': 0.9 }, deviation: 0.7 },
          },
        },
        CameraOk: { parents: ['CameraOk[t-1]'], table: { true: 0.98, false: 0.2 } },
        RadarOk: { parents: ['RadarOk[t-1]'], table: { true: 0.98, false: 0.2 } },
        SeenLane: {
          states: lanes,
          parents: ['CameraOk', 'Lane'],
          table: {
            true: { left: [0.94, 0.05, 0.01], middle: [0.04, 0.92, 0.04], right: [0.01, 0.05, 0.94] },
            false: { '*': [0.3, 0.4, 0.3] },
          },
        },
        SeenSpeed: {
          parents: ['RadarOk', 'Speed'],
          gaussian: { true: { coefficients: { Speed: 1 }, deviation: 1 }, false: { mean: 20, deviation: 12 } },
        },
        Blinker: {
          states: ['off', 'left', 'right'],
          parents: ['Intent'],
          table: { cruise: [0.96, 0.02, 0.02], overtake: [0.49, 0.5, 0.01], exit: [0.39, 0.01, 0.6] },
        },
      },
    }),
};

export type ExampleName = keyof typeof builders;

export const EXAMPLE_NAMES = Object.keys(builders) as readonly ExampleName[];

/** A built-in model. */
export function example<Name extends ExampleName>(name: Name): ReturnType<(typeof builders)[Name]>;
export function example(name: string): Model;
export function example(name: string): Model {
  if (Object.hasOwn(builders, name)) return { ...builders[name as ExampleName](), name };
  throw new InputError(`no built-in example ${JSON.stringify(name)}${suggestion(name, EXAMPLE_NAMES)}`);
}

/** The built-in model that `name` names or misspells. */
export function nearestExample(name: string): string | undefined {
  return nearestName(name, EXAMPLE_NAMES);
}
