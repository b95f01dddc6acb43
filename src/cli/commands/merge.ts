/** `ergodic merge`: pools the results of shards. */
import type { Command } from 'commander';
import { jsonOf, merge, type QueryResult, textOf } from '../../index.ts';
import { readDocument } from '../files/files.ts';
import { jsonOption } from '../options.ts';
import { report } from '../report.ts';

export function addMerge(program: Command): void {
  program
    .command('merge')
    .description('pool the outputs of query --shard i/n --json into one result')
    .argument('<parts...>', "the shards' JSON files")
    .addOption(jsonOption())
    .action(async (names: string[], { json }: { json?: boolean }) => {
      const parts: QueryResult[] = [];
      for (const name of names) parts.push(jsonOf(await textOf(await readDocument(name), name), name) as QueryResult);
      report(merge(parts, { names }), json);
    });
}
