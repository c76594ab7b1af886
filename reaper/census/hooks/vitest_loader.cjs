// A loader of ES modules. To the one that declares vitest's main class it adds a line, which hands the class over.
"use strict";

/** @typedef {{format?: string, source?: string | Uint8Array}} Loaded */

/** The description of the global symbol that holds the function which takes the class. */
const LISTENER = "autobuild.vitest";

/** @type {(url: string, loaded: Loaded) => Loaded} */
function amend(url, loaded) {
  if (!url.includes("/node_modules/vitest/dist/") || !loaded.source) return loaded;
  const source = Buffer.from(loaded.source).toString();
  if (!/^(class Vitest|var Vitest = class) /m.test(source)) return loaded;
  return { ...loaded, source: `${source}\n;globalThis[Symbol.for("${LISTENER}")]?.(Vitest);\n` };
}

/** @type {(url: string, context: object, next: Function) => Promise<Loaded>} */
exports.load = async (url, context, next) => amend(url, await next(url, context));

/** @type {(url: string, context: object, next: Function) => Loaded} */
exports.loadNow = (url, context, next) => amend(url, next(url, context));

exports.LISTENER = LISTENER;
