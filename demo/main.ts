/** Starts the page: finds the devices, and then shows the view that the address names. */
import type { Devices } from '../src/index.ts';
import { denoiseView } from './denoise/view.ts';
import { Engine } from './engine/engine.ts';
import type { BackendChoice } from './engine/protocol.ts';
import { networkView } from './network/view.ts';
import { raceView } from './race/view.ts';
import { seriesView } from './series/view.ts';
import { byId, make } from './shell/dom.ts';
import { listenForFiles } from './shell/files.ts';
import { Router } from './shell/router.ts';
import { restoreTheme, toggleTheme } from './shell/theme.ts';

const VIEWS = { denoise: denoiseView, network: networkView, series: seriesView, race: raceView };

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

function start(devices: Devices): Router {
  const [adapter] = devices.adapters;
  const [heading, details] = describeDevices(devices);
  byId('device').replaceChildren(make('strong', {}, `${heading}: `), details);
  byId('device').dataset.kind = adapter ? (adapter.software ? 'software' : 'gpu') : 'none';
  const backend = byId<HTMLSelectElement>('backend');
  const gpuName = adapter?.software ? 'Software adapter' : 'GPU';
  Object.assign(backend.querySelector('[value=gpu]') as HTMLOptionElement, { disabled: !adapter, text: gpuName });
  if (!adapter && backend.value === 'gpu') backend.value = 'auto';
  if (devices.auto === 'gpu') byId<HTMLSelectElement>('denoise-size').value = '1024';
  const router = new Router(VIEWS, {
    devices,
    backend: () => backend.value as BackendChoice,
    placeOf: (place) => (place === 'gpu' ? gpuName : 'CPU'),
  });
  backend.onchange = () => router.show();
  return router;
}

restoreTheme();
byId('theme').onclick = toggleTheme;
const found = new Engine('findDevices')
  .ask(null)
  .catch(({ message }): Devices => ({ adapters: [], cpu: { threads: 1 }, auto: 'cpu', reason: message }));
listenForFiles(found.then(start));
