import { clearScreenDown, createInterface, cursorTo, moveCursor } from "node:readline";
import type { Answer } from "../core/approvals.ts";
import { oneLine } from "../core/clip.ts";
import type { ApprovalView } from "../core/views.ts";
import { indented, shortId } from "./format.ts";
import { type Piece, stderr, stdout, styled } from "./terminal.ts";

/** A line that comes sooner than this was typed ahead, or was meant for the question before. */
export const READING_MS = 400;
/** The prompt is drawn again after each progress line, so it has to stay well within a screen. */
const PROMPT_CHARS = 300;

interface Choice {
  word: string;
  meaning: string;
  answer: Answer;
}

/** Who asks for what, with nothing left out. */
export function requestInFull({ name, what, plan }: ApprovalView): Piece[] {
  const asking = what.includes("\n") ? `:\n${indented(what)}` : ` ${what}`;
  return [styled("bold", name), ` asks to${asking}`, plan ? `\n${indented(plan)}` : ""];
}

export function approveCommand(session: string, { approval_id }: ApprovalView): string {
  return `teamloom approve ${shortId(session)} ${shortId(approval_id)}`;
}

/** Asks at the bottom of the terminal while progress goes on above. Ctrl-C and Ctrl-D pause the run. */
export function askAtPrompt(request: ApprovalView, signal: AbortSignal): Promise<Answer> {
  const fits = !request.plan && request.what === oneLine(request.what, PROMPT_CHARS);
  if (!fits) stderr.line(requestInFull(request));
  const choices = choicesFor(request);
  const question: Piece[] = [
    styled("yellow", `${request.name} asks to ${oneLine(request.what, PROMPT_CHARS)}${fits ? "" : " (in full above)"}`),
    ...choices.flatMap(({ word, meaning }) => ["\n  ", styled("bold", word.charAt(0)), `  ${meaning}`]),
    "\n> ",
  ];
  const askedAt = Date.now();

  return new Promise((resolve, reject) => {
    const close = openPrompt(question, (line) => {
      const answer = Date.now() - askedAt < READING_MS ? undefined : readAnswer(line, choices);
      if (!answer) return;
      close();
      resolve(answer);
    });
    signal.addEventListener("abort", () => {
      close();
      reject(signal.reason);
    });
  });
}

export function choicesFor({ rules, wider, plan }: ApprovalView): Choice[] {
  const covered = oneLine(rules.join(", "), PROMPT_CHARS);
  const lasting: Choice[] = [
    { word: "run", meaning: `yes, and for this run: ${covered}`, answer: { allow: true, scope: "run" } },
    { word: "always", meaning: "yes, and always in this project", answer: { allow: true, scope: "project" } },
  ];
  const web: Choice = {
    word: "web",
    meaning: "yes, and all web reading for this run",
    answer: { allow: true, scope: "run", wider: true },
  };
  return [
    { word: "yes", meaning: plan ? "approve the plan" : "yes, once", answer: { allow: true } },
    ...(rules.length ? lasting : []),
    ...(wider ? [web] : []),
    { word: "no", meaning: `no; type ${plan ? "your feedback" : "a reason"} after it`, answer: { allow: false } },
  ];
}

export function readAnswer(line: string, choices: Choice[]): Answer | undefined {
  const [, typed = "", reason] = /^(\w+)\b[\s,.:;-]*(.*)$/.exec(line.trim()) ?? [];
  const answer = choices.find(({ word }) => [word, word.charAt(0)].includes(typed.toLowerCase()))?.answer;
  if (!answer || !reason) return answer;
  // "yes, but not in src" is no plain yes.
  return answer.allow ? undefined : { ...answer, reason };
}

/** Keeps `question` below all other output, and gives each line that is typed, until the returned function is called. */
function openPrompt(question: Piece[], onLine: (line: string) => void): () => void {
  const screen = process.stderr;
  const prompt = stderr.render(question);
  const reader = createInterface({ input: process.stdin, output: screen, prompt, historySize: 0 });
  const erase = (rows = reader.getCursorPos().rows): number => {
    moveCursor(screen, 0, -rows);
    cursorTo(screen, 0);
    clearScreenDown(screen);
    return rows;
  };
  const outputs = [stdout, stderr].filter(({ isTerminal }) => isTerminal);
  for (const output of outputs) {
    output.divert = (text) => {
      // Readline goes up over its old prompt before it draws, so it is left as many empty rows.
      const rows = erase();
      screen.write(text + "\n".repeat(rows));
      reader.prompt(true);
    };
  }

  let open = true;
  const close = (): void => {
    if (!open) return;
    open = false;
    for (const output of outputs) output.divert = undefined;
    erase();
    reader.close();
  };
  const interrupt = (): void => {
    if (!open) return;
    close();
    process.emit("SIGINT");
  };
  reader.on("line", (line) => {
    if (!open) return;
    erase(reader.getCursorPos().rows + 1);
    reader.prompt();
    onLine(line);
  });
  // A terminal that is closed fails the read, and then the return from raw mode.
  reader.on("SIGINT", interrupt).on("close", interrupt).on("error", interrupt);
  reader.prompt();
  return close;
}
