import ts from 'typescript';
import { expect, it } from 'vitest';

it('makes a wrong variable or state name a compile error', () => {
  const { config } = ts.readConfigFile('tsconfig.json', ts.sys.readFile);
  const { options } = ts.convertCompilerOptionsFromJson({ ...config.compilerOptions, types: [], lib: ['ES2023'] }, '.');
  const path = 'test/model/spec.fixture.ts';
  const program = ts.createProgram([path], options);
  const faults = program.getSemanticDiagnostics(program.getSourceFile(path)).map(({ file, start, messageText }) => {
    return `${file.getLineAndCharacterOfPosition(start).line + 1}: ${ts.flattenDiagnosticMessageText(messageText, ' ')}`;
  });
  expect(faults).toEqual([]);
});
