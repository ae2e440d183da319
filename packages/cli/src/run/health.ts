import { duration } from "../print/text.ts";

/** Whether the process is worth keeping, for `/health-check`. */
export class Health {
  /** What keeps the process from acting, if anything does. */
  blocked: string | undefined;
  private lastPass: number;
  private lastSuccess: number;
  private standby = false;
  private started = false;

  constructor(
    private readonly limits: { inactivityMs: number; failingMs: number; startupMs?: number },
    private readonly now: () => number = () => performance.now(),
  ) {
    this.lastPass = this.lastSuccess = now();
  }

  /** A standby makes no passes, and is healthy for as long as it waits and could act. */
  waiting(): void {
    this.standby = true;
  }

  working(): void {
    this.standby = false;
    this.lastPass = this.lastSuccess = this.now();
  }

  passFinished(ok: boolean): void {
    this.lastPass = this.now();
    if (ok) this.lastSuccess = this.lastPass;
    this.started ||= ok;
  }

  /** What is wrong, if anything. */
  problem(): string | undefined {
    if (this.blocked !== undefined) return `cannot act: ${this.blocked}`;
    if (this.standby) return undefined;
    const [idle, failing] = [this.now() - this.lastPass, this.now() - this.lastSuccess];
    const { startupMs } = this.limits;
    if (!this.started && startupMs !== undefined)
      return failing > startupMs ? `no pass has succeeded in the first ${duration(failing)}` : undefined;
    if (idle > this.limits.inactivityMs) return `no pass has ended for ${duration(idle)}`;
    if (failing > this.limits.failingMs) return `no pass has succeeded for ${duration(failing)}`;
    return undefined;
  }
}
