import {
  ClipboardList,
  FilePen,
  FilePlus,
  FileText,
  Globe,
  type LucideIcon,
  Mail,
  Megaphone,
  Search,
  Terminal,
  UserPlus,
  Wrench,
} from "lucide-react";
import type { ReactNode } from "react";
import type { ToolCall, ToolResult } from "../api/shapes.ts";
import { Code } from "../ui/code.tsx";
import { Diff } from "../ui/diff.tsx";
import { capitalised, counted, inOrder } from "../ui/format.ts";
import { Fold, type Toggle } from "./fold.tsx";
import { Marked } from "./marked.tsx";

/** Each tool's icon, and the inputs that say in a line what a call is about. */
const LOOKS = new Map<string, [LucideIcon, ...string[]]>([
  ["read", [FileText, "file_path"]],
  ["write", [FilePlus, "file_path"]],
  ["edit", [FilePen, "file_path"]],
  ["bash", [Terminal, "command"]],
  ["glob", [Search, "pattern", "path"]],
  ["grep", [Search, "pattern", "path"]],
  ["web_fetch", [Globe, "url"]],
  ["web_search", [Globe, "query"]],
  ["create_task", [ClipboardList, "title"]],
  ["update_task", [ClipboardList, "task_id", "status", "summary", "note"]],
  ["list_tasks", [ClipboardList, "task_id"]],
  ["post", [Megaphone, "kind", "text"]],
  ["send_message", [Mail, "to", "message"]],
  ["spawn_teammate", [UserPlus, "name"]],
  ["delegate", [UserPlus, "agent", "description"]],
]);

/** The results of these can hold the runtime's marks. In any other, such as a file that was read, a mark is only text. */
const MARKING = ["list_tasks", "send_message", "submit_plan", "delegate", "delegate_to_member"];

/** A change of up to this many lines is shown without being opened. */
const SHORT_CHANGE = 14;

export function ToolRow({ call, result, ...toggle }: { call: ToolCall; result?: ToolResult } & Toggle): ReactNode {
  const [icon, ...keys] = LOOKS.get(call.name) ?? [Wrench, ...Object.keys(call.input)];
  const changes = call.name === "edit" || call.name === "write";
  const { old_string: before, new_string, content } = call.input;
  const after = textOf(new_string ?? content);
  const lines = after.trimEnd().split("\n").length;
  const aside = result?.isError ? (
    <span className="badge bad">Failed</span>
  ) : (
    !result && <span className="badge neutral">Pending</span>
  );
  return (
    <Fold
      icon={icon}
      title={capitalised(
        call.name
          .replace(/^mcp__/, "")
          .replace("__", ": ")
          .replaceAll("_", " "),
      )}
      subject={keys
        .map((key) => textOf(call.input[key]))
        .filter(Boolean)
        .join(" · ")}
      aside={aside}
      startsOpen={result?.isError || (changes && lines <= SHORT_CHANGE)}
      outcome={
        call.name === "bash" ? result?.text.trimEnd().split("\n").at(-1) : changes ? counted(lines, "line") : undefined
      }
      {...toggle}
    >
      {changes ? <Diff before={textOf(before)} after={after} /> : <Inputs input={call.input} />}
      {result && (!changes || result.isError) && <Result result={result} />}
    </Fold>
  );
}

function Inputs({ input }: { input: ToolCall["input"] }): ReactNode {
  return (
    <dl className="facts">
      {Object.entries(input).map(([name, value]) => (
        <div key={name}>
          <dt>{capitalised(name.replaceAll("_", " "))}</dt>
          <dd>{textOf(value)}</dd>
        </div>
      ))}
    </dl>
  );
}

function Result({ result: { name, text, images } }: { result: ToolResult }): ReactNode {
  return (
    <>
      {MARKING.includes(name) && text.includes("<tl:") ? (
        <div className="padded stack tight">
          <Marked text={text} plain />
        </div>
      ) : (
        <Code text={text} />
      )}
      {images?.map(({ mediaType, base64 }) => (
        <img key={base64} src={`data:${mediaType};base64,${base64}`} alt={`The result of ${name}`} />
      ))}
    </>
  );
}

function textOf(value: unknown): string {
  if (Array.isArray(value)) return value.map(textOf).join(", ");
  return inOrder(typeof value === "object" ? JSON.stringify(value, null, 2) : String(value ?? ""));
}
