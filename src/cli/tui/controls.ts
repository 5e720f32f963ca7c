import type { Command } from "../../core/commands.ts";
import { UsageError } from "../../core/usage-error.ts";
import { styled } from "../terminal.ts";
import { commandsLike } from "./help.ts";
import type { Input } from "./keyboard.ts";
import type { Owner } from "./owner.ts";
import type { View } from "./view.ts";
import { isUnderWay, whyReadOnly } from "./watch.ts";

/** Turns what the user types into changes of the view, and into commands for the tree. */
export class Controls {
  readonly #view: View;
  /** A pane has none: it never runs anything. */
  readonly #owner: Owner | undefined;
  readonly #quit: () => void;
  #lastKey = "";

  constructor(view: View, owner: Owner | undefined, quit: () => void) {
    this.#view = view;
    this.#owner = owner;
    this.#quit = quit;
  }

  async take(input: Input): Promise<void> {
    const { editor } = this.#view;
    const key = "key" in input ? input.key : "";
    const asked = this.#lastKey === key && this.#view.notice !== undefined;
    [this.#lastKey, this.#view.notice] = [key, undefined];
    if ("text" in input) editor.insert(input.text);
    else if (!editor.text && (key === "ctrl+c" || key === "ctrl+d")) this.#leave(key, asked);
    else if (!editor.text && key === "end") await this.#view.transcript.follow();
    else if (!editor.press(key)) await this.#press(key);
  }

  async #press(key: string): Promise<void> {
    const view = this.#view;
    switch (key) {
      case "return":
        return this.#submit();
      case "escape":
        return this.#escape();
      case "shift+down":
      case "shift+up":
        return this.#cycle(key === "shift+down" ? 1 : -1);
      case "pagedown":
      case "pageup":
        return this.#scroll(key === "pagedown" ? 1 : -1);
      case "ctrl+t":
        return view.toggle("board");
      case "ctrl+o":
        view.unfolded = !view.unfolded;
        return;
      case "ctrl+c":
        view.editor.take();
        return;
      case "tab":
        return view.question?.turnPage();
    }
  }

  #leave(key: string, asked: boolean): void {
    const effect = this.#owner?.running ? "pause the run and leave" : "leave";
    if (asked) this.#quit();
    else this.#view.notice = `Press Ctrl+${key.slice(-1).toUpperCase()} again to ${effect}.`;
  }

  async #escape(): Promise<void> {
    const { sheet, watch, member } = this.#view;
    if (sheet) this.#view.sheet = undefined;
    else if (watch.team && isUnderWay(watch.team.run)) await this.#command({ type: "interrupt", member });
  }

  async #cycle(step: number): Promise<void> {
    const { watch, member, options } = this.#view;
    const ids = watch.team?.members.map(({ session_id }) => session_id) ?? [];
    const next = ids.at((ids.indexOf(member) + step) % ids.length);
    if (!next || options.pane) return;
    this.#view.sheet = undefined;
    await this.#view.show(next);
  }

  async #scroll(direction: 1 | -1): Promise<void> {
    const { sheet, transcript } = this.#view;
    if (sheet) sheet.page += direction;
    else await transcript.page(direction);
  }

  async #submit(): Promise<void> {
    const { editor, question } = this.#view;
    if (!editor.text.trim()) return;
    const answer = question?.answerIn(editor.text);
    if (answer && question?.cameAfter(editor)) {
      editor.begunAt = Number.POSITIVE_INFINITY;
      this.#view.notice = styled("yellow", "This request came as you typed. Read it, then press Enter again.");
      return;
    }
    const text = editor.take();
    // A message may well begin with a path.
    const [, command, argument] = /^(\/[a-z]+)(?: +(.*))?$/.exec(text.trimEnd()) ?? [];
    try {
      if (command) await this.#slash(command, argument);
      else if (question && answer)
        await this.#tell({ type: "answer", approval: question.request.approval_id, ...answer });
      else await this.#send(text);
    } catch (error) {
      if (!editor.text && !answer) editor.insert(text);
      throw error;
    }
  }

  async #send(text: string): Promise<void> {
    const { member, watch, transcript } = this.#view;
    this.#requireResumable();
    this.#view.sheet = undefined;
    const elsewhere = watch.team && isUnderWay(watch.team.run) && !this.#owner?.running;
    if (this.#owner && member === watch.id && !elsewhere) await this.#owner.start(text);
    else await this.#tell({ type: "message", to: member, text });
    if (transcript.scrolled) await transcript.follow();
  }

  async #slash(command: string, argument: string | undefined): Promise<void> {
    const { member, watch } = this.#view;
    if (!commandsLike(command).some((usage) => usage.split(" ")[0] === command))
      throw new UsageError(`There is no ${command}. /help lists the commands; a space before it makes it a message.`);
    if (command === "/stop") return this.#command({ type: "stop", member: argument ?? member });
    if (argument) throw new UsageError(`${command} takes nothing after it.`);
    if (command === "/help") return this.#view.toggle("help");
    if (command === "/quit") return this.#quit();
    if (command !== "/resume") return this.#command({ type: command === "/cancel" ? "cancel" : "cleanup" });
    this.#requireResumable();
    if (!this.#owner) throw new UsageError("A pane runs nothing. Resume in the main view, or with `teamloom resume`.");
    if (watch.team && isUnderWay(watch.team.run)) throw new UsageError("It is running.");
    await this.#owner.start();
  }

  #requireResumable(): void {
    const why = whyReadOnly(this.#view.watch.team?.run);
    if (why) throw new UsageError(`Nothing was sent. ${why}`);
  }

  /** Gives the tree something to act on, and runs it here if nobody does. */
  async #tell(command: Command): Promise<void> {
    const { sessions, tree } = this.#view.options;
    await this.#command(command);
    this.#view.notice = undefined;
    const run = await sessions.read(tree);
    if (!isUnderWay(run) && !whyReadOnly(run)) await this.#owner?.start();
  }

  async #command(command: Command): Promise<void> {
    const { sessions, tree } = this.#view.options;
    if (!this.#view.watch.team) throw new UsageError("Nothing has begun yet.");
    const { ok, text } = await sessions.command(tree, command);
    if (!ok) throw new UsageError(text);
    this.#view.notice = text;
  }
}
