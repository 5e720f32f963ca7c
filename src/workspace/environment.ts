export type Environment = Record<string, string | undefined>;

/** Variables that name certificates to trust. The sandbox shows what they point at. */
export const CERTIFICATE_VARIABLES = [
  "SSL_CERT_FILE",
  "SSL_CERT_DIR",
  "NODE_EXTRA_CA_CERTS",
  "REQUESTS_CA_BUNDLE",
  "CURL_CA_BUNDLE",
  "GIT_SSL_CAINFO",
  "CARGO_HTTP_CAINFO",
  "PIP_CERT",
];

/** Variables that say where a toolchain is installed. The sandbox shows what they point at. */
export const TOOLCHAIN_VARIABLES = ["JAVA_HOME", "GOROOT", "RUSTUP_HOME", "DOTNET_ROOT", "PLAYWRIGHT_BROWSERS_PATH"];

const ALLOWED = namePattern([
  "PATH HOME USER LOGNAME SHELL TMPDIR TZ LANG LANGUAGE LC_* CI NODE_ENV",
  "NVM_DIR VOLTA_HOME PNPM_HOME PYENV_ROOT PYENV_VERSION RBENV_ROOT RBENV_VERSION ASDF_DIR ASDF_DATA_DIR",
  "VIRTUAL_ENV CONDA_PREFIX PYTHONPATH GOPATH GOFLAGS CARGO_HOME RUSTUP_TOOLCHAIN GEM_HOME GEM_PATH",
  "CC CXX PKG_CONFIG_PATH SDKROOT DEVELOPER_DIR",
  ...TOOLCHAIN_VARIABLES,
  ...CERTIFICATE_VARIABLES,
]);
const PROXIES = /^(https?|all|no)_proxy$/i;
const REGISTRIES = /^(npm_config_registry|PIP_INDEX_URL|PIP_TRUSTED_HOST|UV_(DEFAULT_INDEX|INDEX_URL)|GOPROXY)$/i;
const PROVIDER_KEYS =
  /^(ANTHROPIC|OPENAI|GOOGLE|GEMINI|OPENROUTER|OLLAMA|TEAMLOOM)_(\w+_)?(API_KEY|AUTH_TOKEN|CUSTOM_HEADERS)$/i;

/** Nobody sits at a command's terminal. */
const UNATTENDED = { TERM: "dumb", NO_COLOR: "1", PAGER: "cat", GIT_PAGER: "cat", GIT_TERMINAL_PROMPT: "0" };

/** What a command inherits of `env`: an allow-list, plus the names in `passEnv`, and never a provider's key. */
export function inheritedEnvironment(env: Environment, passEnv: string[], network: boolean): Record<string, string> {
  const passed = namePattern(passEnv);
  const variables = Object.entries(env).filter((entry): entry is [string, string] => entry[1] !== undefined);
  // A short stand-in for a key, such as "none", would match values that have nothing to do with it.
  const keys = variables.filter(([name, key]) => PROVIDER_KEYS.test(name) && key.length >= 12).map(([, key]) => key);
  const inherited = variables.filter(([name, value]) => {
    if (PROVIDER_KEYS.test(name) || keys.some((key) => value.includes(key))) return false;
    if (ALLOWED.test(name) || passed.test(name)) return true;
    return network && (PROXIES.test(name) || (REGISTRIES.test(name) && !hasCredentials(value)));
  });
  return { PATH: "/usr/local/bin:/usr/bin:/bin", ...UNATTENDED, ...Object.fromEntries(inherited) };
}

export function hasCredentials(url: string): boolean {
  return /\/\/[^/\s]*@/.test(url);
}

/** Matches names that are given apart or with spaces between, where `*` stands for any text. */
function namePattern(names: string[]): RegExp {
  const alternatives = names.join(" ").replace(/[^\w* ]/g, "\\$&");
  return new RegExp(`^(${alternatives.replaceAll("*", ".*").replaceAll(" ", "|")})$`);
}

/**
 * Hands variables to a command without the programs that confine it seeing them, since a name such as `LD_PRELOAD`
 * would steer those. They travel under other names, and not as arguments, which any user of the machine can read.
 */
export function setInside(variables: Record<string, string>): { argv: string[]; env: Record<string, string> } {
  const entries = Object.entries(variables);
  const odd = entries.find(([name]) => !/^[A-Za-z_]\w*$/.test(name));
  if (odd) throw new Error(`"${odd[0]}" cannot be the name of a variable.`);
  const steps = entries.map(([name]) => `export ${name}="$TEAMLOOM_SET_${name}"; unset TEAMLOOM_SET_${name}; `);
  return {
    argv: entries.length ? ["/bin/sh", "-c", `${steps.join("")}exec "$@"`, "teamloom"] : [],
    env: Object.fromEntries(entries.map(([name, value]) => [`TEAMLOOM_SET_${name}`, value])),
  };
}
