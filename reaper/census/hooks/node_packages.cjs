// Makes jest, vitest and mocha report, by listening at one function of each as it is loaded.
"use strict";
const EventEmitter = require("events");
const { realpathSync } = require("fs");
const Module = require("module");
const { pathToFileURL } = require("url");
const { start, announce, harmless, before } = require("./node_report.cjs");
const loader = require("./vitest_loader.cjs");

/** @type {import("./node_report.cjs").Report | undefined} */
let report;

/**
 * Jest adds up the results of each file in its main process.
 * @param {Record<string, any>} exported what `@jest/test-result` exports
 * @returns {Record<string, any>} what jest gets in its place
 */
function jest(exported) {
  const copy = { ...exported };
  before(copy, "makeEmptyAggregatedTestResult", () => (report = report || start("jest")));
  before(copy, "addResult", (/** @type {object} */ _total, /** @type {any} */ result) => {
    const file = result.testFilePath;
    if (result.testExecError && result.testResults.length === 0) report({ file, outcome: "unloaded" });
    for (const test of result.testResults) {
      const ran = ["passed", "failed"].includes(test.status) && !test.failing;
      report({ file, path: [...test.ancestorTitles, test.title], outcome: ran ? test.status : "skipped" });
    }
  });
  return copy;
}

/** @param {Function} Vitest the class whose report method calls the reporters */
function vitest(Vitest) {
  /** @type {(task: any, file: string, groups: string[]) => void} */
  const visit = (task, file, groups) => {
    const path = [...groups, task.name];
    if (task.tasks) return task.tasks.forEach((/** @type {any} */ inner) => visit(inner, file, path));
    const state = task.result && !task.fails ? task.result.state : "skip";
    report({ id: task.id, file, path, outcome: { pass: "passed", fail: "failed" }[state] || "skipped" });
  };
  before(Vitest.prototype, "report", function (/** @type {string} */ event) {
    report = report || start("vitest");
    if (event !== "onFinished" && event !== "onTestRunEnd") return;
    for (const { filepath: file, tasks, result } of this.state.getFiles()) {
      if (tasks.length === 0 && result && result.state === "fail") report({ file, outcome: "unloaded" });
      for (const task of tasks) visit(task, file, []);
    }
  });
}

/** @param {EventEmitter} runner what emits mocha's events */
function mocha(runner) {
  report = start("mocha");
  for (const [event, outcome] of Object.entries({ pass: "passed", fail: "failed", pending: "skipped" })) {
    runner.on(event, harmless((/** @type {any} */ test) => {
      if (test.type !== "hook") report({ file: test.file, path: test.titlePath(), outcome });
    }));
  }
}

/** Mocha's runner is known by its first event. */
function awaitMocha() {
  announce("mocha");
  const { emit } = EventEmitter.prototype;
  before(EventEmitter.prototype, "emit", function (/** @type {string} */ event) {
    if (event !== "start" || !/Runner$/.test(this.constructor.name)) return;
    EventEmitter.prototype.emit = emit;
    if (!report) mocha(this);
  });
}

function awaitJest() {
  const load = Module._load;
  Module._load = function (/** @type {string} */ request, /** @type {Module | undefined} */ parent) {
    const exported = load.apply(this, arguments);
    const isForCore = request === "@jest/test-result" && /\/@jest\/core\//.test(parent && parent.filename);
    return isForCore ? jest(exported) : exported;
  };
}

function awaitVitest() {
  Object.defineProperty(globalThis, Symbol.for(loader.LISTENER), { value: harmless(vitest), configurable: true });
  if (Module.registerHooks) Module.registerHooks({ load: loader.loadNow });
  else Module.register(pathToFileURL(require.resolve("./vitest_loader.cjs")));
}

/** Tells the runners by the script that Node was given, so that other programs are left as they are. */
function attach() {
  const script = realpathSync(process.argv[1]);
  if (/\/node_modules\/mocha\/(bin|lib\/cli)\//.test(script)) awaitMocha();
  if (/\/node_modules\/(jest|jest-cli|react-scripts|@craco\/craco)\//.test(script)) awaitJest();
  if (/\/node_modules\/vitest\//.test(script)) awaitVitest();
}

module.exports = { attach };
