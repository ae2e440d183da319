export { type MetricsOptions, registerMetrics } from "./register.ts";
