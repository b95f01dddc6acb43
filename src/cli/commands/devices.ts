/** `ergodic devices`: lists the GPU adapters and the CPU threads. */
import type { Command } from 'commander';
import { devices } from '../../index.ts';
import { jsonOption } from '../options.ts';
import { aligned } from '../report.ts';
import { print, printJson } from '../terminal.ts';

export function addDevices(program: Command): void {
  program
    .command('devices')
    .description('the adapters found, the one that auto takes, and why')
    .addOption(jsonOption())
    .action(async ({ json }: { json?: boolean }) => {
      const found = await devices();
      if (json) return printJson(found);
      const adapters = found.adapters.map(({ name, software, selectable }, number) => [
        `gpu ${number}`,
        `${name} (${software ? 'software' : 'hardware'}${selectable ? '' : '; --adapter cannot tell it from an earlier one'})`,
      ]);
      const cpu = ['cpu', `WebAssembly SIMD, ${found.cpu.threads} threads`];
      print([...aligned([...adapters, cpu]), '', `auto takes the ${found.auto}: ${found.reason}`].join('\n'));
    });
}
