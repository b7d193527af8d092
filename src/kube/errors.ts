// The two ways in which a call to Kubernetes fails: the server says no, or no answer comes.

/** The body of a refusal, and of an ERROR event in a watch. */
export interface Status {
  readonly status?: string;
  readonly code?: number;
  readonly reason?: string;
  readonly message?: string;
  readonly details?: { readonly causes?: readonly StatusCause[] };
}

export interface StatusCause {
  readonly reason?: string;
  readonly message?: string;
  readonly field?: string;
}

/** A refusal by the API server, in its own words. */
export class ApiError extends Error {
  override readonly name = 'ApiError';
  readonly code: number;
  readonly reason: string;
  readonly causes: readonly StatusCause[];

  constructor({ code = 500, reason = '', message, details }: Status) {
    super(message || `the API server answered with status ${code}`);
    this.code = code;
    this.reason = reason;
    this.causes = details?.causes ?? [];
  }
}

/** No answer came, so a write may or may not have happened. */
export class ConnectionError extends Error {
  override readonly name = 'ConnectionError';
}

/** Whether the server refused, with one of these HTTP codes if any are given. */
export function isApiError(error: unknown, ...codes: number[]): error is ApiError {
  return error instanceof ApiError && (codes.length === 0 || codes.includes(error.code));
}

export function refusalOf(code: number, body: string): ApiError {
  try {
    return new ApiError({ ...(JSON.parse(body) as Status), code });
  } catch {
    // An unknown path, or a proxy in front of the server, answers in plain text.
    return new ApiError({ code, message: body.trim().slice(0, 500) });
  }
}
