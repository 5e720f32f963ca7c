import { type DestinationStream, type Logger, pino } from "pino";

export type Log = Logger;

/** One JSON object a line, on stderr unless told otherwise. */
export function createLog(level = "info", destination: DestinationStream = process.stderr): Log {
  return pino({ level, timestamp: pino.stdTimeFunctions.isoTime }, destination);
}
