/** The command `denoise`. */

import { type Command, Option } from 'commander';
import {
  type CheckedPicture,
  type DenoiseOptions,
  type DenoiseResult,
  type DenoiseSetup,
  denoise,
  InputError,
  type PixelData,
  psnr as psnrOf,
} from '../../index.ts';
import { checkOutput, type ImageFile, readImage, writeImage } from '../files/image.ts';
import { depthOf, joinChannels, pickChannels, rescaled, whiteOf } from '../files/image-samples.ts';
import { type ComputeOptions, number, withComputeOptions } from '../options.ts';
import { howRun } from '../report.ts';
import { conclude, print, printJson, runTask, warn } from '../terminal.ts';

interface DenoiseFlags extends ComputeOptions, Omit<DenoiseSetup, keyof ComputeOptions | 'mask' | 'clean'> {
  readonly output: string;
  readonly mask?: string;
  readonly clean?: string;
  readonly uncertainty?: string;
}

type FileResult = DenoiseResult<PixelData>;

/** What the patch prior found, in words. */
function describeNoise({ parameters }: FileResult, given?: number): string {
  if (parameters.method !== 'em') return '';
  const { noise, pixelCorrelation, channelCorrelation, varianceSlope, impulses } = parameters;
  const findings = [
    noise === 0 ? 'none to remove' : `deviation ${noise}${given === undefined ? '' : ' (given)'}`,
    varianceSlope &&
      `variance ${varianceSlope > 0 ? 'grows' : 'falls'} by ${Math.abs(varianceSlope)} with each unit of the signal`,
    pixelCorrelation && `correlation ${pixelCorrelation} between neighbours`,
    channelCorrelation && `correlation ${channelCorrelation} between channels`,
    impulses && `impulses replaced in ${impulses} ${impulses === 1 ? 'pixel' : 'pixels'}`,
  ];
  return findings.filter(Boolean).join('; ');
}

function describe(result: FileResult, options: DenoiseFlags): string {
  const { picture, method, sweeps, accuracy, psnr } = result;
  const { kind, method: _, ...parameters } = result.parameters;
  const values = Object.entries(method === 'em' ? {} : parameters).filter(([, value]) => value !== null);
  const listed = (given: boolean): string =>
    values
      .filter(([name]) => (options[name as keyof DenoiseFlags] !== undefined) === given)
      .map(
        ([name, value]) =>
          `${name.replace(/[A-Z]/, (capital) => ` ${capital.toLowerCase()}`)} ${[value].flat().join(' to ')}`,
      )
      .join(', ');
  const rows = [
    ['image', `${picture.width} × ${picture.height}, ${kind}, ${depthOf(picture.data)}`],
    ['noise', describeNoise(result, options.noise)],
    ['given', listed(true)],
    ['chosen', listed(false)],
    ['energy', method !== 'em' && String(Number(result.energy.toPrecision(12)))],
    ['accuracy', accuracy !== undefined && `${(100 * accuracy).toFixed(3)}% of the pixels`],
    ['PSNR', psnr !== undefined && (psnr === Infinity ? 'infinite: the images are equal' : `${psnr.toFixed(2)} dB`)],
    ['run', `${method === 'em' ? 'patch prior' : `${method}, ${sweeps} sweeps`} ${howRun(result)}`],
    ['wrote', [options.output, options.uncertainty].filter(Boolean).join(' and ')],
  ] as const;
  return rows.flatMap(([name, text]) => (text ? `${name.padEnd(10)}${text}` : [])).join('\n');
}

/** Whether nine pixels in ten are close to black or white, with some of each. */
function looksScanned({ data, channels }: CheckedPicture): boolean {
  const counts = new Float64Array(8);
  const step = channels * (Math.floor(data.length / channels / 2 ** 16) | 1);
  const binWidth = (1.001 * whiteOf(data)) / counts.length;
  for (let at = 0; at < data.length; at += step) counts[Math.floor(data[at] / binWidth)] += step / data.length;
  return counts[0] + counts[7] > 0.9 && Math.min(counts[0], counts[7]) > 0.02;
}

/** The clean image, converted if one of the two images has 8 bits and the other 16. */
async function readClean(path: string, { data }: ImageFile): Promise<ImageFile> {
  const clean = await readImage(path);
  const [own, wanted] = [clean.data, data].map((each) =>
    [Uint8Array, Uint16Array].find((type) => each instanceof type),
  );
  return own && wanted && own !== wanted
    ? { ...clean, ...rescaled(clean, clean.channels, wanted, [0, whiteOf(clean.data)]) }
    : clean;
}

