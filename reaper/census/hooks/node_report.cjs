// A runner's report: a line of JSON for each outcome, written at once, since the process may end at any moment.
"use strict";
// A test may replace these in their module.
const { openSync, writeSync } = require("fs");
const { stringify } = JSON;

/**
 * @typedef {{id?: string, file?: string, path?: string[], outcome: string}} Entry
 * @typedef {(entry: Entry) => void} Report
 */

/**
 * Opens a report, unless nobody asks. From then on, the runners that tests start find no folder to report to.
 * @param {string} runner
 * @returns {Report | undefined}
 */
function start(runner) {
  const file = announce(runner);
  if (file === undefined) return undefined;
  delete process.env.AUTOBUILD_CENSUS;
  unhook();
  return (entry) => void writeSync(file, stringify(entry) + "\n");
}

/** Gives the tests NODE_OPTIONS as the user set it. */
function unhook() {
  const hook = __dirname + "/node.cjs";
  const options = process.env.NODE_OPTIONS || "";
  process.env.NODE_OPTIONS = options.replace(`--require ${hook}`, "").replace(`--require "${hook}"`, "").trim();
  if (!process.env.NODE_OPTIONS) delete process.env.NODE_OPTIONS;
}

/**
 * Leaves an empty report, which says that the runner has started.
 * @param {string} runner
 * @returns {number | undefined} its descriptor
 */
function announce(runner) {
  const folder = process.env.AUTOBUILD_CENSUS;
  return folder ? openSync(`${folder}/${runner}.${process.pid}.${process.hrtime().join(".")}`, "a") : undefined;
}

/**
 * Makes a function whose errors never reach the runner.
 * @param {Function} action
 * @returns {(...args: any[]) => void}
 */
function harmless(action) {
  return function (...args) {
    try {
      action.apply(this, args);
    } catch (error) {
      // Then the runner cannot say.
    }
  };
}

/**
 * Has listener called before each call of a method, with the same `this` and arguments.
 * @param {Record<string, any>} object
 * @param {string} method
 * @param {Function} listener
 */
function before(object, method, listener) {
  const original = object[method];
  const listen = harmless(listener);
  if (typeof original !== "function") return;
  object[method] = function (...args) {
    listen.apply(this, args);
    return original.apply(this, args);
  };
}

module.exports = { start, announce, harmless, before };
