import type { Fault, Result } from "./model";

export const PIPELINES = "api/2.0/pipelines";
/** The window gets this event when the server wants a token, or another one. */
export const TOKEN_WANTED = "headrace-token-wanted";

const TOKEN_KEY = "headrace-token";
const SESSION_KEY = "headrace-sql-session";

export class ApiError extends Error {
  constructor(readonly fault: Fault) {
    super(fault.message);
  }
}

export function hasToken(): boolean {
  return sessionStorage.getItem(TOKEN_KEY) !== null;
}

export function setToken(token: string | null): void {
  if (token === null) sessionStorage.removeItem(TOKEN_KEY);
  else sessionStorage.setItem(TOKEN_KEY, token);
}

export function faultOf(error: unknown): Fault {
  if (error instanceof ApiError) return error.fault;
  return { error_class: "", message: "The server does not answer. Is headrace serve running?" };
}

/** A GET, or with a body a POST. */
export async function call<T>(path: string, body?: object, signal?: AbortSignal): Promise<T> {
  const token = sessionStorage.getItem(TOKEN_KEY);
  const response = await fetch(path, {
    method: body ? "POST" : "GET",
    headers: {
      ...(body && { "Content-Type": "application/json" }),
      ...(token && { Authorization: `Bearer ${token}` }),
    },
    body: body && JSON.stringify(body),
    signal,
  });
  if (response.ok) return (await response.json()) as T;
  if (response.status === 401) dispatchEvent(new Event(TOKEN_WANTED));
  const plain = { error_code: `HTTP ${response.status}`, message: response.statusText };
  const answer = (await response.json().catch(() => plain)) as Fault & { error_code: string };
  throw new ApiError({ ...answer, error_class: answer.error_code });
}

export function runSql(statement: string, signal?: AbortSignal): Promise<Result> {
  return call("api/headrace/sql", { statement }, signal);
}

/** Runs in this tab's SQL session. After the server has lost that, the next call opens another. */
export async function runInSession(statement: string, signal?: AbortSignal): Promise<Result> {
  const id =
    sessionStorage.getItem(SESSION_KEY) ??
    (await call<{ session_id: string }>("api/headrace/sql/sessions", {}, signal)).session_id;
  sessionStorage.setItem(SESSION_KEY, id);
  try {
    return await call("api/headrace/sql", { statement, session_id: id }, signal);
  } catch (error) {
    if (faultOf(error).error_class === "SESSION_ENDED") sessionStorage.removeItem(SESSION_KEY);
    throw error;
  }
}
