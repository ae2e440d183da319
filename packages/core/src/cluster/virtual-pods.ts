import type { Pod } from "../model/pod.ts";
import type { Reader } from "../model/reader.ts";
import type { Settings } from "../model/settings.ts";

/** So many pods like this one. */
export interface PodSet {
  readonly pod: Pod;
  readonly count: number;
}

const NO_TRAITS: Pod["evictionTraits"] = {
  owner: undefined,
  annotations: {},
  localVolumes: [],
  graceSeconds: 0,
  keepsSize: true,
};

/**
 * A virtual pod that needs the room that `model` would. It is never expendable, and has none of the volumes that would
 * be made for the model alone.
 */
export function virtualPod(
  reader: Reader,
  settings: Settings,
  model: Pod,
  holdsFor: NonNullable<Pod["holdsFor"]>,
): Pod {
  const { priority, claims, ephemeralClaims } = model.shape;
  const shape = reader.reshape(model.shape, {
    priority: Math.max(priority, settings.expendablePriorityCutoff),
    claims: claims.filter((claim) => !ephemeralClaims.includes(claim)),
    ephemeralClaims: [],
    gated: false,
  });
  const unplaced = { nodeName: undefined, nominatedNode: undefined, deletionAt: undefined, unschedulable: false };
  return { ...model, ...unplaced, shape, evictionTraits: NO_TRAITS, phase: "Pending", createdAt: 0, holdsFor };
}

/** The sets' pods, under keys that no real pod can have. */
export const podsIn = (sets: readonly PodSet[]): Pod[] =>
  sets.flatMap(({ pod, count }, set) =>
    Array.from({ length: count }, (_, i) => {
      const key = `(${pod.holdsFor?.purpose} ${pod.holdsFor?.name} ${set}-${i})`;
      return { ...pod, key, uid: key };
    }),
  );
