import type { Autoscaler, Logger, Options } from "@bellows/core";
import { type ConfigMapData, followConfigMap, type KubeConfigLike } from "@bellows/kube-adapter";
import { usesPriorities, withPriorities } from "../flags/options.ts";
import type { Flags } from "../flags/parse.ts";
import { READERS } from "../flags/values.ts";
import { PRIORITY_CONFIG_MAP, readPriorities } from "../input/priorities.ts";

/** What people change while Bellows runs. It lives in ConfigMaps, so that every replica and successor sees it. */
export class Controls {
  private paused = false;
  private options: Options;
  private autoscaler: Autoscaler | undefined;

  constructor(
    private readonly startOptions: Options,
    private readonly logger: Logger,
  ) {
    this.options = startOptions;
  }

  /** Keeps this autoscaler in step from now on, in place of any other. */
  steer(autoscaler: Autoscaler): void {
    this.autoscaler = autoscaler;
    autoscaler.setOptions(this.options);
    if (this.paused) autoscaler.pause();
  }

  /** Follows the ConfigMaps until `signal` aborts. Resolves once each has been read, so a pause is never missed. */
  async follow(kubeConfig: KubeConfigLike, flags: Flags, signal: AbortSignal): Promise<void> {
    const { logger } = this;
    const follow = async (name: string, apply: (data: ConfigMapData) => unknown) => {
      let applied: Promise<unknown> = Promise.resolve();
      await followConfigMap(kubeConfig, {
        namespace: flags.text("namespace"),
        name,
        signal,
        onChange(data) {
          applied = applied
            .then(() => apply(data))
            .catch((error: unknown) =>
              logger.warn({ error, configMap: name }, "Ignored a change; the last good settings stay"),
            );
        },
        onFault: (error) => logger.error({ error, configMap: name }, "Could not follow a ConfigMap"),
      });
      await applied;
    };
    const control = flags.bool("dry-run") ? "" : flags.text("control-config-map");
    await Promise.all([
      control && follow(control, (data) => this.setPaused(data?.paused ?? "false", control)),
      usesPriorities(this.startOptions) && follow(PRIORITY_CONFIG_MAP, (data) => this.setPriorities(data)),
    ]);
  }

  private setPaused(text: string, configMap: string): void {
    let paused = true;
    try {
      paused = READERS.bool(text.trim());
    } catch (error) {
      // Someone tried to say something about pausing; carrying on is the riskier reading.
      this.logger.warn({ error, configMap }, "Cannot read data.paused, and takes it to be true");
    }
    if (paused === this.paused) return;
    this.paused = paused;
    if (paused) this.autoscaler?.pause();
    else this.autoscaler?.resume();
    this.logger.info({ configMap }, paused ? "Scaling is paused" : "Scaling is resumed");
  }

  private async setPriorities(data: ConfigMapData): Promise<void> {
    const options = data
      ? withPriorities(this.startOptions, await readPriorities(data, "the cluster"))
      : this.startOptions;
    this.autoscaler?.setOptions(options);
    this.options = options;
    const fields = { configMap: PRIORITY_CONFIG_MAP, priorities: options.scaleUp?.priorities };
    if (fields.priorities) this.logger.info(fields, "Set the priority expander's priorities");
    else this.logger.warn(fields, "The priority expander has no ConfigMap, and ranks all groups alike");
  }
}
