import {
  CircleCheck,
  ClipboardList,
  Lightbulb,
  type LucideIcon,
  Mail,
  Megaphone,
  MessageSquare,
  Moon,
  Settings2,
  User,
} from "lucide-react";
import type { ReactNode } from "react";
import { capitalised } from "../ui/format.ts";
import { Markdown } from "../ui/markdown.tsx";
import { type Piece, piecesOf } from "./marks.ts";

const ICONS: Record<string, LucideIcon> = {
  task: ClipboardList,
  subject: ClipboardList,
  plan: ClipboardList,
  message: Mail,
  result: CircleCheck,
  report: CircleCheck,
  notice: Megaphone,
  note: MessageSquare,
  recommendation: Lightbulb,
  idle: Moon,
};

/** What a member was told, with each of the runtime's marks as the thing that it is. With `plain`, the rest is not the user's. */
export function Marked({ text, plain }: { text: string; plain?: boolean }): ReactNode {
  return piecesOf(text).map((piece, index) => (
    <Told key={index} {...piece} tag={piece.tag ?? (plain ? "runtime" : undefined)} />
  ));
}

function Told({ tag, attributes, text }: Piece): ReactNode {
  if (tag === "runtime") return <Line icon={<Settings2 />}>{text}</Line>;
  if (!tag) return <Letter icon={User} className="from-user" title="User" text={text} />;
  const { from, label, of, on, task, confidence, for: about } = attributes;
  // A task's first line is its title.
  const cut = tag === "task" ? `${text}\n`.indexOf("\n") : 0;
  const title = [
    tag === "subject" ? "Under review:" : capitalised(tag),
    label,
    cut && `· ${text.slice(0, cut)}`,
    of && `of ${of}`,
    (on ?? task) && `on ${on ?? task}`,
    about && `for ${about}`,
  ];
  const aside = [from && `from ${from}`, confidence && `${confidence} confidence`];
  return (
    <Letter
      icon={ICONS[tag] ?? Settings2}
      title={title.filter(Boolean).join(" ")}
      aside={aside.filter(Boolean).join(" · ")}
      text={text.slice(cut)}
    />
  );
}

interface LetterProps {
  icon: LucideIcon;
  title: ReactNode;
  aside?: ReactNode;
  text: string;
  className?: string;
}

/** Words that came from someone else. */
export function Letter({ icon: Icon, title, aside, text, className = "" }: LetterProps): ReactNode {
  return (
    <div className={`letter ${className}`}>
      <div className="with-icon">
        <Icon />
        <b>{title}</b>
        <small>{aside}</small>
      </div>
      <Markdown text={text} />
    </div>
  );
}

/** Something that happened, in a sentence. */
export function Line({ icon, children }: { icon: ReactNode; children: ReactNode }): ReactNode {
  return (
    <div className="line">
      {icon}
      <p>{children}</p>
    </div>
  );
}
