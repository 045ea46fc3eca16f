#!/usr/bin/env node
import { runProgram } from './program.js';

// A reader that went away must not end a run or the service. `print` notices it, and ends only its own command.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

await runProgram(process.argv.slice(2));

await Promise.all([process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write('', done))));
process.exit();
