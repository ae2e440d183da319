import type { IncomingMessage, ServerResponse } from "node:http";
import { Agent, createServer, request as forward } from "node:https";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { type Access, writeAccess } from "../control-plane/access.ts";
import type { ControlPlane } from "../control-plane/control-plane.ts";
import { waitFor } from "../control-plane/wait.ts";
import { describeRequest, type Match, matches, type SeenRequest } from "./requests.ts";

/** A fault that is in force. */
export interface Fault {
  /** The requests that it has caught. */
  caught: SeenRequest[];
  /** Resolves with the first of them. */
  reached(): Promise<SeenRequest>;
  /** Ends it. Held requests and answers go on their way. */
  lift(): void;
}

/** How many requests a fault catches. Default: all, until it is lifted. */
interface Times {
  times?: number;
}

/** A TLS proxy in front of the API server. Its `kubeConfig` and `kubeconfigPath` lead through it. */
export interface FaultProxy extends Access {
  /** The chosen requests so far, oldest first. */
  requests(match?: Match): SeenRequest[];
  /** Answers in the API server's place, with a Status or with `body`. Default: 429. */
  refuse(match: Match, answer?: Times & { status?: number; retryAfterSeconds?: number; body?: string }): Fault;
  /** Keeps requests from the API server until lifted. One whose client has given up by then is dropped. */
  hold(match: Match, options?: Times): Fault;
  /** Lets requests take effect, and keeps their answers back until lifted. */
  holdAnswer(match: Match, options?: Times): Fault;
  /** Lets requests take effect, and cuts the connection in place of the answer. */
  loseAnswer(match: Match, options?: Times): Fault;
  /** Cuts the connection without passing the request on. */
  reset(match: Match, options?: Times): Fault;
  /** Passes the chosen watches' events one at a time, `everyMs` apart, so that a backlog builds up. */
  slowWatches(match: Match, everyMs: number): Fault;
  /** Makes open and new watches deliver nothing and never end. Those that it caught stay dead after it is lifted. */
  silenceWatches(match?: Match): Fault;
  /** Cuts open watches, and tells how many. */
  dropWatches(match?: Match): number;
  /** Ends open watches with a 410 event, and tells how many. */
  expireWatches(match?: Match): number;
  /** Lifts every fault. */
  heal(): void;
  /** The control plane's `stop` calls it. */
  stop(): Promise<void>;
}

type Effect =
  | { kind: "hold" | "hold-answer" | "lose-answer" | "reset" | "silence" }
  | { kind: "slow"; everyMs: number }
  | { kind: "refuse"; status: number; retryAfterSeconds?: number; body?: string };
type Rule = Fault & { match: Match; left: number; effect: Effect; lifted: Promise<void> };
type OpenWatch = { seen: SeenRequest; response: ServerResponse; mute(): void };

const statusObject = (code: number) => ({
  kind: "Status",
  apiVersion: "v1",
  metadata: {},
  status: "Failure",
  message: `the testbed's proxy answered ${code}`,
  code,
});

