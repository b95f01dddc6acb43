import { make } from '../shell/dom.ts';
import { significant } from '../shell/numbers.ts';
import type { Knob, Knobs } from './messages.ts';

interface Slider {
  readonly knob: Knob;
  readonly label: string;
  readonly min: number;
  /** The default is four times the estimate. */
  readonly max?: number;
}

const PICTURE: readonly Slider[] = [
  { knob: 'beta', label: 'Coupling β', min: 0 },
  { knob: 'eta', label: 'Trust in the data η', min: 0 },
  { knob: 'h', label: 'Bias to black h', min: -1, max: 1 },
  { knob: 'lambda', label: 'Smoothing λ', min: 0 },
  { knob: 'chroma', label: 'Colour smoothing', min: 0 },
];

const LATTICE: readonly Slider[] = [
  { knob: 'temperature', label: 'Temperature', min: 0.5, max: 5 },
  { knob: 'field', label: 'Field', min: -0.5, max: 0.5 },
];

/** A slider for each parameter that the run has, starting at its estimate unless the user has moved it. */
export function slidersFor(estimates: Knobs, moved: Knobs, onInput: (change: Knobs) => void): HTMLElement[] {
  return (estimates.field === undefined ? PICTURE : LATTICE).flatMap(({ knob, label, min, max }) => {
    const estimate = estimates[knob];
    if (estimate === undefined) return [];
    const value = moved[knob] ?? estimate;
    const most = Math.max(value, max ?? Math.max(1, 4 * estimate));
    const step = 10 ** Math.floor(Math.log10((most - min) / 100));
    const ends = { min: `${min}`, max: `${most}`, step: `${step}` };
    const input = make('input', { type: 'range', id: `denoise-${knob}`, ...ends, value: `${value}` });
    const output = make('span', { className: 'reading' }, significant(value, 3));
    input.oninput = () => {
      output.textContent = significant(input.valueAsNumber, 3);
      onInput({ [knob]: input.valueAsNumber });
    };
    return make('label', { className: 'slider' }, label, output, input);
  });
}
