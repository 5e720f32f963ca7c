import { memo, type ReactNode } from "react";
import ReactMarkdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";
import { Boundary } from "./boundary.tsx";
import { Code } from "./code.tsx";
import { inOrder } from "./format.ts";

/** Parsing can take time that grows with the square of a text's length, so a longer one is shown as it is. */
const LONGEST = 30_000;

const COMPONENTS: Components = {
  a: ({ href, children }) => <Outward href={href}>{children}</Outward>,
  // Fetching an image would tell its host whatever a model put into the address.
  img: ({ src, alt }) => <Outward href={String(src ?? "")}>Image: {alt || "untitled"}</Outward>,
  input: ({ checked }) => <input type="checkbox" checked={checked} disabled aria-label={checked ? "Done" : "To do"} />,
  h1: "h3",
  h2: "h3",
  h3: "h4",
};

/** Text from a model or a file. HTML in it stays text. */
export const Markdown = memo(function Markdown({ text }: { text: string }): ReactNode {
  const plain = <Code text={text} />;
  if (text.length > LONGEST) return plain;
  return (
    <Boundary resetBy={text} fallback={plain}>
      <div className="markdown">
        <ReactMarkdown remarkPlugins={[remarkGfm]} components={COMPONENTS}>
          {inOrder(text)}
        </ReactMarkdown>
      </div>
    </Boundary>
  );
});

/** Only a whole address is a link: a relative one names a file of the workspace, and no page of the console. */
function Outward({ href = "", children }: { href?: string; children: ReactNode }): ReactNode {
  if (!/^(https?:\/\/|mailto:)/i.test(href)) return children;
  return (
    <a href={href} title={href} target="_blank" rel="noreferrer">
      {children}
    </a>
  );
}
