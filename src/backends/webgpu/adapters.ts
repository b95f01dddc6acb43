/** Lists the WebGPU adapters, and finds the one that the option `adapter` asks for. */
import { platform } from '#platform';
import { InputError } from '../../model/errors.ts';

/** A number in the list of adapters, or whole words of a name. */
export type AdapterChoice = number | string;

export interface FoundAdapter {
  /** Kept because Dawn's adapters and devices stop working once this is garbage collected. */
  readonly gpu: GPU;
  readonly adapter: GPUAdapter;
  readonly name: string;
  readonly software: boolean;
}

export interface ListedAdapter extends FoundAdapter {
  /** False if an earlier one has the same name. Dawn gives the first whose name contains what it is asked for. */
  readonly selectable: boolean;
}

const FASTEST_FIRST: GPURequestAdapterOptions = { powerPreference: 'high-performance' };
export const NO_ADAPTER = 'no WebGPU adapter was found';
export const ONLY_SOFTWARE = 'the only adapter is a software one, slower than the CPU path';

async function requestAdapter(driverName?: string): Promise<FoundAdapter | string> {
  const gpu = await platform.gpu(driverName);
  if (typeof gpu === 'string') return gpu;
  const adapter = await gpu.requestAdapter(FASTEST_FIRST);
  if (!adapter) return NO_ADAPTER;
  const { vendor, architecture, device, description, isFallbackAdapter } = adapter.info;
  const name = [device || `${vendor} ${architecture}`.trim(), description].filter(Boolean).join(', ');
  return { gpu, adapter, name: name || 'unnamed adapter', software: isFallbackAdapter };
}

/** The adapters, fastest first, or why there is none. A browser shows only the one that it has chosen. */
export async function listAdapters(): Promise<ListedAdapter[] | string> {
  const driverNames = (await platform.adapterNames?.(FASTEST_FIRST)) ?? [''];
  if (typeof driverNames === 'string') return driverNames;
  const listed: ListedAdapter[] = [];
  for (const [number, driverName] of driverNames.entries()) {
    const found = await requestAdapter(driverName);
    if (typeof found === 'string') return found;
    const selectable = driverNames.findIndex((name) => name.includes(driverName)) === number;
    listed.push({ ...found, selectable, name: selectable ? found.name : driverName });
  }
  return listed.length > 0 ? listed : NO_ADAPTER;
}

/** The words in lower case, each between spaces. */
function wordsOf(text: string): string {
  return ` ${text
    .toLowerCase()
    .match(/[\p{L}\p{N}]+/gu)
    ?.join(' ')} `;
}

function chosenAdapter(listed: readonly ListedAdapter[], choice: AdapterChoice): FoundAdapter {
  const number = /^\d+$/.test(`${choice}`)
    ? Number(choice)
    : listed.findIndex(({ name }) => wordsOf(name).includes(wordsOf(`${choice}`)));
  if (!listed[number]) {
    const choices = listed.map(({ name }, i) => `${i} (${name})`).join(', ');
    throw new InputError(`there is no adapter ${JSON.stringify(choice)}; the choices are ${choices}`);
  }
  if (listed[number].selectable) return listed[number];
  throw new InputError(
    `adapter ${number} cannot be chosen, because Dawn tells adapters apart only by name and an earlier one has the ` +
      'same. Let this process see only the card that it should use, as Slurm does with --gpus-per-task=1',
  );
}

/** The adapter that was asked for, or else the fastest, or why there is none. */
export async function findAdapter(choice?: AdapterChoice): Promise<FoundAdapter | string> {
  if (choice === undefined) return requestAdapter();
  const listed = await listAdapters();
  return typeof listed === 'string' ? listed : chosenAdapter(listed, choice);
}
