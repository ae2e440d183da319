import type { Method } from "../method.ts";
import { consolidation } from "./consolidation/consolidation.ts";
import { relocation } from "./relocation/relocation.ts";
import { unneeded } from "./unneeded.ts";

/** In the order in which they get budgets: pods that wait come before savings. */
export const METHODS: readonly Method[] = [relocation, consolidation, unneeded];
