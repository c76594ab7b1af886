// Makes Node's own runner report, under `node --test` and in a test file that is run directly.
"use strict";
const { resolve } = require("path");
const { Readable, Stream } = require("stream");
const { start, announce, harmless } = require("./node_report.cjs");

/** @typedef {{name: string, nesting: number, file?: string, skip?: any, todo?: any, details?: any}} TestEvent */

/**
 * Reports the events that the runner sends to its reporters.
 * @param {Readable} events
 * @param {import("./node_report.cjs").Report} report
 */
function follow(events, report) {
  /** @type {string[]} */
  const groups = [];
  const filesWithTests = new Set();
  const folder = process.cwd();

  /** @type {(test: TestEvent, outcome: string) => void} */
  const end = (test, outcome) => {
    const file = (test.file || "").replace(/^file:\/\/.*/, (url) => require("url").fileURLToPath(url));
    const isWholeFile = test.nesting === 0 && resolve(folder, test.name) === file;
    if (isWholeFile) {
      if (outcome === "failed" && !filesWithTests.has(file)) report({ file, outcome: "unloaded" });
      return;
    }
    filesWithTests.add(file);
    if (test.details && test.details.type === "suite") return;
    const isSkipped = [test.skip, test.todo, test.expectFailure].some((mark) => mark !== undefined && mark !== false);
    report({ file, path: [...groups.slice(0, test.nesting), test.name], outcome: isSkipped ? "skipped" : outcome });
  };

  events.on("test:start", harmless((/** @type {TestEvent} */ test) => (groups[test.nesting] = test.name)));
  events.on("test:pass", harmless((/** @type {TestEvent} */ test) => end(test, "passed")));
  events.on("test:fail", harmless((/** @type {TestEvent} */ test) => end(test, "failed")));
}

/** Waits for the runner's stream of events. Node gives no handle on it, so it is known by its first event. */
function attach() {
  let report = process.execArgv.includes("--test") ? start("node") : undefined;
  const found = harmless((/** @type {Readable} */ events) => {
    if (Readable.prototype.emit === emit) delete Readable.prototype.emit;
    report = report || start("node");
    if (report) follow(events, report);
  });

  /** @type {(this: Readable, type: string | symbol) => boolean} */
  function emit(type) {
    const isTestEvent = typeof type === "string" && type.startsWith("test:");
    if (isTestEvent && this.constructor.name === "TestsStream") found(this);
    return Stream.prototype.emit.apply(this, arguments);
  }
  Object.defineProperty(Readable.prototype, "emit", { value: emit, writable: true, configurable: true });

  // A test file may exit while its imports load, before it has declared a test.
  process.on("exit", harmless(() => process.moduleLoadList.includes("NativeModule test") && announce("node")));
}

module.exports = { attach };
