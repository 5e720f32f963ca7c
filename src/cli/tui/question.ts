import type { Answer } from "../../core/approvals.ts";
import { choicesFor, READING_MS, readAnswer } from "../approval-prompt.ts";
import { styled } from "../terminal.ts";
import { diffLines, diffOf } from "./call-lines.ts";
import type { Editor } from "./editor.ts";
import { bold, dim, fit, type Line, wrap } from "./lines.ts";
import { markdown } from "./markdown.ts";
import type { Request } from "./watch.ts";

/** A request for approval on the screen. All of it can be read, a page at a time. */
export class Question {
  readonly request: Request;
  readonly #shownAt = Date.now();
  #body: { width: number; lines: Line[] } | undefined;
  #page = 0;

  constructor(request: Request) {
    this.request = request;
  }

  turnPage(): void {
    this.#page++;
  }

  /** What was begun before the question could be read was not meant for it. */
  cameAfter({ begunAt }: Editor): boolean {
    return begunAt < this.#shownAt + READING_MS;
  }

  /** The answer that a text reads as. Any other text is a message. */
  answerIn(text: string): Answer | undefined {
    return readAnswer(text.replaceAll("\n", " "), choicesFor(this.request));
  }

  lines(width: number, height: number, othersWaiting: number): Line[] {
    const choices = choicesFor(this.request);
    const full = choices.flatMap(({ word, meaning }) => wrap([meaning], width, bold(`  ${word.charAt(0)}  `)));
    const short = wrap(
      choices.flatMap(({ word }) => [bold(word.charAt(0)), `${word.slice(1)}  `]),
      width,
      "  ",
    );
    const answers = full.length + 3 <= height ? full : short;
    const body = this.#bodyAt(width);
    const room = Math.max(1, height - answers.length - 1);
    const pages = Math.ceil(body.length / room);
    const page = this.#page % pages;
    const title = ` ${this.request.name} needs you${othersWaiting ? ` (${othersWaiting} more waiting)` : ""} `;
    const paging = pages > 1 ? [bold(` Tab: page ${page + 1} of ${pages} `), dim("━━")] : [];
    return [
      fit([dim("━━"), styled("yellow", title)], width, paging, "━"),
      ...body.slice(page * room, (page + 1) * room),
      ...answers,
    ];
  }

  #bodyAt(width: number): Line[] {
    if (this.#body?.width === width) return this.#body.lines;
    const { what, plan, call } = this.request;
    const diff = call && diffOf(call);
    const lines = [
      ...wrap(["It asks to ", bold(what)], width, "  "),
      ...(plan ? markdown(plan, width, "    ") : []),
      ...(diff ? diffLines(diff, width) : []),
      ...(diff && call.input.replace_all === true ? wrap([bold("wherever the old text occurs")], width, "  ") : []),
    ];
    this.#body = { width, lines };
    return lines;
  }
}
