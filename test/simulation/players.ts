import { calls, type ScriptRequest, says } from "../../src/testing.ts";
import type { Chance } from "./chance.ts";

type Part = ReturnType<typeof says>;

/** How every model behaves once its erratic replies are used up. No habit may keep a run from ending. */
export type Habit = "diligent" | "mute" | "chatty";

export const NAMES = ["ann", "bob", "cy"];

/** Plays every session from nothing but its request. Each message, task and change has a mark of its own. */
export class Players {
  readonly #chance: Chance;
  readonly #habit: Habit;
  #erratic: number;
  #marks = 0;
  #tasks = 0;

  constructor(chance: Chance, erratic: number, habit: Habit) {
    this.#chance = chance;
    this.#erratic = erratic;
    this.#habit = habit;
  }

  mark() {
    return `[mark ${++this.#marks}]`;
  }

  reply(request: ScriptRequest): Part[] {
    const chance = this.#chance;
    if (!request.tools.length) return [says("So far, so good.")];
    if (this.#erratic-- > 0) {
      if (request.step && chance.oneIn(3)) return this.#diligent(request);
      if (request.step && chance.oneIn(5)) return [this.#words()];
      const team = request.tools.includes("create_task") || request.tools.includes("send_message");
      // Left to it, children would spend the erratic replies on delegating among themselves.
      if (!team && request.step) return [this.#words()];
      return Array.from({ length: 1 + chance.below(4) }, () => this.#anyCall(request));
    }
    if (this.#habit === "diligent") return this.#diligent(request);
    const sender = /<tl:message from="(.+?)"/.exec(request.last)?.[1];
    const chats = this.#habit === "chatty" && sender && request.tools.includes("send_message");
    return [chats ? this.#message(sender) : says("Nothing to add.")];
  }

  #diligent({ last, tools, step }: ScriptRequest): Part[] {
    const found = (pattern: RegExp) => [...new Set([...last.matchAll(pattern)].flatMap(([, a, b]) => a ?? b ?? []))];
    if (!step && tools.includes("route_to_member")) return [calls("route_to_member", { member_name: "ann" })];
    if (/call submit_plan/i.test(last) && tools.includes("submit_plan")) return [calls("submit_plan", { plan: "Go." })];
    if (tools.includes("create_task")) {
      const plans = found(/<tl:plan from="(.+?)"|(\S+)'s plan awaits/g);
      const stuck = found(/(T\d+) (?:\([^)]*\) )?(?:is blocked|can never start)/g);
      const steps = [
        ...plans.map((name) => calls("review_plan", { name, approve: true })),
        ...stuck.map((task_id) => calls("update_task", { task_id, status: "dropped" })),
        ...found(/no decision covers (T\d+)/g).map(() => calls("post", { kind: "decision", text: "That one." })),
      ];
      if (steps.length) return steps;
    } else if (/<tl:task |You still hold|Carry it out/.test(last) && tools.includes("update_task")) {
      return [calls("change", { mark: this.mark() }), calls("update_task", { status: "done", summary: "Done." })];
    }
    return [says("That is all from me.")];
  }

  #words() {
    return this.#chance.pick([
      says("I will wait."),
      says("All done, I think."),
      says(""),
      says("It was cut o", { cutOff: true }),
      says("A long story. ".repeat(300)),
    ]);
  }

  #message(to: string) {
    return calls("send_message", { to, message: this.mark(), wait_for_reply: this.#chance.oneIn(2) });
  }

  #anyCall({ tools, step }: ScriptRequest): Part {
    const chance = this.#chance;
    const maybe = <Value>(times: number, value: Value) => (chance.oneIn(times) ? value : undefined);
    const task = () => `T${1 + chance.below(Math.min(this.#tasks, 4))}`;
    const name = () => chance.pick([...NAMES, "ann", "self-1", "self-2", "leader"]);
    const inCrew = !tools.includes("spawn_teammate");
    const liked = step
      ? ["create_task", "update_task", "send_message"]
      : ["create_task", "create_task", "spawn_teammate"];
    const likely = liked.filter((one) => tools.includes(one));
    const tool = chance.pick(likely.length && chance.oneIn(2) ? likely : tools);
    if (chance.oneIn(20)) return chance.pick([calls("no_such_tool"), calls(tool, '{"cut": '), calls(tool, { to: 7 })]);

    switch (tool) {
      case "create_task": {
        const blocked_on = this.#tasks ? maybe(2, [task()]) : undefined;
        this.#tasks++;
        return calls(tool, {
          title: this.mark(),
          description: "Do it.",
          kind: chance.pick(["task", "task", "explore", blocked_on ? "review" : "task"]),
          blocked_on,
          assignee: inCrew ? chance.pick(NAMES) : maybe(5, name()),
          agent: maybe(6, "helper"),
          check: maybe(20, "true"),
          require_plan_approval: maybe(5, true),
        });
      }
      case "update_task": {
        const leads = tools.includes("create_task");
        return calls(tool, {
          task_id: leads ? (maybe(8, "") ?? task()) : maybe(3, task()),
          status: chance.pick(leads ? ["open", "open", "dropped", ""] : ["done", "done", "blocked", "claimed", ""]),
          summary: "As asked.",
          note: maybe(3, "A note."),
          assignee: maybe(leads ? 3 : 8, name()),
        });
      }
      case "send_message":
        return this.#message(maybe(6, "*") ?? name());
      case "post":
        return calls(tool, { kind: chance.pick(["notice", "recommendation", "decision"]), text: this.mark() });
      case "spawn_teammate": {
        const more = { agent: maybe(3, "helper"), require_plan_approval: maybe(4, true) };
        return calls(tool, { name: chance.pick(NAMES), prompt: this.mark(), ...more });
      }
      case "shutdown_teammate":
        return calls(tool, { name: maybe(4, "*") ?? name(), clean_up: maybe(3, true) });
      case "submit_plan":
        return calls(tool, { plan: "A plan." });
      case "review_plan":
        return calls(tool, { name: name(), approve: chance.oneIn(3), feedback: "Think again." });
      case "delegate":
        return calls(tool, { agent: "helper", description: "Help", prompt: this.mark(), background: chance.oneIn(2) });
      case "delegate_to_member":
      case "route_to_member":
        return calls(tool, { member_name: chance.pick(NAMES), task: this.mark() });
      default:
        return calls(tool, { mark: this.mark() });
    }
  }
}
