const WORD = "[A-Za-z0-9](?:[\\w.-]{0,61}[A-Za-z0-9])?";
const KEY = new RegExp(`^(?:[a-z0-9][a-z0-9.-]{0,252}/)?${WORD}$`);
const VALUE = new RegExp(`^(?:${WORD})?$`);

/** Whether Kubernetes would take this as a label, or as a taint's key and value. A resource's name is such a key. */
export const isLabel = (key: string, value = ""): boolean => KEY.test(key) && VALUE.test(value);
