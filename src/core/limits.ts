/** The fixed limits of a tree. `docs/limits.md` lists them with the ones that settings can change. */
export const LIMITS = {
  tasks: 200,
  /** Notices and recommendations together. */
  posts: 200,
  notesPerTask: 100,
  noticesInView: 10,
  namedTeammates: 25,
  messagesPerAssignment: 20,
  /** Agent messages for each member of a board, without progress. */
  chatterPerMember: 20,
  /** Jobs that models may start in one run. */
  jobs: 100,
  /** Owners that may fail at one task, and times that one claim's work may be sent back. */
  attempts: 3,
  pathChars: 4096,
  titleChars: 300,
  textChars: 100_000,
  noticeChars: 4000,
  briefChars: 2_000_000,
} as const;
