import { harmless } from "@bellows/core/internal";
import type { Metric, Registry } from "prom-client";

export type Labels = Readonly<Record<string, string>>;

/** prom-client's types leave out what every metric has. */
export type Described = Metric & { name: string; help: string; type: string; labelNames: readonly string[] };

/** What a registry holds under one name: the series of each autoscaler, under its constant labels. */
export class Family {
  readonly name: string;
  readonly help: string;
  readonly type: string;
  readonly labelNames: readonly string[];
  readonly aggregator = "sum";
  readonly members = new Map<Described, Labels>();

  constructor({ name, help, type, labelNames }: Described) {
    this.name = name;
    this.help = help;
    this.type = type;
    this.labelNames = labelNames;
  }

  /** The registry's family for the metric, if it has one. Another's metric of that name is given as it is. */
  static in(registry: Registry, { name }: Described): Family | Metric | undefined {
    return registry.getSingleMetric(name);
  }

  async get() {
    const values = await Promise.all(
      [...this.members].map(async ([metric, constant]) =>
        (await metric.get()).values.map((value) => {
          const own = Object.entries({ ...constant, ...value.labels });
          const labels = own.map(([key, text]) => [key, typeof text === "string" ? harmless(text) : text]);
          return { ...value, labels: Object.fromEntries(labels) };
        }),
      ),
    );
    const { name, help, type, aggregator } = this;
    return { name, help, type, aggregator, values: values.flat() };
  }

  reset(): void {
    for (const metric of this.members.keys()) metric.reset();
  }
}
