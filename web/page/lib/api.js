// Calls the API. Every failure, the network's too, is thrown as an ApiError.

/** @typedef {import("./types.js").Job} Job */

const JOB_POLL_MS = 250;

export class ApiError extends Error {
  /** @param {import("./types.js").Fault} fault */
  constructor({ code, message, hint }) {
    super(message);
    this.code = code;
    this.hint = hint;
  }
}

/**
 * Lets a fault of the page's own code through, so that it reaches the console.
 * @param {unknown} error
 * @returns {ApiError}
 */
export function expected(error) {
  if (error instanceof ApiError) return error;
  throw error;
}

/**
 * A route that runs as a job gives the job: see `runJob`.
 * @param {string} method
 * @param {string} path
 * @param {object} [body]
 * @returns {Promise<any>}
 */
export async function call(method, path, body) {
  const headers = { "Prefer": "respond-async, errors-in-body", "Content-Type": "application/json" };
  let response, reply;
  try {
    response = await fetch(path, { method, headers, body: body && JSON.stringify(body) });
    reply = await response.json();
  } catch (error) {
    throw new ApiError({
      code: "unreachable", message: "`sfmirror ui` does not answer", hint: "Check that it is still running.",
    });
  }
  if (!response.ok || reply.failed) throw new ApiError(reply.error);
  return reply;
}

/** @param {string} path */
export const get = (path) => call("GET", path);

/**
 * @param {string} path
 * @param {object} [body]
 */
export const post = (path, body = {}) => call("POST", path, body);

/**
 * Waits for a job, and gives its result.
 * @param {Job} job
 * @param {(job: Job) => void} [onProgress]
 * @returns {Promise<any>}
 */
export async function jobResult(job, onProgress) {
  while (job.state === "running") {
    onProgress?.(job);
    await new Promise((resolve) => setTimeout(resolve, JOB_POLL_MS));
    job = await get(`/api/jobs/${job.id}`);
  }
  if (job.error) throw new ApiError(job.error);
  return job.result;
}

/**
 * @param {string} path
 * @param {object} [body]
 * @param {(job: Job) => void} [onProgress]
 */
export async function runJob(path, body, onProgress) {
  return jobResult(await post(path, body), onProgress);
}
