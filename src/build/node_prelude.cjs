// Node queues what does not fit in a pipe, and `process.exit` drops the queue. On a terminal it waits instead.
for (const stream of [process.stdout, process.stderr]) {
  if (stream._handle && stream._handle.setBlocking) stream._handle.setBlocking(true);
}

// The teacher's calls of `process.exit` pass their code through this function.
Object.defineProperty(globalThis, "casejudgeFinish", { value: (code) => code, writable: true });

// The variable is set only for the driver of an overlay, which must tell the judge that it has reached its end.
const statusPath = process.env.CASEJUDGE_DRIVER_STATUS;
if (statusPath) {
  delete process.env.CASEJUDGE_DRIVER_STATUS;
  let hasFailed = false;
  const finish = (code) => {
    if (hasFailed) process.exitCode = code = code || 1;
    try {
      if (!(code === undefined ? process.exitCode : code)) require("fs").symlinkSync("finished", statusPath);
    } catch {
      // The status has been written already.
    }
    return code === undefined ? process.exitCode : code;
  };
  globalThis.casejudgeFinish = finish;
  // Node sends this event when it has run out of work, and not on `process.exit`.
  process.on("beforeExit", () => finish());

  // By itself, `console.assert` only prints.
  const assert = console.assert;
  console.assert = (holds, ...rest) => {
    if (!holds) hasFailed = true;
    assert(holds, ...rest);
  };

  // Node's own report of an error would quote the line of the driver that threw it.
  process.on("uncaughtException", (error) => {
    if (process.listenerCount("uncaughtException") > 1) return;
    console.error(error);
    process.exit(1);
  });
}
