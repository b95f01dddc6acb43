/** The command `denoise`. */

import type { Command } from 'commander';
import { type DenoiseResult, type DenoiseSettings, denoise, type Raster } from '../../index.ts';
import { checkOutput, readImage, writeImage } from '../files/image.ts';
import { type ComputeOptions, methodOption, number, withComputeOptions } from '../options.ts';
import { howRun } from '../report.ts';
import { conclude, print, printJson, runTask, warn } from '../terminal.ts';

interface DenoiseFlags extends ComputeOptions, DenoiseSettings {
  readonly output: string;
  readonly mask?: string;
  readonly clean?: string;
  readonly uncertainty?: string;
  readonly binary?: boolean;
  readonly threshold?: number;
}

function describe(result: DenoiseResult, options: DenoiseFlags): string {
  const { picture, method, sweeps, accuracy, psnr } = result;
  const { kind, method: _, ...parameters } = result.parameters;
  const values = Object.entries(parameters).filter(([, value]) => value !== null);
  const listed = (given: boolean): string =>
    values
      .filter(([name]) => (options[name as keyof DenoiseFlags] !== undefined) === given)
      .map(([name, value]) => `${name === 'flipRate' ? 'flip rate' : name} ${value}`)
      .join(', ');
  const rows = [
    ['image', `${picture.width} × ${picture.height}, ${kind}`],
    ['given', listed(true)],
    ['chosen', listed(false)],
    ['energy', String(Number(result.energy.toPrecision(12)))],
    ['accuracy', accuracy !== undefined && `${(100 * accuracy).toFixed(3)}% of the pixels`],
    ['PSNR', psnr !== undefined && (psnr === Infinity ? 'infinite: the images are equal' : `${psnr.toFixed(2)} dB`)],
    ['run', `${method}, ${sweeps} sweeps ${howRun(result)}`],
    ['wrote', [options.output, options.uncertainty].filter(Boolean).join(' and ')],
  ] as const;
  return rows.flatMap(([name, text]) => (text ? `${name.padEnd(10)}${text}` : [])).join('\n');
}

/** Whether nine pixels in ten are close to black or white, with some of each. */
function looksScanned({ data, channels }: Raster): boolean {
  const counts = new Float64Array(8);
  for (let at = 0; at < data.length; at += channels) counts[data[at] >> 5] += channels / data.length;
  return counts[0] + counts[7] > 0.9 && Math.min(counts[0], counts[7]) > 0.02;
}

async function run(path: string, flags: DenoiseFlags): Promise<void> {
  const { output, uncertainty: map, json, ...options } = flags;
  const noisy = await readImage(path);
  for (const each of [output, map]) if (each !== undefined) await checkOutput(each, noisy);
  const [mask, clean] = await Promise.all(
    [options.mask, options.clean].map((each) => (each === undefined ? undefined : readImage(each))),
  );
  const result = await runTask((task) => denoise(noisy, { ...options, ...task, mask, clean, uncertainty: !!map }));
  const { picture, uncertainty, ...figures } = result;
  conclude(result.warnings);
  const kindWasGuessed = [options.binary, options.lambda, options.noise, mask].every((each) => each === undefined);
  if (result.parameters.kind === 'grey' && kindWasGuessed && looksScanned(noisy))
    warn(`${path} is nearly black and white, and was restored as grey; if it is a scan, add --binary`);
  await writeImage(output, picture);
  if (map !== undefined && uncertainty) await writeImage(map, uncertainty);
  if (json) printJson({ width: picture.width, height: picture.height, ...figures });
  else print(describe(result, flags));
}

export function addDenoise(program: Command): void {
  const methods = 'gibbs: the posterior mean or mode; anneal: the lowest energy; icm: a local minimum';
  const command = program
    .command('denoise')
    .description('restore a binary, grey or colour image; parameters that are not given are estimated')
    .argument('<image>', 'PNG, JPEG, WebP, TIFF or binary PGM')
    .requiredOption('-o, --output <file>', 'the restored image; its extension sets the format')
    .addOption(methodOption(methods, ['gibbs', 'anneal', 'icm']))
    .option('--sweeps <n>', 'sweeps of gibbs or anneal (default: by the size of the image)', number)
    .option('--temperature <t>', 'what gibbs samples at, or where anneal starts', number)
    .option('--clean <image>', 'the image without noise: report accuracy or PSNR')
    .option('--uncertainty <file>', 'with gibbs, also write a map that is brighter where the result is less sure');
  withComputeOptions(command)
    .optionsGroup('Binary images, E = h Σ x − β Σ x x′ − η Σ x y with white = +1:')
    .option('--h <x>', 'bias towards black', number)
    .option('--beta <x>', 'coupling of neighbours', number)
    .option('--eta <x>', 'coupling to the noisy pixel', number)
    .option('--binary', 'treat a scan as black and white')
    .option('--no-binary', 'treat an image with two values as grey')
    .option('--threshold <level>', 'the lowest level that is white; implies --binary', number)
    .optionsGroup('Grey and colour images, E = Σ (x − y)² + λ Σ min(|x − x′|^power, truncate):')
    .option('--lambda <x>', 'strength of the smoothing', number)
    .option('--chroma <x>', 'λ for colour differences; --lambda is then for brightness', number)
    .option('--power <n>', '1 (default) or 2', number)
    .option('--truncate <x>', 'the most that one pair costs, before λ', number)
    .option('--noise <levels>', 'deviation of the noise, from which λ follows', number)
    .option('--mask <image>', 'black where pixels are missing and are to be filled in')
    .action(run);
}
