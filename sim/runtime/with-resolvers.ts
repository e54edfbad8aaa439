function withResolvers(): object {
  const resolvers = {};
  const promise = new Promise((resolve, reject) => Object.assign(resolvers, { resolve, reject }));
  return { promise, ...resolvers };
}

// aws-local-stepfunctions needs this one function of Node 22.
if (!('withResolvers' in Promise)) Object.assign(Promise, { withResolvers });

export {};
