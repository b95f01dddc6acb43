/** What a view says about its work: its phase, its figures and its messages. */
import { byId, make } from './dom.ts';
import { inPageWords } from './wording.ts';

export type Phase = 'running' | 'paused' | 'done' | 'doubtful' | 'failed';

/** Shows messages in one of the boxes at the foot of the window. A box is hidden when it has none. */
function showMessages(box: HTMLElement, tone: 'error' | 'warning', messages: readonly string[]): void {
  box.dataset.tone = tone;
  // A screen reader reads an alert aloud each time that it is written.
  if (box.dataset.text === messages.join('')) return;
  box.dataset.text = messages.join('');
  const close = make('button', { ariaLabel: 'Close this message', onclick: () => box.replaceChildren() });
  box.replaceChildren(...(messages.length > 0 ? [close] : []), ...messages.map((words) => make('p', {}, words)));
}

/** Tells of an address or a file that could not be used as it is. This belongs to no view. */
export function showNotices(notices: readonly string[]): void {
  showMessages(
    byId('notices'),
    'warning',
    notices.map((words) => inPageWords(words)),
  );
}

export class Status {
  constructor(private readonly view: string) {}

  /** Clears what was said about earlier work. */
  begin(activity: string, warnings: readonly string[] = []): void {
    this.showPhase('running', activity);
    this.showFigures({});
    this.warn(warnings);
  }

  showPhase(phase: Phase, words: string): void {
    const badge = byId(`${this.view}-phase`);
    badge.dataset.phase = phase;
    if (badge.textContent !== words) badge.textContent = words;
  }

  /** Figures without a value are left out. */
  showFigures(figures: Readonly<Record<string, string | undefined>>): void {
    const items = Object.entries(figures).flatMap(([name, value]) =>
      value === undefined ? [] : make('div', {}, make('dt', {}, name), make('dd', {}, value)),
    );
    byId(`${this.view}-figures`).replaceChildren(...items);
  }

  warn(warnings: readonly string[]): void {
    this.say('warning', warnings);
  }

  fail(message: string): void {
    this.say('error', [message]);
    this.showPhase('failed', 'No answer');
  }

  private say(tone: 'error' | 'warning', messages: readonly string[]): void {
    const options = document.querySelectorAll<HTMLOptionElement>(`#${this.view}-method option`);
    const methods = new Map([...options].map(({ value, text }) => [value, text]));
    showMessages(
      byId(`${this.view}-messages`),
      tone,
      messages.map((words) => inPageWords(words, methods)),
    );
  }
}
