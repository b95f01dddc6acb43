/** The sliders for a run's parameters. */
import { make } from '../shell/dom.ts';
import { significant } from '../shell/numbers.ts';
import type { ParameterName, ParameterValues } from './messages.ts';

interface Slider {
  readonly name: ParameterName;
  readonly label: string;
  readonly min: number;
  /** The default is four times the estimate. */
  readonly max?: number;
}

const PICTURE: readonly Slider[] = [
  { name: 'beta', label: 'Coupling β', min: 0 },
  { name: 'eta', label: 'Trust in the data η', min: 0 },
  { name: 'h', label: 'Bias to black h', min: -1, max: 1 },
  { name: 'lambda', label: 'Smoothing λ', min: 0 },
  { name: 'chroma', label: 'Colour smoothing', min: 0 },
];

const LATTICE: readonly Slider[] = [
  { name: 'temperature', label: 'Temperature', min: 0.5, max: 5 },
  { name: 'field', label: 'Field', min: -0.5, max: 0.5 },
];

/** A slider for each parameter that the run has, starting at its estimate unless the user has moved it. */
export function slidersFor(
  estimates: ParameterValues,
  moved: ParameterValues,
  onInput: (change: ParameterValues) => void,
): HTMLElement[] {
  return (estimates.field === undefined ? PICTURE : LATTICE).flatMap(({ name, label, min, max }) => {
    const estimate = estimates[name];
    if (estimate === undefined) return [];
    const value = moved[name] ?? estimate;
    const top = Math.max(value, max ?? Math.max(1, 4 * estimate));
    const step = 10 ** Math.floor(Math.log10((top - min) / 100));
    const ends = { min: `${min}`, max: `${top}`, step: `${step}` };
    const input = make('input', { type: 'range', id: `denoise-${name}`, ...ends, value: `${value}` });
    const output = make('span', { className: 'reading' }, significant(value, 3));
    input.oninput = () => {
      output.textContent = significant(input.valueAsNumber, 3);
      onInput({ [name]: input.valueAsNumber });
    };
    return make('label', { className: 'slider' }, label, output, input);
  });
}
