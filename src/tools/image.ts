import type { Image } from "../core/messages.ts";

/** Its base64 stays within the 5 MB that the strictest provider takes. */
export const MAX_IMAGE_BYTES = 3_750_000;

const SIGNATURES = {
  "image/png": /^89504e470d0a1a0a/,
  "image/jpeg": /^ffd8ff/,
  "image/gif": /^474946383[79]61/,
  "image/webp": /^52494646.{8}57454250/,
};

/** The type of image that starts with these bytes, if providers take it. */
export function imageTypeOf(start: Buffer): string | undefined {
  return Object.entries(SIGNATURES).find(([, signature]) => signature.test(start.toString("hex", 0, 12)))?.[0];
}

/** Whether providers take an image. One that they refuse costs the model all the images that it has seen. */
export function canShow({ mediaType, base64 }: Image): boolean {
  const start = Buffer.from(base64.slice(0, 16), "base64");
  return Buffer.byteLength(base64, "base64") <= MAX_IMAGE_BYTES && imageTypeOf(start) === mediaType;
}
