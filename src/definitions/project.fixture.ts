import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { loadProject, type ProjectOptions } from "./project.ts";

type Files = Record<string, string | Buffer | object>;

/** A scratch folder with a home (`home/`) and a project (`work/`). Objects are written as JSON. */
export function machine(files: Files = {}) {
  const top = realpathSync(mkdtempSync(join(tmpdir(), "teamloom-definitions-")));
  onTestFinished(() => rmSync(top, { recursive: true, force: true }));
  const place = { cwd: join(top, "work"), userHome: join(top, "home"), stateHome: join(top, "home/.teamloom") };
  mkdirSync(place.cwd);
  mkdirSync(place.userHome);

  function prepared(name: string) {
    mkdirSync(dirname(join(top, name)), { recursive: true });
    return join(top, name);
  }

  function write(more: Files) {
    for (const [name, content] of Object.entries(more)) {
      writeFileSync(
        prepared(name),
        typeof content === "string" || Buffer.isBuffer(content) ? content : JSON.stringify(content),
      );
    }
  }

  async function load(options: Partial<ProjectOptions> = {}) {
    const project = await loadProject({ ...place, trust: "recorded", ...options });
    const lines = (list: typeof project.problems) =>
      list.map(({ path, message }) => `${path}: ${message}`.replaceAll(`${top}/`, ""));
    return {
      ...project.definitions,
      settings: project.settings,
      problems: lines(project.problems),
      untrusted: lines(project.untrusted),
    };
  }

  write(files);
  return {
    top,
    place,
    write,
    load,
    link: (name: string, target: string) => symlinkSync(join(top, target), prepared(name)),
  };
}

export function agent(name: string, ...header: string[]) {
  return ["---", `name: ${name}`, "description: Does things.", ...header, "---", `You are ${name}.`].join("\n");
}
