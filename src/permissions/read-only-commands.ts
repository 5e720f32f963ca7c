import type { ShellCommand } from "./shell-line.ts";
import type { ShellWord } from "./shell-wrappers.ts";

/** A program that only reads, as long as it keeps to the listed options. */
interface Reader {
  /** Options are listed, not excluded, since any other might write, execute or name a file. */
  options: RegExp;
  /** What its other arguments are, if not files. A search's first one is its pattern. */
  operands?: "text" | "search";
  /** Whether these options make it read the content of files that the line does not name. */
  recursive?: RegExp;
}

const ALWAYS = /(?:)/;

function options(letters: string, long = ""): RegExp {
  return new RegExp(`^(-[${letters}]*\\d*|--(${long}))$`);
}

const SEARCH_OPTIONS = "ignore-case|line-number|count|files-with-matches|fixed-strings|word-regexp|color=\\w+";

const GIT_HISTORY: Reader = {
  options: options(
    "npsUw",
    `cached|staged|stat|shortstat|numstat|name-only|name-status|oneline|graph|all|decorate|reverse|no-color|no-merges|\
check|(format|pretty)=[^G]*|(since|until|author|grep|max-count|date|diff-filter)=.*`,
  ),
  recursive: ALWAYS,
};

const READERS = new Map<string, Reader>(
  Object.entries({
    echo: { options: ALWAYS, operands: "text" },
    true: { options: ALWAYS, operands: "text" },
    false: { options: ALWAYS, operands: "text" },
    pwd: { options: options("LP"), operands: "text" },
    which: { options: options("a"), operands: "text" },
    basename: { options: options(""), operands: "text" },
    dirname: { options: options(""), operands: "text" },
    tr: { options: options("cds"), operands: "text" },
    cd: { options: /^$/ },
    ls: { options: options("1aAdFhilprRsSt", "all|color=\\w+") },
    cat: { options: options("AbenstTv") },
    head: { options: options("cnq") },
    tail: { options: options("cnq") },
    wc: { options: options("clmw") },
    sort: { options: options("fhknruV") },
    cut: { options: /^-(d.?|[cf][\d,-]*)$/ },
    grep: {
      options: options("ABCcEFhHiIlLmnoPqrsvwx", `${SEARCH_OPTIONS}|(include|exclude|exclude-dir)=.*`),
      operands: "search",
      recursive: /(^| )-\w*r/,
    },
    rg: {
      options: options("ABCcFgHiIlmnNoqsStvwx", `${SEARCH_OPTIONS}|hidden|no-heading|(glob|type)=.*`),
      operands: "search",
      recursive: ALWAYS,
    },
    find: {
      options: /^-(i?name|i?path|type|m(ax|in)depth|not|and|or|a|o|prune|print0?|empty|size|m(time|min)|\d+\w?)$/,
    },
    "git status": { options: options("bsu", "short|branch|porcelain(=v\\d)?") },
    "git ls-files": { options: options("cmo", "cached|modified|others|exclude-standard") },
    "git rev-parse": { options: options("", "abbrev-ref|short|show-toplevel|verify"), operands: "text" },
    "git diff": GIT_HISTORY,
    "git log": GIT_HISTORY,
    "git show": GIT_HISTORY,
  } satisfies Record<string, Reader>),
);

/** What a command reads, if it is one of the programs known here. */
export interface ReadOnlyUse {
  files: ShellWord[];
  /** It does nothing but read `files`. */
  plain: boolean;
  recursive: boolean;
}

export function readingOf({ words }: ShellCommand): ReadOnlyUse | undefined {
  const nameLength = words[0]?.value === "git" ? 2 : 1;
  const name = words
    .slice(0, nameLength)
    .map((word) => word.value)
    .join(" ");
  const reader = READERS.get(name);
  if (!reader) return undefined;

  const args = words.slice(nameLength);
  const isOption = (arg: ShellWord): boolean => /^-./s.test(arg.value);
  const operands = args.filter((arg) => !isOption(arg));
  const given = args.filter(isOption).map((arg) => arg.value);
  // After `--`, a word that looks like an option is a file.
  const optionsEndLast = !given.slice(0, -1).includes("--");
  return {
    files: reader.operands === "text" ? [] : operands.slice(reader.operands === "search" ? 1 : 0),
    plain:
      words.every((word) => word.form === "fixed") &&
      optionsEndLast &&
      given.every((option) => option === "--" || reader.options.test(option)) &&
      (name !== "cd" || operands.length === 1),
    recursive: !!reader.recursive?.test(given.join(" ")),
  };
}
