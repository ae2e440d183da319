import { AUTOSCALING } from "./table/autoscaling.ts";
import { IGNORED } from "./table/ignored.ts";
import { OPERATING } from "./table/operating.ts";
import { OWN } from "./table/own.ts";
import { REFUSED } from "./table/refused.ts";
import { SIMULATE } from "./table/simulate.ts";
import type { Flag } from "./types.ts";

export { IGNORED, REFUSED };

/** The flags that have an effect, under the headings that `--help` and the docs give them. */
export const SECTIONS: Readonly<Record<string, readonly Flag[]>> = {
  "Bellows's own flags": [...SIMULATE, ...OWN],
  "Cluster Autoscaler's flags: cluster, cloud and process": OPERATING,
  "Cluster Autoscaler's flags: scaling": AUTOSCALING,
};

/** Every flag of every command. */
export const FLAGS: readonly Flag[] = [...Object.values(SECTIONS).flat(), ...IGNORED, ...REFUSED];
