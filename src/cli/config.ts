import Type from "typebox";
import { SANDBOX } from "../accounts/routes.ts";
import { MIN_RETENTION_DAYS } from "../operations/retention.ts";
import { type ConfiguredProvider, type ProviderType, SettingError } from "../providers/provider.ts";
import { sandbox } from "../providers/sandbox/index.ts";
import { PROVIDER_TYPES } from "../providers/types.ts";
import { InputError } from "../support/input-error.ts";
import { AddressGuard, isNetwork } from "../webhooks/address-guard.ts";
import { readConfigFile } from "./config-file.ts";
import { type Environment, readSection, readSettings, refuseUnknown } from "./settings.ts";

const whole = (minimum: number, maximum: number) =>
  Type.Optional(
    Type.Integer({ minimum, maximum, description: `a whole number from ${minimum} to ${maximum}` }),
  );

const CallSettings = Type.Object({
  concurrency: whole(1, 10_000),
  timeoutMs: whole(100, 600_000),
  ratePerSecond: Type.Optional(
    Type.Number({ minimum: 0.001, maximum: 1e6, description: "a number above zero" }),
  ),
});

const SECTIONS = {
  accept: Type.Object({
    duplicateWaitMs: whole(0, 60_000),
    maxPending: whole(1, 1_000_000),
    maxConnections: whole(1, 1_000_000),
  }),
  webhooks: Type.Object({
    allowNetworks: Type.Optional(Type.Array(Type.String(), { description: "a list of networks" })),
  }),
  retention: Type.Object({ days: whole(MIN_RETENTION_DAYS, 10_000) }),
  signup: Type.Object({ perDay: whole(0, 100_000) }),
};

interface DeclaredProvider {
  readonly type: ProviderType;
  readonly section: Readonly<Record<string, unknown>>;
}

export function loadConfig(path: string | undefined): Config {
  return new Config(readConfigFile(path), process.env);
}

/** The configuration. Values are read on demand, so most commands need no provider's secret. */
export class Config {
  readonly providers = new Map<string, DeclaredProvider>();
  readonly #top: Record<string, unknown>;
  readonly #env: Environment;

  constructor(contents: unknown, env: Environment) {
    const top = readSection("The configuration", contents);
    refuseUnknown("", top, ["providers", ...Object.keys(SECTIONS)]);
    this.#env = env;
    this.#top = top;
    for (const [name, schema] of Object.entries(SECTIONS)) {
      refuseUnknown(`${name}.`, readSection(name, top[name]), Object.keys(schema.properties));
    }
    for (const [name, section] of Object.entries(readSection("providers", top.providers))) {
      this.providers.set(name, declareProvider(name, section));
    }
  }

  settings() {
    return {
      accept: {
        duplicateWaitMs: 2000,
        maxPending: 10_000,
        maxConnections: 12_000,
        ...this.#read("accept"),
      },
      retentionDays: this.#read("retention").days ?? MIN_RETENTION_DAYS,
      signUpsPerDay: this.#read("signup").perDay ?? 0,
    };
  }

  addressGuard(): AddressGuard {
    const { allowNetworks = [] } = this.#read("webhooks");
    if (allowNetworks.every(isNetwork)) return new AddressGuard(allowNetworks);
    throw new InputError(
      "webhooks.allowNetworks must hold networks like 10.0.0.0/8 or 127.0.0.1/32.",
    );
  }

  createProviders(publicUrl: string | undefined): ConfiguredProvider[] {
    const created = [...this.providers].map(([name, { type, section }]) => {
      const path = `providers.${name}`;
      const bounds = readSettings(path, CallSettings, section, this.#env);
      const settings = readSettings(path, type.settings, section, this.#env);
      try {
        const callbackUrl = publicUrl && `${publicUrl}/callbacks/${name}`;
        const provider = type.create(settings, { callbackUrl });
        return { name, type, provider, concurrency: 64, timeoutMs: 30_000, ...bounds };
      } catch (error) {
        if (!(error instanceof SettingError)) throw error;
        throw new InputError(`${path}.${error.setting} ${error.message}.`);
      }
    });
    return [sandbox, ...created];
  }

  #read<Name extends keyof typeof SECTIONS>(name: Name) {
    return readSettings(name, SECTIONS[name], readSection(name, this.#top[name]), this.#env);
  }
}

function declareProvider(name: string, written: unknown): DeclaredProvider {
  const path = `providers.${name}`;
  if (name === SANDBOX) throw new InputError(`${path} is built in. Choose another name.`);
  if (!/^[\w-]{1,64}$/.test(name)) {
    throw new InputError(`${path}: a provider's name is up to 64 letters, digits, - and _.`);
  }
  const section = readSection(path, written);
  const type = PROVIDER_TYPES.get(String(section.type));
  if (!type) {
    throw new InputError(`${path}.type must be one of: ${[...PROVIDER_TYPES.keys()].join(", ")}.`);
  }
  const known = Object.keys({ ...type.settings.properties, ...CallSettings.properties });
  refuseUnknown(`${path}.`, section, ["type", ...known]);
  return { type, section };
}