/** Restores cyan, magenta and yellow as a colour picture, whose parameters are reported, and black as a grey one. */
async function denoiseInks(image: ImageFile, { clean, ...options }: DenoiseOptions): Promise<FileResult> {
  const black = await denoise(pickChannels(image, [3]), options);
  const colours = await denoise(pickChannels(image, [0, 1, 2]), { ...options, seed: black.seed });
  const inks = (three: CheckedPicture, one: CheckedPicture): [CheckedPicture, number][] => [
    ...[0, 1, 2].map((channel): [CheckedPicture, number] => [three, Math.min(channel, three.channels - 1)]),
    [one, 0],
  ];
  const alpha = image.channels > 4 ? [[image, 4] as const] : [];
  const picture = joinChannels([...inks(colours.picture, black.picture), ...alpha]);
  // Each ink is compared as if it were a pixel of its own.
  const byInk = (each: CheckedPicture): CheckedPicture => ({
    ...pickChannels(each, [0, 1, 2, 3]),
    width: 4 * each.width,
  });
  return {
    ...colours,
    picture,
    psnr: clean && psnrOf(byInk(picture), byInk(clean as CheckedPicture)),
    energy: colours.energy + black.energy,
    seconds: colours.seconds + black.seconds,
    warnings: [...new Set([...colours.warnings, ...black.warnings])],
  };
}

async function run(path: string, flags: DenoiseFlags): Promise<void> {
  const { output, uncertainty: map, json, ...options } = flags;
  const noisy = await readImage(path);
  for (const each of [output, map]) if (each !== undefined) await checkOutput(each, noisy);
  const mask = options.mask === undefined ? undefined : await readImage(options.mask);
  const clean = options.clean === undefined ? undefined : await readClean(options.clean, noisy);
  if (clean && !clean.isCmyk !== !noisy.isCmyk)
    throw new InputError(`only one of ${path} and ${options.clean} is CMYK`);
  const restore = noisy.isCmyk ? denoiseInks : denoise<PixelData>;
  const result = await runTask((task) => restore(noisy, { ...options, ...task, mask, clean, uncertainty: !!map }));
  const { picture, uncertainty, ...figures } = result;
  conclude(result.warnings);
  const kindWasGuessed = [options.binary, options.prior, options.lambda, options.noise, mask].every(
    (each) => each === undefined,
  );
  if (result.parameters.kind === 'grey' && kindWasGuessed && looksScanned(noisy))
    warn(`${path} is nearly black and white, and was restored as grey; if it is a scan, add --binary`);
  await writeImage(output, { ...noisy, ...picture });
  if (map !== undefined && uncertainty) await writeImage(map, { ...uncertainty, density: noisy.density });
  if (json) printJson({ width: picture.width, height: picture.height, ...figures });
  else print(describe(result, flags));
}

export function addDenoise(program: Command): void {
  const methods = 'gibbs (default): the posterior mean or mode; anneal: the lowest energy; icm: a local minimum';
  const command = program
    .command('denoise')
    .description('restore a binary, grey or colour image; parameters that are not given are estimated')
    .argument('<image>', 'PNG, JPEG, WebP, TIFF or binary PGM')
    .requiredOption('-o, --output <file>', 'the restored image; its extension sets the format')
    .option('--clean <image>', 'the image without noise: report accuracy or PSNR')
    .option('--uncertainty <file>', 'also write a map that is brighter where the result is less sure');
  const priors = 'patches (default): a mixture fitted to the image itself; pairwise: implied by the options below';
  withComputeOptions(command)
    .optionsGroup('Grey and colour images:')
    .addOption(new Option('--prior <name>', priors).choices(['patches', 'pairwise']))
    .option('--noise <deviation>', "of the noise, in the units of the image's samples", number)
    .option('--mask <image>', 'black where pixels are missing and are to be filled in')
    .option('--impulses', 'replace dead pixels and other impulses (default with the patch prior)')
    .option('--no-impulses', 'keep isolated pixels that stand out')
    .optionsGroup('Sweeps, for binary images and the pairwise prior:')
    .addOption(new Option('--method <name>', methods).choices(['gibbs', 'anneal', 'icm']))
    .option('--sweeps <n>', 'sweeps of gibbs or anneal (default: by the size of the image)', number)
    .option('--temperature <t>', 'what gibbs samples at, or where anneal starts', number)
    .optionsGroup('The pairwise prior, E = Σ (x − y)² + λ Σ min(|x − x′|^power, truncate):')
    .option('--lambda <x>', 'strength of the smoothing', number)
    .option('--chroma <x>', 'λ for colour differences; --lambda is then for brightness', number)
    .option('--power <n>', '1 (default) or 2', number)
    .option('--truncate <x>', 'the most that one pair costs, before λ', number)
    .optionsGroup('Binary images, E = h Σ x − β Σ x x′ − η Σ x y with white = +1:')
    .option('--h <x>', 'bias towards black', number)
    .option('--beta <x>', 'coupling of neighbours', number)
    .option('--eta <x>', 'coupling to the noisy pixel', number)
    .option('--binary', 'treat a scan as black and white, with a threshold that follows the light')
    .option('--no-binary', 'treat an image with two values as grey')
    .option('--threshold <sample>', 'the lowest sample that is white, everywhere; implies --binary', number)
    .action(run);
}
