import { Gavel } from "lucide-react";
import type { ReactNode } from "react";
import type { Post } from "../api/shapes.ts";
import { TaskLink, useTeam, Who } from "../session/team.tsx";
import { Markdown } from "../ui/markdown.tsx";
import { Ago } from "../ui/time.tsx";
import { useMore } from "../ui/use-more.tsx";

/** The newest decision of the session's own board is the one that stands. */
export function Decision({ posts }: { posts: Post[] }): ReactNode {
  const { members } = useTeam();
  const decision = posts.findLast((post) => post.kind === "decision" && members.get(post.board_id)?.kind === "root");
  if (!decision) return null;
  return (
    <section className="card padded highlighted good stack tight" aria-label="Decision">
      <h2 className="with-icon">
        <Gavel className="toned" />
        Decision
        {decision.task_ids.map((id) => (
          <TaskLink key={id} id={id} />
        ))}
        <small>
          <Ago time={decision.created_at} />
        </small>
      </h2>
      <Markdown text={decision.text} />
    </section>
  );
}

export function Posts({ posts }: { posts: Post[] }): ReactNode {
  return (
    <div className="results">
      <PostList title="Notices" posts={posts.filter(({ kind }) => kind === "notice")} />
      <PostList title="Recommendations" posts={posts.filter(({ kind }) => kind === "recommendation")} />
    </div>
  );
}

function PostList({ title, posts }: { title: string; posts: Post[] }): ReactNode {
  const [shown, more] = useMore(posts.toReversed(), 10);
  if (!posts.length) return null;
  return (
    <section className="stack tight" aria-label={title}>
      <h2>{title}</h2>
      <ul className="remarks card">
        {shown.map((post) => (
          <Remark key={post.id} by={post.created_by} at={post.created_at} text={post.text} tasks={post.task_ids} />
        ))}
      </ul>
      {more}
    </section>
  );
}

export function Remark({ by, at, text, tasks }: { by: string; at: string; text: string; tasks?: string[] }): ReactNode {
  return (
    <li className="stack tight">
      <div className="with-icon">
        <Who id={by} />
        {tasks?.map((id) => (
          <TaskLink key={id} id={id} />
        ))}
        <small>
          <Ago time={at} />
        </small>
      </div>
      <Markdown text={text} />
    </li>
  );
}
