import { HELD } from "../../core/views.ts";
import { costOf, counted, shortId, statusOf } from "../format.ts";
import { describeCall } from "../progress.ts";
import { type Style, styled } from "../terminal.ts";
import { bold, columnsOf, dim, fit, type Line, widthOf } from "./lines.ts";
import { isUnderWay, type Team, type Watch } from "./watch.ts";

type Member = Team["members"][number];

/** Each has a sign of its own, for a narrow roster and for a terminal without colour. */
const STATES = {
  "needs you": ["!", "yellow"],
  working: ["●", "cyan"],
  queued: ["◌", undefined],
  waiting: ["◐", undefined],
  paused: ["‖", "yellow"],
  idle: ["○", "dim"],
  finished: ["✓", "green"],
  stopped: ["■", "dim"],
  failed: ["✗", "red"],
} satisfies Record<string, [string, Style | undefined]>;

const NAME_COLUMNS = 16;
const LEAST_CELL = 26;
/** From this width a cell has room for the state in words. */
const WORDY_CELL = 38;

/** The run in one row: its status, what needs the user, its tasks and its cost. */
export function headline({ run, tasks, requests }: Team, width: number): Line {
  const done = tasks.filter(({ status }) => status === "done").length;
  const blocked = tasks.filter(({ status }) => status === "blocked").length;
  const facts = [
    statusOf(run.status),
    requests.length ? styled("yellow", `${counted(requests.length, "request")} for you`) : "",
    blocked ? styled("red", `${blocked} blocked`) : "",
    tasks.length ? `${done}/${tasks.length} tasks` : "",
  ].flatMap((fact) => (fact ? [dim(" · "), fact] : []));
  const cost =
    run.usage.cost_usd === null
      ? [dim("cost "), costOf(run.usage)]
      : [costOf(run.usage), dim(` of $${run.config.budget.usd}`)];
  const model = dim(` · ${run.config.model}`);
  const line = [bold(width < 60 ? "" : "teamloom "), shortId(run.session_id), ...facts];
  return fit(widthOf([...line, model, ...cost]) < width ? [...line, model] : line, width, [" ", ...cost]);
}

/** Everyone, in as many columns as it takes. If they still do not fit, it shows the page that holds `inView`. */
export function roster(watch: Watch, team: Team, inView: string, width: number, height: number): Line[] {
  const { members } = team;
  const columns = Math.max(1, Math.min(Math.ceil(members.length / height), Math.floor(width / LEAST_CELL)));
  const overflows = members.length > columns * height;
  const rows = overflows ? Math.max(1, height - 1) : Math.ceil(members.length / columns);
  const perPage = rows * columns;
  const first =
    Math.floor(
      Math.max(
        0,
        members.findIndex(({ session_id }) => session_id === inView),
      ) / perPage,
    ) * perPage;
  const shown = members.slice(first, first + perPage);
  const cell = Math.floor((width - (columns - 1)) / columns);
  const nameColumns = Math.min(NAME_COLUMNS, cell - 17, Math.max(...shown.map(({ name }) => columnsOf(name))));

  const cells = shown.map((member) => {
    const state = stateOf(member, team);
    const [sign, style] = STATES[state];
    const selected = member.session_id === inView;
    const name = fit([styled(selected ? "bold" : undefined, member.name)], Math.max(4, nameColumns));
    const words = styled(style, cell >= WORDY_CELL ? ` ${state.padEnd(9)}` : "");
    const doing = cell >= WORDY_CELL ? doingOf(member, watch, team) : [taskOf(member, team)?.label ?? ""];
    return fit(
      [bold(selected ? "›" : " "), styled(style, `${sign} `), ...name, words, " ", ...doing],
      cell,
      spentBy(member),
    );
  });
  const lines = Array.from({ length: rows }, (_, row) =>
    cells.filter((_, index) => index % rows === row).flatMap((one, column) => (column ? [" ", ...one] : one)),
  );
  const others = members.filter((member) => !shown.includes(member));
  return overflows ? [...lines, [dim(` and ${others.length} more: ${tally(others, team)}`)]] : lines;
}

/** The rule above a member's transcript. */
export function memberRule(member: Member, watch: Watch, team: Team, width: number): Line {
  const state = stateOf(member, team);
  const doing = doingOf(member, watch, team);
  const title = [dim("── "), bold(member.name), " ", styled(STATES[state][1], state), " "];
  return fit([...title, ...doing, doing.length ? " " : ""], width, [...spentBy(member), dim(" ──")], "─");
}

export function stateOf({ session_id, state, reason }: Member, { run, requests }: Team): keyof typeof STATES {
  const held = state === "waiting" && reason === HELD;
  if (held || requests.some((request) => request.session_id === session_id)) return "needs you";
  if ((state === "running" || state === "queued") && !isUnderWay(run)) return "paused";
  return state === "running" ? "working" : state;
}

function doingOf(member: Member, watch: Watch, team: Team): Line {
  const task = taskOf(member, team);
  const [call] = member.state === "running" ? (watch.calls.get(member.session_id) ?? []) : [];
  const job = task ? `${task.label} ${task.title}` : member.job?.description;
  const step = call ? describeCall(call) : member.reason === HELD ? "(interrupted)" : member.reason;
  return [...(job ? [job] : []), ...(step ? [dim(job ? ` · ${step}` : step)] : [])];
}

function taskOf({ task_id }: Member, { tasks }: Team): Team["tasks"][number] | undefined {
  return tasks.find((task) => task.task_id === task_id);
}

function spentBy({ usage }: Member): Line {
  return [dim(` ${usage.cost_usd === null ? "$?" : costOf(usage)}`)];
}

function tally(members: Member[], team: Team): string {
  const states = members.map((member) => stateOf(member, team));
  return Object.keys(STATES)
    .filter((state) => states.some((one) => one === state))
    .map((state) => `${states.filter((one) => one === state).length} ${state}`)
    .join(", ");
}
