import { randomBytes } from "node:crypto";
import { harmless } from "@bellows/core/internal";
import type { ApiClient } from "../api/client.ts";
import { EVENTS } from "../api/resources.ts";

/** A Kubernetes Event to be written. */
export interface Note {
  about: { kind: "Pod" | "Node" | "ConfigMap"; namespace?: string; name: string; uid?: string };
  type: "Normal" | "Warning";
  reason: string;
  message: string;
  /** Describes a lasting state, and so is repeated seldom however its wording changes. */
  standing?: boolean;
}

const REPEAT_AFTER_MS = 300_000;
const MOST_WAITING = 500;
const LONGEST_MESSAGE = 1024;

/** Holds Events until their turn. Repeats are dropped, and so is what does not fit: Events are a courtesy. */
export class EventQueue {
  readonly #api: ApiClient;
  readonly #component: string;
  /** Pods can be many, and must not crowd out news of groups and nodes; nor may standing notes crowd out actions. */
  readonly #lanes: Record<"cluster" | "pods" | "standing", { note: Note; key: string; at: number }[]> = {
    cluster: [],
    pods: [],
    standing: [],
  };
  /** In order of time. */
  readonly #recent = new Map<string, number>();

  constructor(api: ApiClient, component: string) {
    this.#api = api;
    this.#component = component;
  }

  /** Whether notes on waiting pods would be dropped, and so need not be worded. */
  get standingIsFull(): boolean {
    return this.#lanes.standing.length >= MOST_WAITING;
  }

  add(note: Note): void {
    const { about, reason, message, standing } = note;
    const lane = this.#lanes[about.kind !== "Pod" ? "cluster" : standing ? "standing" : "pods"];
    if (lane.length >= MOST_WAITING) return;
    const at = this.#api.clock.now();
    for (const [key, since] of this.#recent) {
      if (at - since < REPEAT_AFTER_MS) break;
      this.#recent.delete(key);
    }
    const key = [about.kind, about.namespace, about.name, about.uid, reason, standing ? "" : message].join("\n");
    if (this.#recent.has(key)) return;
    this.#recent.set(key, at);
    lane.push({ note, key, at });
  }

  /** Writes the most urgent Event, and tells whether there was one. `uidOf` supplies a uid that was not known. */
  async writeNext(signal: AbortSignal, uidOf: (about: Note["about"]) => string | undefined): Promise<boolean> {
    const next = this.#lanes.cluster.shift() ?? this.#lanes.pods.shift() ?? this.#lanes.standing.shift();
    if (!next) return false;
    const { about, type, reason } = next.note;
    const message = harmless(next.note.message);
    const time = new Date(next.at).toISOString();
    const body = {
      metadata: { name: `${about.name.slice(0, 200).replace(/[-.]+$/, "")}.${randomBytes(8).toString("hex")}` },
      involvedObject: { apiVersion: "v1", ...about, uid: about.uid ?? uidOf(about) },
      type,
      reason,
      message: message.length > LONGEST_MESSAGE ? `${message.slice(0, LONGEST_MESSAGE - 3)}...` : message,
      source: { component: this.#component },
      reportingComponent: this.#component,
      firstTimestamp: time,
      lastTimestamp: time,
      count: 1,
    };
    try {
      await this.#api.send({ verb: "create", resource: EVENTS, namespace: about.namespace ?? "default", body }, signal);
      return true;
    } catch (error) {
      this.#recent.delete(next.key);
      throw error;
    }
  }
}
