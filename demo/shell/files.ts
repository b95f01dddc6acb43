/**
 * How a user's files are opened: by a drop anywhere on the page, a paste, or a button. A worker reads each one first,
 * and only a file that can be used changes any view's state.
 */

import type { FileKind } from '../engine/check-file.ts';
import { Engine } from '../engine/engine.ts';
import { byId } from './dom.ts';
import type { Router } from './router.ts';
import { showNotices } from './status.ts';

/** Files that arrive together are opened in this order, so that readings find their model. */
const ORDER: readonly FileKind[] = ['picture', 'model', 'table'];

const checker = new Engine('checkFile');
let lastKey = 0;

function kindOf({ name, type }: File, fallback: FileKind): FileKind {
  if (type.startsWith('image/')) return 'picture';
  return /\.(csv|tsv)(\.gz)?$/i.test(name) ? 'table' : fallback;
}

/** Shows a file in the view that suits it. Returns any notices, or rejects if it cannot be used. */
async function open(given: File, kind: FileKind, { states }: Router): Promise<string[]> {
  const { denoise, network, series } = states;
  const present = series.get('model');
  const models = new Map([[present, series.source('model')], ...series.sources('model')]);
  const { file, isDynamic, model = present } = await checker.ask({ file: given, kind, models });
  const userFile = { file, key: ++lastKey };
  if (kind === 'picture') denoise.chooseFile('picture', userFile);
  else if (kind === 'table') series.chooseFile('readings', userFile, { model });
  else (isDynamic ? series : network).chooseFile('model', userFile);
  return model === present ? [] : [`The columns of ${file.name} belong to another model, which has been chosen.`];
}

async function openAll(files: readonly File[], fallback: FileKind, router: Router): Promise<void> {
  const notices: string[] = [];
  const opened: string[] = [];
  for (const kind of ORDER) {
    for (const file of files.filter((each) => kindOf(each, fallback) === kind)) {
      showNotices([`Reading ${file.name}`]);
      try {
        notices.push(...(await open(file, kind, router)));
        opened.push(file.name);
      } catch (error) {
        notices.push((error as Error).message);
      }
    }
  }
  if (opened.length > 1) notices.push(`Opened ${opened.join(', ')}. Each is in the list of its view.`);
  showNotices(notices);
}

/** @param started a file may arrive while the page is still starting */
export function listenForFiles(started: Promise<Router>): void {
  let turn = Promise.resolve();
  const enqueue = (list: FileList, fallback: FileKind = 'model'): void => {
    const files = [...list];
    turn = turn.then(async () => openAll(files, fallback, await started));
  };
  const veil = byId('drop');
  const accept = (event: DragEvent): void => {
    if (!event.dataTransfer?.types.includes('Files')) return;
    event.preventDefault();
    veil.hidden = false;
  };
  // When the page changes under the pointer, `dragenter` takes the place of `dragover`, and decides whether it may drop.
  window.addEventListener('dragenter', accept);
  window.addEventListener('dragover', accept);
  veil.addEventListener('dragleave', () => {
    veil.hidden = true;
  });
  const take = (event: Event, data: DataTransfer | null): void => {
    veil.hidden = true;
    if (!data?.files.length) return;
    event.preventDefault();
    enqueue(data.files);
  };
  window.addEventListener('drop', (event) => take(event, event.dataTransfer));
  window.addEventListener('paste', (event) => take(event, event.clipboardData));
  for (const input of document.querySelectorAll<HTMLInputElement>('input[type=file]')) {
    input.onchange = () => {
      if (input.files?.length) enqueue(input.files, input.accept === 'image/*' ? 'picture' : 'model');
      // Choosing the same file again, after mending it, must count as a change.
      input.value = '';
    };
  }
}
