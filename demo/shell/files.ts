/** The ways in which a user's file arrives: a drop anywhere on the page, a paste, or a button. */
import { byId } from './dom.ts';

export const isPicture = ({ type }: File): boolean => type.startsWith('image/');
export const isTable = ({ name }: File): boolean => /\.(csv|tsv)$/i.test(name);

let lastKey = 0;

/** A file with a number of its own, by which a worker knows it again. */
export function keyed(file: File): { readonly file: File; readonly key: number } {
  return { file, key: ++lastKey };
}

/** @param view the view whose button was pressed, if it was a button */
export type FileListener = (file: File, view?: string) => void;

export function listenForFiles(open: FileListener): void {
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
    open(data.files[0]);
  };
  window.addEventListener('drop', (event) => take(event, event.dataTransfer));
  window.addEventListener('paste', (event) => take(event, event.clipboardData));
  for (const input of document.querySelectorAll<HTMLInputElement>('input[type=file]')) {
    input.onchange = () => {
      if (input.files?.length) open(input.files[0], input.closest('main > section')?.id);
      // Choosing the same file again, after mending it, must count as a change.
      input.value = '';
    };
  }
}
