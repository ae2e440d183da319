import { gunzipSync } from "node:zlib";

const MAX_BYTES = 1024 * 1024;

/** Bytes as text, gunzipped first if they are gzip. */
export function unzip(bytes: Uint8Array): string {
  const zipped = bytes[0] === 0x1f && bytes[1] === 0x8b;
  return new TextDecoder().decode(zipped ? gunzipSync(bytes, { maxOutputLength: MAX_BYTES }) : bytes);
}
