/** Read-only all the way down. */
export type Immutable<T> = { readonly [Key in keyof T]: Immutable<T[Key]> };

/** A deep copy, which is the caller's to change. */
export const copyOf = <T>(value: Immutable<T>): T => structuredClone(value) as T;
