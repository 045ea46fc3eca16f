#!/usr/bin/env node
import { CommanderError } from 'commander';
import { createProgram } from './program.js';

// A reader that went away must not end a run or the service. `print` notices it, and ends only its own command.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

try {
  await createProgram().parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : 2;
  else (await import('./failure.js')).reportFailure(error);
}

await Promise.all([process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write('', done))));
process.exit();
