// Protocol buffers by field number, sharing no code or descriptor with the client.

function varint(value) {
  const bytes = [];
  let rest = BigInt.asUintN(64, BigInt(value));
  for (; rest > 127n; rest >>= 7n) bytes.push(Number(rest & 127n) | 128);
  return Buffer.from([...bytes, Number(rest)]);
}

/** Encodes `{ fieldNumber: value }`. Arrays repeat, `{ double }` is a double, and zero values are left out, as in Go. */
export function encode(message) {
  const parts = Object.entries(message).flatMap(([field, values]) =>
    [values].flat().flatMap((value) => {
      const tag = (type) => varint(Number(field) * 8 + type);
      if (!value || value.double === 0) return [];
      if (typeof value === "number" || value === true) return [tag(0), varint(value)];
      if (value.double) return [tag(1), Buffer.from(Float64Array.of(value.double).buffer)];
      const body = typeof value === "string" || Buffer.isBuffer(value) ? Buffer.from(value) : encode(value);
      return [tag(2), varint(body.length), body];
    }),
  );
  return Buffer.concat(parts);
}

/** Decodes to `{ fieldNumber: [values] }`; strings and nested messages stay bytes. */
export function decode(bytes = Buffer.alloc(0)) {
  let at = 0;
  const number = () => {
    let value = 0n;
    for (let shift = 0n; ; shift += 7n) {
      value |= BigInt(bytes[at] & 127) << shift;
      if (bytes[at++] < 128) return Number(BigInt.asIntN(64, value));
    }
  };
  const take = (length) => {
    at += length;
    return bytes.subarray(at - length, at);
  };
  const fields = {};
  while (at < bytes.length) {
    const tag = number();
    const value = tag % 8 === 0 ? number() : tag % 8 === 1 ? { double: take(8).readDoubleLE() } : take(number());
    fields[tag >> 3] = [...(fields[tag >> 3] ?? []), value];
  }
  return fields;
}
