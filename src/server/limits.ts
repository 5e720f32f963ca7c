/** The server's fixed limits. `docs/http-api.md` lists them. */
export const SERVER_LIMITS = {
  /** For a new session, whose input files are part of it, and for a message. */
  launchBytes: 32 * 2 ** 20,
  bodyBytes: 4 * 2 ** 20,
  pageSize: 1000,
  /** A page of events, agents or environments ends early at this size, though never before its first item. */
  pageBytes: 4 * 2 ** 20,
  streams: 1000,
  queuedSessions: 10_000,
  /** How much of a workspace is looked through for deliverables. */
  pathsSearched: 100_000,
  previewTextBytes: 256 * 2 ** 10,
  previewImageBytes: 5 * 2 ** 20,
  /** For a clone and a setup command together. */
  setupMs: 15 * 60_000,
} as const;

/** How many sessions one process runs at once. The rest queue. */
export const DEFAULT_MAX_SESSIONS = 200;
