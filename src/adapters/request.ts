/** Anthropic's and Letta's clients return promises that also give the HTTP response, and page through a list. */
interface Request extends Promise<unknown>, AsyncIterable<unknown> {
  asResponse(): Promise<unknown>;
  withResponse(): Promise<unknown>;
}

/** Stands in for a request that cannot be made before its intent is on disk. */
export function auditedRequest(audit: (work: () => unknown) => Promise<unknown>, send: () => unknown): Request {
  let request: Request;
  // Awaiting a request reads its body, which whoever asks for the bare response wants to do.
  let bare = false;
  const done = audit(async () => {
    request = send() as Request;
    if (!bare) return request;
    await request.asResponse();
    return undefined;
  });
  return Object.assign(done, {
    asResponse(): Promise<unknown> {
      bare = true;
      return done.then(() => request.asResponse());
    },
    withResponse: (): Promise<unknown> => done.then(() => request.withResponse()),
    async *[Symbol.asyncIterator](): AsyncGenerator {
      await done;
      yield* request;
    },
  });
}