/** Starts a proxy on loopback. Clients of it act as `identity`; by default, as the administrator. */
export async function startProxy(plane: ControlPlane, identity: Access = plane): Promise<FaultProxy> {
  const agent = new Agent({ keepAlive: true, ca: plane.tls.cert });
  const log: SeenRequest[] = [];
  const rules = new Set<Rule>();
  const watches = new Set<OpenWatch>();

  function addRule(match: Match, effect: Effect, { times = Number.POSITIVE_INFINITY }: Times = {}): Rule {
    let release = () => {};
    const rule: Rule = {
      match,
      effect,
      left: times,
      caught: [],
      lifted: new Promise((resolve) => {
        release = resolve;
      }),
      reached: () => waitFor(`a request to ${effect.kind}`, () => rule.caught[0], { everyMs: 5 }),
      lift() {
        rules.delete(rule);
        release();
      },
    };
    rules.add(rule);
    return rule;
  }

  async function relayWatch(seen: SeenRequest, answer: IncomingMessage, response: ServerResponse) {
    let muted = false;
    const mute = () => {
      muted = true;
    };
    const watch = { seen, response, mute };
    watches.add(watch);
    response.on("close", () => watches.delete(watch)).flushHeaders();
    let partial = "";
    try {
      for await (const chunk of answer.setEncoding("utf8")) {
        const lines = (partial + chunk).split("\n");
        partial = lines.pop() ?? "";
        for (const line of lines) {
          for (const { effect, match, lifted } of rules) {
            if (effect.kind !== "slow" || !matches(match, seen)) continue;
            await Promise.race([lifted, new Promise((resolve) => setTimeout(resolve, effect.everyMs))]);
          }
          if (!muted && !response.destroyed) response.write(`${line}\n`);
        }
      }
      if (!muted) response.end();
    } catch {
      if (!muted) response.destroy();
    }
  }

  async function handle(request: IncomingMessage, response: ServerResponse) {
    const { method = "GET", url = "/", headers, socket } = request;
    const body = await buffer(request);
    const seen = describeRequest(method, url, body.toString(), socket.remotePort ?? 0);
    log.push(seen);
    const rule = [...rules].find(
      ({ effect, left, match }) => effect.kind !== "slow" && left > 0 && matches(match, seen),
    );
    const effect = rule?.effect;
    if (rule) rule.left--;
    // A fault on the answer is reached only once the request has taken effect.
    const onAnswer = effect?.kind === "hold-answer" || effect?.kind === "lose-answer";
    if (!onAnswer) rule?.caught.push(seen);
    if (effect?.kind === "reset") return void response.destroy();
    if (effect?.kind === "silence") return response.writeHead(200).flushHeaders();
    if (effect?.kind === "refuse") {
      if (effect.retryAfterSeconds) response.setHeader("retry-after", effect.retryAfterSeconds);
      return void response.writeHead(effect.status).end(effect.body ?? JSON.stringify(statusObject(effect.status)));
    }
    if (effect?.kind === "hold") await rule?.lifted;
    if (response.destroyed) return;

    const answer = await new Promise<IncomingMessage>((resolve, reject) => {
      forward(plane.server + url, { method, headers, agent }, resolve)
        .on("error", reject)
        .end(body);
    });
    seen.status = answer.statusCode;
    if (onAnswer) rule?.caught.push(seen);
    if (effect?.kind === "hold-answer") await rule?.lifted;
    if (effect?.kind === "lose-answer") response.destroy();
    if (response.destroyed) return void answer.destroy();
    response.on("close", () => answer.destroy()).writeHead(answer.statusCode ?? 502, answer.headers);
    if (seen.verb === "watch" && seen.status === 200) return relayWatch(seen, answer, response);
    answer.on("error", () => response.destroy()).pipe(response);
  }

  const server = createServer({ ...plane.tls, keepAliveTimeout: 90_000 }, (request, response) => {
    handle(request, response).catch(() => response.destroy());
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  const eachWatch = (match: Match, act: (watch: OpenWatch) => void) => {
    const chosen = [...watches].filter(({ seen }) => matches(match, seen));
    for (const watch of chosen) {
      watches.delete(watch);
      watch.mute();
      act(watch);
    }
    return chosen.length;
  };
  const heal = () => {
    for (const rule of rules) rule.lift();
  };
  async function stop() {
    const closed = new Promise((resolve) => server.close(resolve));
    server.closeAllConnections();
    await closed;
    heal();
    agent.destroy();
  }
  plane.onStop(stop);
  const expired = `${JSON.stringify({ type: "ERROR", object: { ...statusObject(410), reason: "Expired" } })}\n`;

  return {
    ...writeAccess(
      plane.folder,
      `https://127.0.0.1:${(server.address() as AddressInfo).port}`,
      plane.tls.cert,
      identity.token,
    ),
    requests: (match = {}) => log.filter((seen) => matches(match, seen)),
    refuse: (match, { times, status = 429, ...answer } = {}) =>
      addRule(match, { kind: "refuse", status, ...answer }, { times }),
    hold: (match, options) => addRule(match, { kind: "hold" }, options),
    holdAnswer: (match, options) => addRule(match, { kind: "hold-answer" }, options),
    loseAnswer: (match, options) => addRule(match, { kind: "lose-answer" }, options),
    reset: (match, options) => addRule(match, { kind: "reset" }, options),
    slowWatches: (match, everyMs) => addRule(match, { kind: "slow", everyMs }),
    silenceWatches(match = {}) {
      const rule = addRule((seen) => seen.verb === "watch" && matches(match, seen), { kind: "silence" });
      eachWatch(match, ({ seen }) => rule.caught.push(seen));
      return rule;
    },
    dropWatches: (match = {}) => eachWatch(match, ({ response }) => response.destroy()),
    expireWatches: (match = {}) => eachWatch(match, ({ response }) => response.end(expired)),
    heal,
    stop,
  };
}
