const STATUSES = {
  invalid_request: 400,
  unauthorized: 401,
  forbidden: 403,
  not_found: 404,
  conflict: 409,
  idempotency_conflict: 409,
  too_large: 413,
  too_many: 429,
  internal: 500,
  unavailable: 503,
} as const;

type ErrorCode = keyof typeof STATUSES;

/** A refusal that the caller is told about. `field` is the part of the request that is at fault. */
export class ApiError extends Error {
  override readonly name = "ApiError";
  readonly code: ErrorCode;
  readonly field: string | undefined;

  constructor(code: ErrorCode, message: string, field?: string) {
    super(field ? `${field}: ${message}` : message);
    this.code = code;
    this.field = field;
  }

  get status(): (typeof STATUSES)[ErrorCode] {
    return STATUSES[this.code];
  }
}

/** What a path names is `not_found`. What a body's `field` names makes the request invalid. */
export function missing(what: string, field?: string): never {
  throw new ApiError(field ? "invalid_request" : "not_found", `There is no ${what}.`, field);
}
