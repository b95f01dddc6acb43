/** The field that finds a variable by a part of its name. The browser suggests names as the user types. */
import { byId, listOptions } from '../shell/dom.ts';

export class VariableSearch {
  private names: readonly string[] = [];

  constructor(onFound: (name: string) => void) {
    const field = byId<HTMLInputElement>('network-find');
    field.oninput = (event) => {
      field.setCustomValidity('');
      const isSuggestion = !(event instanceof InputEvent) || event.inputType === 'insertReplacementText';
      if (isSuggestion && this.names.includes(field.value)) onFound(field.value);
    };
    byId('network-search').onsubmit = (event) => {
      event.preventDefault();
      const name = this.bestMatch(field.value.trim());
      if (name !== undefined) return onFound(name);
      field.setCustomValidity('No variable has this in its name.');
      field.reportValidity();
    };
  }

  list(names: readonly string[]): void {
    this.names = names;
    listOptions(byId<HTMLDataListElement>('network-names'), names);
  }

  /** The very name, or else the shortest that holds the text in either case. */
  private bestMatch(text: string): string | undefined {
    if (this.names.includes(text)) return text;
    const matches = this.names.filter((name) => name.toLowerCase().includes(text.toLowerCase()));
    return matches.sort((a, b) => a.length - b.length)[0];
  }
}
