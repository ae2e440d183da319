/** Spells out control and direction characters, so that a name cannot move the cursor or forge a line. */
export const harmless = (text: string): string =>
  text.replace(
    /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );

/**
 * YAML in which those characters are escapes, and which reads back as `value`. A writer leaves some of them as they
 * are, so each text that has one is written as a stand-in, and then put back in JSON's quotes, which YAML shares.
 */
export function harmlessYaml(value: unknown, write: (value: unknown) => string): string {
  const prefix = `text-${crypto.randomUUID()}-`;
  const texts: string[] = [];
  const standIn = (text: string) => (harmless(text) === text ? text : `${prefix}${texts.push(text) - 1}`);
  const swap = (each: unknown): unknown => {
    if (typeof each === "string") return standIn(each);
    if (Array.isArray(each)) return each.map(swap);
    if (typeof each !== "object" || each === null || each instanceof Date) return each;
    return Object.fromEntries(Object.entries(each).map(([key, inner]) => [standIn(key), swap(inner)]));
  };
  return write(swap(value)).replace(new RegExp(`${prefix}(\\d+)`, "g"), (_, at) => harmless(JSON.stringify(texts[at])));
}
