import { useMutation } from "@tanstack/react-query";
import { Download, File, FileText, FolderOpen } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { request } from "../api/client.ts";
import { useAll, useOne } from "../api/queries.ts";
import type { Deliverable, Preview } from "../api/shapes.ts";
import { useParameter } from "../ui/address.ts";
import { Code } from "../ui/code.tsx";
import { revealed, sizeOf } from "../ui/format.ts";
import { Markdown } from "../ui/markdown.tsx";
import { Callout, Empty, Loaded } from "../ui/states.tsx";
import { Ago } from "../ui/time.tsx";
import { useMore } from "../ui/use-more.tsx";
import { TaskLink, useTeam, Who } from "./team.tsx";

export function DeliverablesTab(): ReactNode {
  const query = useAll<Deliverable>(`${useTeam().path}/deliverables`);
  const [path, withFile] = useParameter("file");
  const files = query.data ?? [];
  const [shown, more] = useMore(files, 100);
  const chosen = path ? files.find((file) => file.path === path) : files[0];
  return (
    <Loaded query={query}>
      {() =>
        files.length ? (
          <div className="split">
            <nav className="picker" aria-label="Deliverables">
              {shown.map((file) => (
                <Link
                  key={file.id}
                  href={withFile(file.path)}
                  title={file.path}
                  aria-current={file === chosen ? "true" : undefined}
                >
                  <FileText />
                  <span className="clipped">{revealed(file.path)}</span>
                  <small>{sizeOf(file.size)}</small>
                </Link>
              ))}
              {more}
            </nav>
            {chosen ? (
              <FilePane key={chosen.id} file={chosen} />
            ) : (
              <Empty icon={File} title="Not among the deliverables">
                No member has delivered {path}.
              </Empty>
            )}
          </div>
        ) : (
          <Empty icon={FolderOpen} title="No deliverables yet">
            Files that any member writes appear here.
          </Empty>
        )
      }
    </Loaded>
  );
}

function FilePane({ file }: { file: Deliverable }): ReactNode {
  const path = `${useTeam().path}/deliverables/${file.id}`;
  const preview = useOne<Preview>(`${path}/preview`);
  const download = useMutation({ mutationFn: () => save(path, file.path.split("/").at(-1) ?? "") });
  return (
    <section className="card framed file" aria-label="Preview">
      <div className="pane-head">
        <h2 className="clipped">{revealed(file.path)}</h2>
        {file.session_id && (
          <span className="extra">
            <Who id={file.session_id} />
          </span>
        )}
        {file.task_id && <TaskLink id={file.task_id} />}
        <small className="extra">
          <Ago time={file.modified_at} />
        </small>
        <button type="button" className="button" aria-busy={download.isPending} onClick={() => download.mutate()}>
          <Download />
          Download
        </button>
      </div>
      {download.error && <Callout tone="bad">{download.error.message}</Callout>}
      <Loaded query={preview}>{(content) => <Content path={file.path} preview={content} />}</Loaded>
    </section>
  );
}

function Content({ path, preview }: { path: string; preview: Preview }): ReactNode {
  if (preview.kind === "binary")
    return (
      <Empty icon={File} title="No preview">
        Download this file to open it.
      </Empty>
    );
  if (preview.kind === "image") return <img src={preview.data_url} alt={path} />;
  return (
    <>
      {preview.truncated && <Callout tone="neutral">This is only the start. The download has all of it.</Callout>}
      {/\.(md|markdown)$/i.test(path) ? <Markdown text={preview.text} /> : <Code text={preview.text} />}
    </>
  );
}

/** A plain link cannot carry the key. */
async function save(path: string, name: string): Promise<void> {
  const href = URL.createObjectURL(await (await request(path)).blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
