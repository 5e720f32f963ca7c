import type { Sessions } from "../../sdk/sessions.ts";
import { type Draft, followDrafts } from "../relay.ts";
import type { Piece } from "../terminal.ts";
import { Editor } from "./editor.ts";
import type { Line } from "./lines.ts";
import { Question } from "./question.ts";
import { Transcript } from "./transcript.ts";
import { type Team, Watch } from "./watch.ts";

export interface ViewOptions {
  sessions: Sessions;
  tree: string;
  /** The first member in view. Default: the leader. */
  member?: string;
  /** A tmux pane shows one member, with no roster. */
  pane?: boolean;
  history?: string[];
  /** What a new session shows until its first message. */
  welcome?: (width: number) => Line[];
}

/** All that is on the screen. `frame` draws it, and `Controls` changes it. */
export class View {
  readonly options: ViewOptions;
  readonly watch: Watch;
  readonly editor: Editor;
  /** Called when a draft arrives. */
  onChange: () => void = () => {};
  member = "";
  transcript: Transcript;
  draft: Draft | undefined;
  question: Question | undefined;
  /** What stands in the transcript's place, and the page of it. */
  sheet: { name: "board" | "help"; page: number } | undefined;
  unfolded = false;
  /** The outcome of the user's last action, or a problem of the run. The next key clears it. */
  notice: Piece | undefined;
  #following = new AbortController();

  constructor(options: ViewOptions) {
    this.options = options;
    this.watch = new Watch(options.sessions, options.tree);
    this.editor = new Editor(options.history ?? []);
    this.transcript = new Transcript(async () => []);
  }

  get inView(): Team["members"][number] | undefined {
    return this.watch.team?.members.find(({ session_id }) => session_id === this.member);
  }

  show(member: string): Promise<void> {
    const { sessions, tree } = this.options;
    this.close();
    [this.member, this.draft, this.#following] = [member, undefined, new AbortController()];
    this.transcript = new Transcript((query) => sessions.events(tree, { ...query, session: member }));
    followDrafts(tree, member, this.#following.signal, (draft) => {
      this.draft = draft;
      this.onChange();
    });
    return this.transcript.follow();
  }

  /** Keeps a question up until it is settled, and then puts up the next, the member in view's first. */
  updateQuestion(): void {
    const requests = this.watch.team?.requests ?? [];
    if (this.question && requests.includes(this.question.request)) return;
    const next = requests.find(({ session_id }) => session_id === this.member) ?? requests[0];
    this.question = next && new Question(next);
  }

  toggle(name: "board" | "help"): void {
    this.sheet = this.sheet?.name === name ? undefined : { name, page: 0 };
  }

  close(): void {
    this.#following.abort();
  }
}
