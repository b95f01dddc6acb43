import type { Command } from 'commander';
import { merge, type QueryResult } from '../../index.ts';
import { parseJson, readText } from '../files.ts';
import { report } from '../report.ts';

export function addMerge(program: Command): void {
  program
    .command('merge')
    .description('pool the outputs of query --shard i/n --json into one result')
    .argument('<parts...>', "the shards' JSON files")
    .option('--json', 'print the result as JSON')
    .action(async (names: string[], { json }: { json?: boolean }) => {
      const parts: QueryResult[] = [];
      for (const name of names) parts.push(parseJson(await readText(name), name) as QueryResult);
      report(merge(parts, { names }), json);
    });
}
