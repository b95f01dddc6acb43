/** A view's named input, read and written as the text that the address holds. */

export class Control {
  /** The default, which at first is what the page's markup gives. */
  initial: string;

  constructor(private readonly input: HTMLInputElement | HTMLSelectElement) {
    this.initial = this.value;
  }

  get value(): string {
    const { type, checked, value } = this.input as HTMLInputElement;
    return type === 'checkbox' ? (checked ? 'yes' : 'no') : value;
  }

  set value(text: string) {
    if (this.input.type === 'checkbox') (this.input as HTMLInputElement).checked = text === 'yes';
    else this.input.value = text;
  }

  /** Whether its choices come from the model, so that they are known only once that has been read. */
  get isFromModel(): boolean {
    return 'fromModel' in this.input.dataset;
  }

  /** The list, for a control that is one. */
  get list(): HTMLSelectElement {
    return this.input as HTMLSelectElement;
  }

  /** If the control cannot take this text, what it does take. */
  expectedInPlaceOf(text: string): string | undefined {
    const { type, min, max, step } = this.input as HTMLInputElement;
    if (type === 'range' || type === 'number') {
      const isValid = (step ? /^-?\d+(\.\d+)?$/ : /^-?\d+$/).test(text) && +text >= +min && +text <= +max;
      return isValid ? undefined : `a ${step ? '' : 'whole '}number from ${min} to ${max}`;
    }
    const choices = type === 'checkbox' ? ['yes', 'no'] : [...this.list.options].map(({ value }) => value);
    return choices.includes(text) ? undefined : `one of ${choices.join(', ')}`;
  }

  /** @param listener is told whether the user has let go, which is not so in the middle of a drag */
  onChange(listener: (isFinal: boolean) => void): void {
    this.input.addEventListener('change', () => listener(true));
    if ('live' in this.input.dataset) this.input.addEventListener('input', () => listener(false));
  }
}
