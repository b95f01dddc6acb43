/** Shows the view that the address names, and writes each change of a view's state into the browser's history. */
import { byId } from './dom.ts';
import { ViewState } from './state.ts';
import { showNotices } from './status.ts';
import type { Shell, View, ViewDefinition, ViewName } from './view.ts';

const FIRST_VIEW = 'denoise';

export class Router {
  readonly states = {} as Record<ViewName, ViewState>;
  private readonly views = new Map<ViewName, View>();
  private current: ViewName = FIRST_VIEW;

  constructor(
    private readonly definitions: Readonly<Record<ViewName, ViewDefinition>>,
    private readonly shell: Shell,
  ) {
    for (const name of Object.keys(definitions) as ViewName[]) {
      this.states[name] = new ViewState(byId(name), definitions[name].rules, {
        onChange: (isFinal) => {
          if (isFinal && this.addressOf(name) !== location.hash) history.pushState(null, '', this.addressOf(name));
          showNotices([]);
          this.show(name);
        },
        onAmend: (notices) => this.amend(name, notices),
      });
    }
    window.addEventListener('hashchange', () => this.followAddress());
    this.followAddress();
  }

  /** Shows a view, by default the present one, as its state and the backend now are. */
  show(name = this.current): void {
    if (name !== this.current) this.views.get(this.current)?.hide();
    this.current = name;
    for (const link of document.querySelectorAll<HTMLAnchorElement>('nav a')) {
      const view = link.dataset.view as ViewName;
      // A link leads back to its view as that was left.
      link.href = this.addressOf(view);
      link.ariaCurrent = view === name ? 'page' : null;
      byId(view).hidden = byId(`${view}-messages`).hidden = view !== name;
      if (view === name) document.title = `${link.text} · Ergodic`;
    }
    const view = this.views.get(name) ?? this.definitions[name].create(this.states[name], this.shell);
    this.views.set(name, view);
    view.render();
  }

  private addressOf(name: ViewName): string {
    const { query } = this.states[name];
    return query ? `#${name}?${query}` : `#${name}`;
  }

  private amend(name: ViewName, notices: readonly string[]): void {
    // The address changes a moment before its event, and the view that is being left must not undo that.
    if (addressed().name === name) history.replaceState(null, '', this.addressOf(name));
    if (notices.length > 0) showNotices(notices);
  }

  private followAddress(): void {
    const { name, query } = addressed();
    if (Object.hasOwn(this.states, name)) {
      showNotices(this.states[name as ViewName].follow(query));
      this.show(name as ViewName);
    } else {
      showNotices([
        `The address asks for the view “${name}”, which is none of ${Object.keys(this.states).join(', ')}.`,
      ]);
      this.show();
    }
  }
}

function addressed(): { name: string; query: string } {
  const [name, ...rest] = location.hash.slice(1).split('?');
  return { name: name || FIRST_VIEW, query: rest.join('?') };
}
