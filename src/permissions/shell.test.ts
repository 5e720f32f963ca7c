import { expect, test } from "vitest";
import { bash, callerOf, NO_SANDBOX, verdict } from "./permissions.fixture.ts";
import { pathsNamed } from "./shell-files.ts";

test.each([
  "ls && git push",
  "echo $(git push)",
  'echo "`git push`"',
  "cat <(git push)",
  "cat <<E\n$(git push)\nE",
  "echo ${a:-$(git push)}",
  "f() { git push; }",
  "g'i't  \"push\"",
  "\\git $'\\x70ush'",
  "A=1 /usr/bin/git -C sub push origin",
  "timeout -s KILL 5 nice -n 3 git push",
  "env -i A=1 git push",
  "sudo -u me git push",
  "ls | xargs -n 1 git push",
  "bash -euo pipefail -c 'ls; sh -c \"git push\"'",
  "find . -exec ls {} + -exec git push \\;",
  "eval git push",
  "trap 'git push' EXIT",
  "ls; cat a|sh",
  "echo a > dist/x",
  "cd dist && echo a >> x",
  "cat sub/.env",
  "wc < .env",
])("a deny rule catches %j, in every mode", (command) => {
  const deny = ["Bash(git push*)", "Bash(cat * | sh)", "Edit(dist/**)", "Read(.env)"];
  expect(verdict(bash(command), { deny })).toBe("deny");
  expect(verdict(bash(command), { deny, mode: "bypassPermissions" })).toBe("deny");
});

test.each([
  "$g push",
  "git $p",
  "git pus{h,}",
  "gi? push",
  "echo push | xargs git",
  "sh",
  'eval "$a"',
  "env -S 'git push'",
  "a='b[$(git push)]'; echo $((a))",
])("%j asks only if a deny rule might apply", (command) => {
  expect(verdict(bash(command), { deny: ["Bash(git push*)"] })).toBe("ask");
  expect(verdict(bash(command), { role: { disallowedTools: ["Bash(git push*)"] } })).toBe("ask");
  expect(verdict(bash(command))).toBe("allow");
});

test.each([
  "npm test 2>&1 | tail -n 5",
  "echo git push",
  "git add $f",
  "npm test > /tmp/log",
  "echo $((1+2))",
  "for f in *.ts; do wc $f; done",
  "cat > a <<'E'\n$(git push)\nE",
])("%j runs in the sandbox beside a deny rule", (command) =>
  expect(verdict(bash(command), { deny: ["Bash(git push*)"] })).toBe("allow"),
);

test.each(["echo 'a", "if ls; then", "echo $(ls |)", `${"$(".repeat(3000)}ls${")".repeat(3000)}`])(
  "a line that cannot be parsed asks (%#)",
  (command) => {
    expect(verdict(bash(command))).toBe("ask");
  },
);

test.each([
  ["npm test", "allow"],
  ["CI=1 npm test -- -t 'a b' > out.log", "allow"],
  ["cd sub && timeout 5 npm test | tail -5", "allow"],
  ["sh -c 'npm test'", "allow"],
  ["npm tests", "ask"],
  ["npm test; rm a", "ask"],
  ["npm test $(rm a)", "ask"],
  ["./timeout 5 npm test", "ask"],
  ["sudo npm test", "ask"],
  ["NODE_OPTIONS=-r./a npm test", "ask"],
  ["env PATH=. npm test", "ask"],
  ["PATH=.; npm test", "ask"],
  ["for PATH in .; do npm test; done", "ask"],
  ["npm test > ~/.bashrc", "ask"],
  ["npm test > .git/config", "ask"],
  ["cd .git && npm test > config", "ask"],
  ["npm test > $f", "ask"],
  ["npm test < /etc/hosts", "ask"],
])("with Bash(npm test:*) and no sandbox, %j is %s", (command, expected) => {
  expect(verdict(bash(command), { ...NO_SANDBOX, allow: ["Bash(npm test:*)"] })).toBe(expected);
});

test.each([
  "ls -la src",
  "cat a | grep -n /api/ | sort",
  "git status -s",
  "git diff HEAD -- a",
  "rg -n x src",
  "find . -name '*.ts' 2>/dev/null",
])("%j is plainly read-only", (command) =>
  expect(verdict(bash(command), { ...NO_SANDBOX, mode: "plan" })).toBe("allow"),
);

test.each([
  "sort -o a b",
  "find . -delete",
  "rg --pre x y",
  "git diff --output=a",
  "git -c a=b status",
  "cd sub && git status",
  "echo a > b",
  "./ls",
  "cat /etc/hosts",
  "cat ~/a",
  "cat link/../a",
  "cat *",
  "cd; ls",
  "cd -; ls",
  "grep - /etc/hosts",
  "grep -f/etc/hosts a",
  "grep -R a .",
  "echo $(< /etc/hosts)",
  "ls | xargs cat",
])("%j does not run unasked without a sandbox", (command) => expect(verdict(bash(command), NO_SANDBOX)).toBe("ask"));

test("a recursive search without a sandbox asks where files are denied", () => {
  expect(verdict(bash("grep -r key ."), { ...NO_SANDBOX, deny: ["Read(.env)"] })).toBe("ask");
});

test("symlinks among a command's files count once the caller has located them", () => {
  expect(pathsNamed("cat a > ~/b", callerOf())).toEqual(["/home/u/b", "/home/u/app/a"]);
  expect(verdict(bash("cat a", { realPaths: { "/home/u/app/a": "/etc/hosts" } }), NO_SANDBOX)).toBe("ask");
});

test("the network and leaving the sandbox need rules of their own", () => {
  const allow = ["Bash"];
  expect(verdict(bash("npm i", { network: true }), { allow })).toBe("ask");
  expect(verdict(bash("npm i", { network: true }), { allow: ["Network"] })).toBe("allow");
  expect(verdict(bash("npm i; curl a", { network: true }), { allow: ["Network(npm i:*)"] })).toBe("ask");
  expect(verdict(bash("ls", { unsandboxed: true }), { allow: ["Bash", "Network", "*"] })).toBe("ask");
  expect(verdict(bash("ls", { unsandboxed: true }), { allow: ["Unsandboxed"], deny: ["Network"] })).toBe("deny");
});
