// The shape of each request to the control socket. What a well-shaped value means is for its handler to judge.
import * as z from 'zod/mini';
import english from 'zod/v4/locales/en.js';
import { LONGEST_TIMER_MS } from './calls/rules.ts';
import { type AgentCalls, GRPC_CODES } from './protocol.ts';

type Request<Name extends keyof AgentCalls> = Parameters<AgentCalls[Name]>[0];

const text = z.string();
const maybeText = z.optional(text);
const pod = z.object({ namespace: text, name: text });

const action = z.discriminatedUnion('do', [
  z.object({ do: z.literal('answer'), code: z.enum(GRPC_CODES), message: maybeText }),
  z.object({ do: z.literal('delay'), ms: z.number() }),
  z.object({ do: z.literal('hold') }),
  z.object({ do: z.literal('rewrite'), field: z.array(z.number()), value: z.union([z.number(), text]) }),
]);

const SHAPES: { [Name in keyof AgentCalls]: z.ZodMiniType<Request<Name>> } = {
  run: z.object({
    argv: z.array(text),
    input: maybeText,
    timeoutMs: z.optional(z.number().check(z.gte(0), z.lte(LONGEST_TIMER_MS))),
  }),
  census: z.object({}),
  read: z.object({ from: z.optional(z.object({ segment: text, offset: z.int().check(z.gte(0)) })) }),
  conceal: z.object({ values: z.array(text) }),
  presentDisk: z.object({ path: text, device: text, wwn: maybeText, block: z.optional(z.boolean()) }),
  withdrawDisk: z.object({ wwn: text }),
  arm: z.object({
    id: text,
    methods: z.array(text),
    pod: z.optional(z.extend(pod, { uid: maybeText })),
    volume: maybeText,
    handle: maybeText,
    nodeId: maybeText,
    when: z.enum(['before', 'after']),
    action,
    times: z.optional(z.number()),
    following: maybeText,
  }),
  armCni: z.object({ id: text, command: z.enum(['ADD', 'DEL']), pod }),
  disarm: z.object({ id: maybeText }),
  proxyDrivers: z.object({}),
  setDriver: z.object({ running: z.boolean() }),
};

export function parseRequest(name: keyof AgentCalls, json: string): unknown {
  const { data, error } = SHAPES[name].safeParse(valueOf(json), { error: english().localeError });
  const [issue] = error?.issues ?? [];
  if (issue) throw new Error(`Bad request: ${issue.path.join('.') || 'the body'}: ${issue.message}`);
  return data;
}

function valueOf(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch (cause) {
    throw new Error('Bad request: the body is not JSON', { cause });
  }
}
