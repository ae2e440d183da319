// Loaded into the measured process. At its exit, it logs the holds of the event loop and each new peak of resident memory.
const EVERY_MS = 5;
const holds = [];
const peaks = [{ at: 0, mebibytes: 0 }];
let last = Date.now();
setInterval(() => {
  const now = Date.now();
  if (now - last > 2 * EVERY_MS) holds.push({ at: last, ms: now - last });
  const mebibytes = Math.ceil(process.memoryUsage.rss() / 2 ** 20);
  if (mebibytes > peaks.at(-1).mebibytes) peaks.push({ at: now, mebibytes });
  last = now;
}, EVERY_MS).unref();
process.on("exit", () => {
  // A pipe takes only so much at exit.
  const longest = holds.sort((a, b) => b.ms - a.ms).slice(0, 500);
  console.error(JSON.stringify({ level: "info", msg: "probe", holds: longest, peaks }));
});
