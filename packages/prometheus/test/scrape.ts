/** What Prometheus would scrape, as values by series. Cluster Autoscaler's prefix and label quotes are left off. */
export async function scrape(registry) {
  const lines = (await registry.metrics()).split("\n").filter((line) => line && !line.startsWith("#"));
  const series = lines.map((line) => line.replace("cluster_autoscaler_", "").replaceAll('"', "").split(" "));
  return Object.fromEntries(series.map(([name, value]) => [name, Number(value)]));
}
