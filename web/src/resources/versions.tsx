import type { ReactNode } from "react";
import { useAll } from "../api/queries.ts";
import type { Agent, Environment } from "../api/shapes.ts";
import { Diff } from "../ui/diff.tsx";
import { Loaded } from "../ui/states.tsx";
import { Ago } from "../ui/time.tsx";
import { useMore } from "../ui/use-more.tsx";

type Version = Agent | Environment;

/** What each version of an agent or an environment changed. */
export function Versions({ path }: { path: string }): ReactNode {
  const query = useAll<Version>(`${path}/versions`);
  const versions = query.data?.toSorted((a, b) => b.version - a.version) ?? [];
  const [shown, more] = useMore(versions, 10);
  return (
    <Loaded query={query}>
      {() => (
        <>
          {shown.map((version, index) => (
            <section key={version.version} className="stack tight">
              <h2>
                Version {version.version}{" "}
                <small>
                  <Ago time={version.updated_at} />
                </small>
              </h2>
              <div className="card framed">
                <Diff before={textOf(versions[index + 1])} after={textOf(version)} />
              </div>
            </section>
          ))}
          {more}
        </>
      )}
    </Loaded>
  );
}

function textOf(stored?: Version): string {
  if (!stored) return "";
  const { id, version, created_at, updated_at, host_fields, ...definition } = stored;
  return JSON.stringify(definition, null, 2);
}
