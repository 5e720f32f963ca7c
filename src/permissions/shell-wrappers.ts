import { posix } from "node:path";

/** One word of a command. `value` is the word without its quoting, and means little unless `form` is `fixed`. */
export interface ShellWord {
  text: string;
  value: string;
  form: "fixed" | "glob" | "computed";
}

/** What a program such as `timeout` or `sh` is told to run. */
export interface Wrapped {
  commands?: ShellWord[][];
  script?: string;
  /** It may run something that cannot be read from the line. */
  unknown?: boolean;
  /** It changes nothing that a rule would care about, so it needs no rule of its own. */
  transparent?: boolean;
}

/** A program that takes options and then a command. */
interface Prefix {
  /** Options that are one word, and options whose value is the next word. */
  flag?: RegExp;
  valued?: RegExp;
  /** Words between the options and the command. */
  operands?: number;
  transparent?: boolean;
}

const PREFIXES = new Map<string, Prefix>(
  Object.entries({
    timeout: {
      flag: /^(-v|-[sk].+|--(foreground|preserve-status|verbose|signal=.*|kill-after=.*))$/,
      valued: /^(-[sk]|--signal|--kill-after)$/,
      operands: 1,
      transparent: true,
    },
    time: { flag: /^-[pv]$/, transparent: true },
    nice: { flag: /^(-n?-?\d+|--adjustment=.*)$/, valued: /^-n$/, transparent: true },
    stdbuf: { flag: /^-[ioe].+$/, valued: /^-[ioe]$/, transparent: true },
    command: { flag: /^-p$/, transparent: true },
    env: { flag: /^(-i?|-u.+|--unset=.*|--ignore-environment)$/, valued: /^(-u|--unset)$/, transparent: true },
    nohup: { transparent: true },
    builtin: { transparent: true },
    noglob: { transparent: true },
    exec: { transparent: true },
    xargs: {
      flag: /^(-[0rtx]+|-[ILnPd].+|--(null|no-run-if-empty|(max-args|max-procs|delimiter)=.*))$/,
      valued: /^-[ILnPd]$/,
    },
    sudo: { flag: /^(-[EHnk]+|--(user|group)=.*|--preserve-env(=.*)?)$/, valued: /^-[ug]$/ },
    doas: { flag: /^-n$/, valued: /^-u$/ },
    setsid: { flag: /^-[cfw]+$/ },
    ionice: { flag: /^-[cn]\d$/, valued: /^-[cn]$/ },
    flock: { flag: /^-[nsxo]+$/, valued: /^-w$/, operands: 1 },
    strace: { flag: /^-[cfqt]+$/, valued: /^-[eos]$/ },
    busybox: {},
  }),
);

const SHELLS = /^(ba|da|z|k|a)?sh$/;
const UNREADABLE = /^(su|runuser|chroot|nsenter|unshare|parallel|watch|script|alias|hash|enable|fish)$/;
const FIND_ACTIONS = /^-(exec|ok)(dir)?$/;
const SUPPLIED_LATER: ShellWord = { text: "{}", value: "{}", form: "computed" };

/** What the command runs in its turn, if it is a wrapper. */
export function unwrap([name, ...args]: ShellWord[]): Wrapped | undefined {
  if (!name) return undefined;
  const wrapped = unwrapProgram(posix.basename(name.value), args);
  // `./timeout` may be any program, so it needs a rule of its own.
  return wrapped && name.value.includes("/") ? { ...wrapped, transparent: false } : wrapped;
}

function unwrapProgram(program: string, args: ShellWord[]): Wrapped | undefined {
  if (program === "command" && /^-[vV]$/.test(args[0]?.value ?? "")) return undefined;
  if (program === "xargs") return unwrapXargs(args);
  if (program === "find") return unwrapFind(args);
  if (program === "eval") return scriptOf(args);
  if (program === "trap") return scriptOf(args.filter((arg) => arg.value !== "--").slice(0, 1));
  if (SHELLS.test(program)) return unwrapShell(args);
  if (UNREADABLE.test(program)) return { unknown: true };
  return unwrapPrefix(program, args);
}

function unwrapPrefix(program: string, args: ShellWord[]): Wrapped | undefined {
  const prefix = PREFIXES.get(program);
  if (!prefix) return undefined;
  let at = 0;
  for (let option = args[0]?.value; option?.startsWith("-"); option = args[at]?.value) {
    at += prefix.valued?.test(option) ? 2 : 1;
    if (option === "--") break;
    if (!prefix.valued?.test(option) && !prefix.flag?.test(option)) return { unknown: true };
  }
  at += prefix.operands ?? 0;
  const command = args.slice(at);
  if (command.length === 0) return undefined;
  const unknown = args.slice(0, at).some((arg) => arg.form !== "fixed") || command[0]?.value.startsWith("-");
  return { commands: [command], transparent: prefix.transparent, unknown };
}

function unwrapXargs(args: ShellWord[]): Wrapped | undefined {
  const wrapped = unwrapPrefix("xargs", args);
  const command = wrapped?.commands?.[0];
  if (!command) return wrapped;
  const options = args.slice(0, -command.length).map((arg) => arg.value);
  const at = options.findLastIndex((option) => option.startsWith("-I"));
  const placeholder = at < 0 ? undefined : options[at]?.slice(2) || options[at + 1];
  const filled = placeholder ? withPlaceholder(command, placeholder) : [...command, SUPPLIED_LATER];
  return { ...wrapped, commands: [filled], transparent: options.length === 0 };
}

function unwrapFind(args: ShellWord[]): Wrapped {
  const commands: ShellWord[][] = [];
  let command: ShellWord[] | undefined;
  for (const arg of args) {
    if (!command) {
      if (FIND_ACTIONS.test(arg.value)) commands.push([]);
      command = FIND_ACTIONS.test(arg.value) ? commands.at(-1) : undefined;
    } else if (arg.value === ";" || (arg.value === "+" && command.at(-1)?.value === "{}")) command = undefined;
    else command.push(arg);
  }
  return { commands: commands.map((words) => withPlaceholder(words, "{}")) };
}

function withPlaceholder(words: ShellWord[], placeholder: string): ShellWord[] {
  return words.map((word) => (word.value.includes(placeholder) ? { ...word, form: "computed" } : word));
}

function unwrapShell(args: ShellWord[]): Wrapped | undefined {
  let at = 0;
  let options = "";
  for (let option = args[0]?.value; option && /^[-+]/.test(option); option = args[at]?.value) {
    if (option === "--version") return undefined;
    if (!/^-[celuxv]*o?$/.test(option)) return { unknown: true };
    options += option;
    at += option.endsWith("o") ? 2 : 1;
  }
  const operand = args[at];
  if (!operand || args.slice(0, at + 1).some((arg) => arg.form !== "fixed")) return { unknown: true };
  if (options.includes("c")) return { script: operand.value, transparent: !options.includes("l") };
  // A script file is a program like any other, unless it is really the shell's input.
  return /^\/(dev|proc)\//.test(operand.value) ? { unknown: true } : undefined;
}

function scriptOf(words: ShellWord[]): Wrapped {
  if (words.some((word) => word.form !== "fixed")) return { unknown: true };
  return {
    script: words
      .map((word) => word.value)
      .join(" ")
      .replace(/^-- /, ""),
  };
}
