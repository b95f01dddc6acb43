/** The page around the views: which one shows, the address, the backend and the user's files. */
import type { Devices } from '../src/index.ts';
import { denoiseView } from './denoise/view.ts';
import { Engine } from './engine/engine.ts';
import type { BackendChoice } from './engine/protocol.ts';
import { networkView } from './network/view.ts';
import { raceView } from './race/view.ts';
import { seriesView } from './series/view.ts';
import { byId, make } from './shell/dom.ts';
import { type FileListener, isPicture, isTable, listenForFiles } from './shell/files.ts';
import { toggleTheme } from './shell/theme.ts';
import type { Shell, View, ViewName } from './shell/view.ts';

const builders: Record<ViewName, (shell: Shell) => View> = {
  denoise: denoiseView,
  network: networkView,
  series: seriesView,
  race: raceView,
};

function addressed(): { name: ViewName; address: URLSearchParams } {
  const [name, ...rest] = location.hash.slice(1).split('?');
  return {
    name: Object.hasOwn(builders, name) ? (name as ViewName) : 'denoise',
    address: new URLSearchParams(rest.join('?')),
  };
}

function describeDevices({ adapters: [adapter], cpu, reason }: Devices): [string, string] {
  const threads =
    cpu.threads > 1
      ? `${cpu.threads} threads`
      : `one thread${crossOriginIsolated ? '' : ' (the page is not isolated)'}`;
  if (!adapter) return ['CPU only', `${reason}. Everything runs on the CPU path, in workers, on ${threads}.`];
  if (!adapter.software) return ['GPU', `${adapter.name}. The CPU path has ${threads}.`];
  const advice = `Automatic takes the CPU path, on ${threads}.`;
  return [
    'Software adapter',
    `${adapter.name} imitates a GPU on the processor, so its figures are not a GPU’s. ${advice}`,
  ];
}

/** Shows the first view, and returns what opens a file in the view that suits it. */
function start(devices: Devices): FileListener {
  const [adapter] = devices.adapters;
  const [heading, details] = describeDevices(devices);
  byId('device').replaceChildren(make('strong', {}, `${heading}: `), details);
  byId('device').dataset.kind = adapter ? (adapter.software ? 'software' : 'gpu') : 'none';
  const backend = byId<HTMLSelectElement>('backend');
  const gpuName = adapter?.software ? 'Software adapter' : 'GPU';
  Object.assign(backend.querySelector('[value=gpu]') as HTMLOptionElement, { disabled: !adapter, text: gpuName });

  const views = new Map<ViewName, View>();
  let current: ViewName = 'denoise';
  const shell: Shell = {
    devices,
    backend: () => backend.value as BackendChoice,
    placeOf: (place) => (place === 'gpu' ? gpuName : 'CPU'),
    remember(address) {
      // The address changes a moment before its event, and the view that is being left must not undo that.
      if (addressed().name !== current) return;
      history.replaceState(null, '', `#${current}${address.size > 0 ? `?${address}` : ''}`);
    },
    handOver(name, file) {
      if (name !== current) history.pushState(null, '', `#${name}`);
      show(name, new URLSearchParams(), file);
    },
  };

  function show(name: ViewName, address: URLSearchParams, file?: File): void {
    if (name !== current) views.get(current)?.hide();
    current = name;
    for (const link of document.querySelectorAll<HTMLAnchorElement>('nav a')) {
      const active = link.hash === `#${name}`;
      link.ariaCurrent = active ? 'page' : null;
      byId(link.hash.slice(1)).hidden = !active;
      if (active) document.title = `${link.text} · Ergodic`;
    }
    const view = views.get(name) ?? builders[name](shell);
    views.set(name, view);
    view.show(address, file);
  }

  function followAddress(): void {
    const { name, address } = addressed();
    show(name, address);
  }

  window.addEventListener('hashchange', followAddress);
  backend.onchange = () => show(current, new URLSearchParams());
  followAddress();
  return (file, button) => {
    const forModels = current === 'series' ? 'series' : 'network';
    const byKind = isPicture(file) ? 'denoise' : isTable(file) ? 'series' : forModels;
    shell.handOver((button as ViewName | undefined) ?? byKind, file);
  };
}

byId('theme').onclick = toggleTheme;
const started = new Promise<Devices>((resolve) => {
  const onError = (reason: string): void => resolve({ adapters: [], cpu: { threads: 1 }, auto: 'cpu', reason });
  new Engine('findDevices').run(null, { onOutput: resolve, onError });
}).then(start);
// A file may arrive while the devices are still being found.
listenForFiles(async (file, button) => (await started)(file, button));
