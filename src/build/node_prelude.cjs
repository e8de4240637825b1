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
  const driver = readDriver();
  const haveAssertionsRun = watchAssertions(driver);
  const isWaiting = watchPromises(driver);
  let hasFailed = false;
  const finish = (code, isOutOfWork) => {
    if (hasFailed) process.exitCode = code = code || 1;
    const status = isOutOfWork && isWaiting() ? "waiting" : haveAssertionsRun() ? "finished" : "unchecked";
    try {
      if (!(code === undefined ? process.exitCode : code)) require("fs").symlinkSync(status, statusPath);
    } catch {
      // The status has been written already.
    }
    return code === undefined ? process.exitCode : code;
  };
  globalThis.casejudgeFinish = finish;
  // Node sends `beforeExit` when it has run out of work, and not on `process.exit`. The driver's own listeners
  // for that event and for `exit` may still check something, so this one comes after them.
  process.once("beforeExit", () => process.on("exit", () => finish(undefined, true)));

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

/** The driver's path, and its text without the lines that are comments. */
function readDriver() {
  const fs = require("fs");
  try {
    const path = fs.realpathSync(process.argv[1]);
    return { path, text: fs.readFileSync(path, "utf8").replace(/^\s*(\/\/|\/?\*).*/gm, "") };
  } catch {
    // Node reports a driver that cannot be read.
    return { path: "", text: "" };
  }
}

/** Gives a function that returns false if the driver has assertions of Node's and none has run. */
function watchAssertions({ text }) {
  const usesModule = /["'](node:)?assert(\/strict)?["']/.test(text);
  // A right solution never reaches `assert.fail()` or `assert(false)`.
  const hasCalls = /\b(assert(\.strict)?(\.(?!fail)\w+)?|deepEqual|\w*[sS]trictEqual)\((?!false)/.test(text);
  // Nothing can come between an ES module and the function that it imports as the default.
  const isOutOfSight = /^\s*import\b.*assert/m.test(text) && /(?<!\.)\b(assert|strict)\(/.test(text);
  if (!(usesModule || text.includes("console.assert")) || !hasCalls || isOutOfSight) return () => true;

  let hasRun = false;
  const assert = require("assert");
  const { ok, strict } = assert;
  const watched = (check) =>
    new Proxy(check, {
      apply(target, receiver, values) {
        hasRun = true;
        // Without a message, these would quote the line that calls them, which is now in this file.
        if (target === ok || target === strict) values[1] = values[1] ?? "The expression evaluated to a falsy value";
        return Reflect.apply(target, receiver, values);
      },
    });
  for (const checks of [assert, strict]) {
    for (const name of Object.keys(checks).filter((name) => /^[a-z]/.test(name))) checks[name] = watched(checks[name]);
  }
  console.assert = watched(console.assert);
  const Module = require("module");
  const load = Module.prototype.require;
  Module.prototype.require = function (name) {
    const loaded = load.call(this, name);
    return loaded === assert || loaded === strict ? watched(loaded) : loaded;
  };
  return () => hasRun;
}

/** Gives a function that tells whether an `async` function of the driver's, or a `then` of its, is still waiting. */
function watchPromises({ path, text }) {
  const hooks = /\basync\b|\.then\(/.test(text) && require("v8").promiseHooks;
  if (!hooks) return () => false;
  const url = require("url").pathToFileURL(path).href;
  const isDrivers = (frame) => frame !== undefined && [path, url].includes(frame.getFileName());
  const promises = new Set();
  // Finding who made a promise is slow. The driver's outermost promises are among the first.
  let remaining = 2000;
  const stop = hooks.onInit(function onInit(promise, parent) {
    if (--remaining === 0) stop();
    const { prepareStackTrace, stackTraceLimit } = Error;
    Object.assign(Error, { prepareStackTrace: (_, frames) => frames, stackTraceLimit: 2 });
    const trace = {};
    Error.captureStackTrace(trace, onInit);
    const [maker, caller] = trace.stack;
    Object.assign(Error, { prepareStackTrace, stackTraceLimit });
    // A promise from `new Promise`, such as a timer that is cancelled, may be meant to stay pending.
    if (parent ? isDrivers(caller) && maker.getFunctionName() === "then" : isDrivers(maker)) promises.add(promise);
    // So may one that loses a race.
    if (caller && ["race", "any"].includes(caller.getFunctionName())) promises.delete(parent);
  });
  const isPending = (promise) => /^Promise \{\s*<pending>/.test(require("util").inspect(promise, { depth: 0 }));
  return () => [...promises].some(isPending);
}
