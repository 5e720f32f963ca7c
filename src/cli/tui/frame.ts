import { oneLine } from "../../core/clip.ts";
import { resumeCommand } from "../summary.ts";
import { styled } from "../terminal.ts";
import { boardLines } from "./board-lines.ts";
import { draftLines, userLines } from "./event-lines.ts";
import { commandsLike, helpLines } from "./help.ts";
import { bold, columnsOf, dim, fit, type Line, wrap } from "./lines.ts";
import { headline, memberRule, roster, stateOf } from "./roster.ts";
import type { Frame, Size } from "./screen.ts";
import type { View } from "./view.ts";
import { hasEnded, isUnderWay, whyReadOnly } from "./watch.ts";

const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const NOTICE_ROWS = 4;
/** Below this height there is no room for key hints, or for an empty row under the transcript. */
const ROOMY = 12;

/** From the top: the run and its roster, the member in view, whatever needs the user, and the input. */
export function frame(view: View, { width, height }: Size): Frame {
  const input = view.editor.layout(width - 2, Math.max(1, Math.floor(height / 4)));
  const prompt = input.rows.map((text, row): Line => [styled("cyan", row ? "  " : "❯ "), text]);
  if (!view.editor.text) prompt[0]?.push(dim(placeholder(view)));
  const hints = height >= ROOMY ? [hintLine(view, width)] : [];
  const waiting = (view.watch.team?.requests.length ?? 1) - 1;
  const needs = [
    ...(view.question?.lines(width, Math.max(4, Math.floor(height / 2)), waiting) ?? []),
    ...(view.notice ? wrap([view.notice], width, " ").slice(0, NOTICE_ROWS) : []),
    ...standstillLines(view, width),
  ];
  const bottom = [...needs, fit([], width, [], "─"), ...prompt, ...hints];
  const top = overview(view, width, Math.min(Math.floor(height / 3), height - bottom.length - 5));
  const room = Math.max(0, height - top.length - bottom.length);
  const middle = room ? mainLines(view, width, room - (room > ROOMY ? 2 : 1)) : [];
  const rows = [...top, ...Array.from({ length: room }, (_, row) => middle[row] ?? []), ...bottom].slice(-height);
  return { rows, cursor: { row: height - hints.length - prompt.length + input.row, column: 2 + input.column } };
}

function overview({ watch, member, options }: View, width: number, rosterRows: number): Line[] {
  const { team } = watch;
  if (!team || options.pane) return [];
  const listed = team.members.length > 1 && rosterRows > 1;
  return [headline(team, width), ...(listed ? roster(watch, team, member, width, rosterRows) : [])];
}

/** A rule, and `height` rows under it. */
function mainLines(view: View, width: number, height: number): Line[] {
  const { sheet, watch, inView, transcript, unfolded } = view;
  if (sheet) {
    const lines = sheet.name === "help" ? helpLines(width) : watch.team ? boardLines(watch.team, width) : [];
    const pages = Math.max(1, Math.ceil(lines.length / Math.max(1, height)));
    sheet.page = Math.max(0, Math.min(sheet.page, pages - 1));
    const paging = pages > 1 ? [dim(` PgUp/PgDn: page ${sheet.page + 1} of ${pages} ──`)] : [];
    const title = [dim("── "), bold(sheet.name === "help" ? "Help " : "Board ")];
    return [fit(title, width, paging, "─"), ...lines.slice(sheet.page * height)];
  }
  if (!watch.team || !inView) return view.options.welcome?.(width) ?? [];

  const look = { width, unfolded };
  const working = stateOf(inView, watch.team) === "working";
  const draft = working && view.draft && !transcript.hasMovedOn(view.draft.after) ? view.draft : undefined;
  const spinner = SPINNER.charAt(Math.floor(Date.now() / 100) % SPINNER.length);
  const unread = watch.unread.get(view.member) ?? [];
  const ending = [
    ...(draft ? draftLines(draft, width) : []),
    ...(working && (!draft || height > ROOMY) ? [[], [styled("cyan", spinner), dim(" working · Esc interrupts")]] : []),
    ...unread.flatMap((text) => [...userLines(text, look, "dim"), [dim("  not read yet")]]),
  ];
  return [memberRule(inView, watch, watch.team, width), ...transcript.rows(look, height, ending)];
}

/** Why nothing is happening, and how to go on. */
function standstillLines({ watch, options }: View, width: number): Line[] {
  const run = watch.team?.run;
  if (!run || isUnderWay(run) || (run.status === "completed" && !watch.unread.size)) return [];
  const command = resumeCommand(run, {});
  // What takes a flag, such as a greater budget, cannot be done from here.
  const way = options.pane || command.includes(" --") ? `Go on with: ${command}` : "Write, or /resume, to go on.";
  const how = whyReadOnly(run) ?? way;
  const why = run.reason ? `: ${oneLine(run.reason, 2 * width).replace(/\.$/, "")}` : "";
  return wrap(
    [styled(run.status === "failed" ? "red" : "yellow", `The run is ${run.status}${why}. `), how],
    width,
    " ",
  );
}

function placeholder({ question, inView, watch }: View): string {
  if (whyReadOnly(watch.team?.run) && !question) return "Read only: its program is not running it";
  if (inView && hasEnded(inView) && !question) return `${inView.name} has ${inView.state}`;
  return question ? `Answer, or write to ${inView?.name}` : `Write to ${inView?.name ?? "the leader"}`;
}

/** What Enter will do where that is in doubt, and otherwise as many of the main keys as fit. */
function hintLine({ editor, question, inView, transcript, sheet, watch, options }: View, width: number): Line {
  const { text } = editor;
  const commands = /^\/\w*$/.test(text) ? commandsLike(text) : [];
  if (commands.length) return [dim(`  ${commands.join("  ")}`)];
  if (question && text) {
    const answer = question.answerIn(text);
    const effect = answer
      ? `${answer.allow ? "says yes" : "says no"} to ${question.request.name}`
      : `sends this to ${inView?.name}`;
    return [styled("yellow", `  Enter ${effect}`)];
  }
  if (transcript.scrolled && !sheet) return [styled("yellow", "  Scrolled back · End goes to the latest")];
  const hints = [
    "/help",
    ...(!options.pane && (watch.team?.members.length ?? 0) > 1 ? ["Shift+↑↓ members"] : []),
    sheet ? "Esc back" : "Ctrl+T board",
    ...(watch.team ? ["PgUp scroll", "Ctrl+O unfold"] : []),
    "Alt+Enter new line",
  ];
  while (hints.length > 1 && columnsOf(hints.join(" · ")) > width - 2) hints.pop();
  return [dim(`  ${hints.join(" · ")}`)];
}
