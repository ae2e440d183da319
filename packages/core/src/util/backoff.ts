/** How a wait grows with each failure. */
export interface BackoffCurve {
  /** The first wait. */
  readonly initialMs: number;
  /** Default: no limit. */
  readonly maxMs?: number;
  /** How many times longer each wait is than the one before. Default: 2. */
  readonly factor?: number;
}

/** The wait after a failure that follows `earlier` others. */
export const backoffMs = ({ initialMs, maxMs = Infinity, factor = 2 }: BackoffCurve, earlier: number): number =>
  initialMs && Math.min(maxMs, initialMs * factor ** earlier);
