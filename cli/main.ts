#!/usr/bin/env node
import { setFlagsFromString } from 'node:v8';
import { run } from './program.js';

// The SDK is bundled, so what its future releases will require is of no concern to the user.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';

// A plan is over in about a second. With inlining, V8 spends a fifth of its CPU on code that is ready too late to be used.
if (process.argv[2] === 'plan') setFlagsFromString('--no-turbo-inlining');

// A reader such as `head` may close the pipe early. The command still finishes its work.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code === 'EPIPE') return;
    process.exitCode = 1;
    if (stream === process.stdout) process.stderr.write(`ebbtide: cannot write the output: ${error.message}\n`);
  });
}

// Not process.exit(), which would cut short output that a pipe has yet to take.
const exitCode = await run(process.argv.slice(2), process);
process.exitCode ??= exitCode;
