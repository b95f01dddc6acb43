/**
 * A view's state: named texts, which are also its address and the values of its named controls. Nothing else holds
 * what the user chose, so a control, a link, a reload and Back all lead to the same page.
 */
import type { Source, UserFile } from '../engine/sources.ts';
import { Control } from './control.ts';
import { listOptions } from './dom.ts';

/** A value of undefined goes back to the default. */
export type StateChanges = Readonly<Record<string, string | undefined>>;

export interface StateRules {
  /** The state of an address that holds none. */
  readonly opening?: string;
  /** The names that have no control. */
  readonly otherNames?: RegExp;
  /** For a name, those that go back to their defaults when it changes. */
  readonly resets?: Readonly<Record<string, RegExp>>;
  /** A default that depends on the rest of the state. Other defaults are in the page's markup. */
  defaultOf?(name: string, state: ViewState): string | undefined;
}

interface StateListeners {
  /** @param isFinal false in the middle of a drag, which is no step for Back */
  onChange(isFinal: boolean): void;
  /** The state was completed or corrected, which needs no new work. */
  onAmend(notices: readonly string[]): void;
}

interface OfferOptions {
  /** What to choose, and to write into the address, if nothing in the list is chosen. Without it the first is the default. */
  readonly preferred?: string;
  labelOf?(choice: string): string;
}

const FILE_PREFIX = 'file:';

export class ViewState {
  private values = new Map<string, string>();
  private readonly controls: Map<string, Control>;
  /** For each option of a list that stands for a file of the user's, that file. */
  private readonly files = new WeakMap<HTMLOptionElement, UserFile>();
  /** The names that came from an address, and have not yet been checked against the model. */
  private unchecked = new Set<string>();

  constructor(
    section: HTMLElement,
    private readonly rules: StateRules,
    private readonly listeners: StateListeners,
  ) {
    const inputs = [...section.querySelectorAll<HTMLInputElement | HTMLSelectElement>('[name]')];
    this.controls = new Map(inputs.map((input) => [input.name, new Control(input)]));
    for (const [name, control] of this.controls) {
      control.onChange((isFinal) => {
        const isValid = control.expectedInPlaceOf(control.value) === undefined;
        this.change(isValid ? { [name]: control.value } : {}, isFinal);
      });
    }
    this.follow('');
  }

  /** The part of the address after `?`. */
  get query(): string {
    return `${new URLSearchParams([...this.values])}`;
  }

  get(name: string): string {
    return this.values.get(name) ?? this.rules.defaultOf?.(name, this) ?? this.controls.get(name)?.initial ?? '';
  }

  number(name: string): number {
    return Number(this.get(name));
  }

  /** The values whose names start with a prefix, by the rest of their names. */
  withPrefix(prefix: string): Map<string, string> {
    const entries = [...this.values].filter(([name]) => name.startsWith(prefix));
    return new Map(entries.map(([name, text]) => [name.slice(prefix.length), text]));
  }

  /** Every choice of a list of examples and files, by its value. */
  sources(name: string): Map<string, Source> {
    const options = [...this.control(name).list.options];
    return new Map(options.map((option) => [option.value, this.files.get(option) ?? option.value]));
  }

  source(name: string): Source {
    return this.sources(name).get(this.get(name)) as Source;
  }

  change(changes: StateChanges, isFinal = true): void {
    for (const [name, text] of Object.entries(changes)) if (text !== this.get(name)) this.resetAfter(name);
    for (const [name, text] of Object.entries(changes)) {
      if (text === undefined) this.values.delete(name);
      else this.values.set(name, text);
    }
    this.showInControls();
    this.listeners.onChange(isFinal);
  }

  /** Adds a file to a list, in place of any of the same name, and chooses it. */
  chooseFile(name: string, userFile: UserFile, others: StateChanges = {}): void {
    const { list } = this.control(name);
    const option = new Option(userFile.file.name, FILE_PREFIX + userFile.file.name);
    [...list.options].find(({ value }) => value === option.value)?.remove();
    list.add(option);
    this.files.set(option, userFile);
    this.change({ ...others, [name]: option.value });
  }

  /** Fills a list whose choices come from the model, and returns the one that is chosen. The choice is kept if it can be. */
  offer(name: string, choices: readonly string[], { preferred, labelOf }: OfferOptions = {}): string {
    const control = this.control(name);
    const wanted = this.values.get(name);
    const isFromAddress = this.unchecked.delete(name);
    const chosen = wanted !== undefined && choices.includes(wanted) ? wanted : preferred;
    listOptions(control.list, choices, labelOf);
    control.initial = choices[0] ?? '';
    if (chosen === undefined) this.values.delete(name);
    else this.values.set(name, chosen);
    control.value = this.get(name);
    const notices = isFromAddress ? [`The address asks for the ${name} “${wanted}”, which is not in the list.`] : [];
    if (chosen !== wanted) this.listeners.onAmend(notices);
    return this.get(name);
  }

  /** Takes the state of an address. Returns a notice for each part of it that had to be left out. */
  follow(query: string): string[] {
    const given = [...new URLSearchParams(query || this.rules.opening)];
    this.values = new Map(given);
    const notices = given.flatMap(([name, text]) => {
      const problem = this.values.has(name) ? this.problemWith(name, text) : undefined;
      if (problem === undefined) return [];
      this.values.delete(name);
      this.resetAfter(name);
      return problem;
    });
    this.unchecked = new Set(this.values.keys());
    this.showInControls();
    return notices;
  }

  private problemWith(name: string, text: string): string | undefined {
    const control = this.controls.get(name);
    if (control?.isFromModel || this.rules.otherNames?.test(name)) return undefined;
    if (!control) return `The address has “${name}”, which is none of ${[...this.controls.keys()].join(', ')}.`;
    const expected = control.expectedInPlaceOf(text);
    if (expected === undefined) return undefined;
    return text.startsWith(FILE_PREFIX)
      ? `An address cannot hold a file, so open ${text.slice(FILE_PREFIX.length)} again. An example is shown until then.`
      : `The address asks for the ${name} “${text}”, but that must be ${expected}. The default is shown in its place.`;
  }

  private resetAfter(name: string): void {
    const dependents = this.rules.resets?.[name];
    for (const other of this.values.keys()) if (dependents?.test(other)) this.values.delete(other);
  }

  private showInControls(): void {
    for (const [name, control] of this.controls) control.value = this.get(name);
  }

  private control(name: string): Control {
    return this.controls.get(name) as Control;
  }
}
