import fc from 'fast-check';

// One revision always gives one result. Another seed explores further.
fc.configureGlobal({ seed: Number(process.env.PROPERTY_SEED ?? 1) });
