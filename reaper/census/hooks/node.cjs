// Every Node that a check starts loads this. It makes the test runner in the process, if there is one, report.
// It adds no reporter and no flag, so the user's own stay as they are. This file is for any version of Node to read.
"use strict";

try {
  if (process.env.AUTOBUILD_CENSUS_NODE) {
    process.env.PATH = process.env.AUTOBUILD_CENSUS_NODE + ":" + process.env.PATH;
    delete process.env.AUTOBUILD_CENSUS_NODE;
  }
  if (process.env.AUTOBUILD_CENSUS && require("worker_threads").isMainThread) {
    require("./node_test.cjs").attach();
    require("./node_packages.cjs").attach();
  }
} catch (error) {
  // Then the runner cannot say.
}
