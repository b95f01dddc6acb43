/** From the bytes of a file to its text: the limit on its size, gzip, and the encoding. */
import { InputError } from '../model/errors.ts';
import { LIMITS } from '../model/limits.ts';
import { fail } from '../model/spec/shape.ts';

export function checkFileSize(bytes: number, fileName: string): void {
  if (bytes > LIMITS.fileBytes)
    fail(fileName, `the file holds more than the limit of ${LIMITS.fileBytes / 2 ** 20} MiB`);
}

async function gunzip(bytes: Uint8Array, fileName: string): Promise<Uint8Array> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  const collector = new WritableStream<Uint8Array>({
    write(chunk) {
      size += chunk.length;
      checkFileSize(size, `${fileName}, unzipped`);
      chunks.push(chunk);
    },
  });
  try {
    await new Blob([bytes as BlobPart]).stream().pipeThrough(new DecompressionStream('gzip')).pipeTo(collector);
  } catch (error) {
    if (error instanceof InputError) throw error;
    fail(fileName, 'the gzip data is damaged or cut off');
  }
  return new Uint8Array(await new Blob(chunks as BlobPart[]).arrayBuffer());
}

/** XML names its own encoding, and GeNIe's is ISO-8859-1. Everything else is UTF-8. */
function decode(bytes: Uint8Array, fileName: string): string {
  const head = new TextDecoder().decode(bytes.subarray(0, 200));
  const encoding = /^<\?xml[^>]*encoding=["'](?!utf|us-ascii)([\w-]+)/i.exec(head)?.[1];
  try {
    return new TextDecoder(encoding).decode(bytes);
  } catch {
    fail(fileName, `the encoding ${encoding} is not known; save the file as UTF-8`);
  }
}

function isUtf8(bytes: Uint8Array): boolean {
  try {
    new TextDecoder('utf-8', { fatal: true }).decode(bytes);
    return true;
  } catch {
    return false;
  }
}

/** What decoding leaves in place of bytes that are not UTF-8. */
export const NOT_DECODED = '\uFFFD';

/** The text of a file, which may be gzipped, and whether some of its bytes were not UTF-8. */
export async function decodeFile(
  content: string | Uint8Array,
  fileName: string,
): Promise<{ text: string; garbled: boolean }> {
  checkFileSize(content.length, fileName);
  const zipped = typeof content !== 'string' && content[0] === 0x1f && content[1] === 0x8b;
  const plain = zipped ? await gunzip(content, fileName) : content;
  const text = typeof plain === 'string' ? plain : decode(plain, fileName);
  if (text.includes('\0')) fail(fileName, 'the file is binary or UTF-16; save it as UTF-8 text');
  if (!/\S/.test(text)) fail(fileName, 'the file is empty');
  const garbled = typeof plain !== 'string' && text.includes(NOT_DECODED) && !isUtf8(plain);
  return { text: text.replace(/^\uFEFF/, ''), garbled };
}

export async function textOf(content: string | Uint8Array, fileName: string): Promise<string> {
  return (await decodeFile(content, fileName)).text;
}
