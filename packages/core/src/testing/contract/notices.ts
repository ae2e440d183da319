import { systemClock } from "../../api/clock.ts";
import type { Checks } from "./trial.ts";
import { liveIds, must, same } from "./trial.ts";

const TEN_MINUTES = 10 * 60_000;

export const noticeChecks: Checks = {
  async "lists a notice on its instance alone, and wakes the loop if it listens for them"(trial) {
    const [id = ""] = liveIds(await trial.grow(2));
    const provider = await trial.restart();
    const listening = new AbortController();
    try {
      const woken = new Promise<boolean>((resolve) => {
        const deaf = () => resolve(false);
        if (provider.watchNotices) provider.watchNotices(() => resolve(true), listening.signal).then(deaf, deaf);
        else resolve(true);
      });
      await trial.cloud("giveNotice", id);
      const late = systemClock.sleep(trial.timeoutMs, listening.signal).catch(() => {});
      must(await Promise.race([woken, late]), "watchNotices did not call wake");
    } finally {
      listening.abort();
    }
    const warned = (await provider.read()).instances.filter(({ notice }) => notice);
    same(
      warned.map((instance) => instance.id),
      [id],
      "the instances with a notice",
    );
    const left = (warned[0]?.notice?.deadline ?? 0) - trial.now();
    must(Math.abs(left) < TEN_MINUTES, `the deadline should be two minutes away, but is ${left} ms away`);
  },
};
