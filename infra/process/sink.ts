import * as z from 'zod';
import { Sink, type SinkOptions } from '../../eventing/http/sink.js';
import { UsageError } from '../../eventing/support/errors.js';

const CORE_ATTRIBUTES = /^(id|source|specversion|type|data|datacontenttype|dataschema|subject|time)$/;
const extensionName = z.string().refine((name) => /^[a-z0-9]+$/.test(name) && !CORE_ATTRIBUTES.test(name));
const overrides = z.object({ extensions: z.record(extensionName, z.string()).nullish() }).nullable();

/** The sink at `url`, or else the one that Knative has bound to this pod. `option` is what the user gave `url` as. */
export function sinkAt(url: string | undefined, option: string, options: SinkOptions = {}): Sink | undefined {
  const { K_SINK, K_CE_OVERRIDES, K_CA_CERTS } = process.env;
  const text = url ?? K_SINK;
  if (!text) return undefined;
  if (!/^https?:\/\//.test(text) || !URL.canParse(text)) {
    throw new UsageError(
      `The sink must be a URL such as http://127.0.0.1:8080, not "${text}". Check ${option} and K_SINK.`,
    );
  }
  const ca = K_CA_CERTS === '' ? undefined : K_CA_CERTS;
  return new Sink(new URL(text), { ...options, extensions: parseExtensions(K_CE_OVERRIDES), ca });
}

function parseExtensions(text: string | undefined): Record<string, string> {
  try {
    return (text ? overrides.parse(JSON.parse(text))?.extensions : undefined) ?? {};
  } catch (cause) {
    throw new UsageError(
      'K_CE_OVERRIDES must be JSON such as {"extensions":{"hub":"east"}}. Names hold lowercase letters and digits, ' +
        "and are not CloudEvents' own, such as type.",
      { cause },
    );
  }
}
