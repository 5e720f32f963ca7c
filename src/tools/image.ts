import type { Image } from "../core/messages.ts";

const SIGNATURES = new Map([
  ["image/png", /^.PNG/s],
  ["image/jpeg", /^\xff\xd8\xff/],
  ["image/gif", /^GIF8/],
  ["image/webp", /^RIFF....WEBP/s],
]);
const MAX_BASE64_LENGTH = 5 * 2 ** 20;

/** Whether providers take an image. One that they refuse would stay in the history and fail every later request. */
export function canShow({ mediaType, base64 }: Image): boolean {
  const start = Buffer.from(base64.slice(0, 16), "base64").toString("latin1");
  return base64.length <= MAX_BASE64_LENGTH && SIGNATURES.get(mediaType)?.test(start) === true;
}
